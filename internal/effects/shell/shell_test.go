package shell

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
)

var update = flag.Bool("update", false, "rewrite the expected effects in testdata")

// nowhere is a machine that cannot be inspected.
var nowhere = Env{Host: host.None(), Dir: "/proj", Home: "/home/u"}

// describe spells effects one to a line, with only the fields that are set.
func describe(effects []event.Effect) string {
	var text strings.Builder
	for _, e := range effects {
		fmt.Fprintf(&text, "%s %s", e.Class, e.Kind)
		for _, field := range []struct {
			set  bool
			text string
		}{
			{e.Resource != "", e.Resource},
			{e.Vague, "(vague)"},
			{e.Replaces, "(replaces)"},
			{e.Elevated, "(elevated)"},
			{e.Reach != event.One, "(" + e.Reach.String() + ")"},
			{e.Data != event.Ordinary, "(" + e.Data.String() + ")"},
			{e.Consequential(), "(" + e.Undo.String() + ")"},
			{e.Zone != "", "(" + string(e.Zone) + ")"},
			{e.Machine != "", "on " + e.Machine},
			{e.From != nil, "from " + strings.Join(e.From, ",")},
		} {
			if field.set {
				text.WriteString(" " + field.text)
			}
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// An example is a command, after "$ " and continued after "> ", and then its effects.
type example struct{ command, want string }

func examples(tb testing.TB, file string) []example {
	text, err := os.ReadFile(file)
	if err != nil {
		tb.Fatal(err)
	}
	var all []example
	for line := range strings.Lines(strings.ReplaceAll(string(text), "\r\n", "\n")) {
		switch rest := strings.TrimSuffix(line[min(2, len(line)):], "\n"); {
		case strings.HasPrefix(line, "$ "):
			all = append(all, example{command: rest})
		case strings.HasPrefix(line, "> "):
			all[len(all)-1].command += "\n" + rest
		case line != "\n":
			all[len(all)-1].want += line
		}
	}
	return all
}

func exampleFiles(tb testing.TB) []string {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		tb.Fatal("no examples in testdata")
	}
	return files
}

func TestExamples(t *testing.T) {
	for _, file := range exampleFiles(t) {
		var updated []string
		for _, ex := range examples(t, file) {
			got := describe(Analyze(ex.command, nowhere))
			updated = append(updated, "$ "+strings.ReplaceAll(ex.command, "\n", "\n> ")+"\n"+got)
			if got != ex.want && !*update {
				t.Errorf("%s: %s\ngot:\n%swant:\n%s", file, ex.command, got, ex.want)
			}
		}
		if *update {
			if err := os.WriteFile(file, []byte(strings.Join(updated, "\n")), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestOnDisk(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links")
	}
	root := t.TempDir()
	for name, content := range map[string]string{
		"a.log": "", "b.log": "", "notes": "", "src/main.go": "", ".git/HEAD": "", "out/keep": "", "out/sub/x": "",
		".env":         "API_TOKEN=abc\nOUT=out\n",
		"tidy.sh":      "#!/bin/sh\ncase $1 in\n all) rm -r src;;\n *) rm a.log;;\nesac\n",
		"here.sh":      `cd "$(dirname "$0")/out" && rm keep`,
		"loop.sh":      "./loop.sh &\n./loop.sh &\n",
		"bin/git":      "#!/usr/bin/env python3\nimport os, sys\nos.remove(sys.argv[1])\n",
		"Makefile":     "DIR ?= out\nall: tidy\ntidy:\n\t@rm -r $(DIR) a.log $(OBJECTS)\nwipe: ; rm -r src\n",
		"ls":           "\x7fELF\x00",
		"script":       "\x7fELF\x00",
		"drop.sql":     "DROP TABLE orders;",
		"package.json": `{"scripts": {"clean": "rimraf out"}}`,
	} {
		name = filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for name, target := range map[string]string{"link": "src", "deep": "out/sub", "alias": "b.log"} {
		if err := os.Symlink(target, filepath.Join(root, name)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("TARGET", "notes")
	env := Env{Host: host.Local(), Dir: root, Home: "/home/u", Script: func(name string) (string, bool) {
		content, err := os.ReadFile(name)
		return string(content), err == nil
	}}
	for command, want := range map[string]string{
		// An earlier command may have failed, or not have run.
		"ln -s a.log notes; echo > notes":                               "write path @/notes; write path @/a.log (replaces); write path @/notes (replaces)",
		"ln -s a.log notes && echo > notes":                             "write path @/notes; write path @/a.log (replaces)",
		"set -e; ln -s a.log notes; echo > notes":                       "write path @/notes; write path @/a.log (replaces)",
		"grep -q a b && echo : > tidy.sh; sh tidy.sh":                   "write path @/tidy.sh (replaces); execute program @/tidy.sh; execute program @/tidy.sh; delete path @/a.log",
		"cp -n loop.sh notes; echo : > tidy.sh; sh tidy.sh":             "write path @/notes from @/loop.sh; write path @/tidy.sh (replaces); execute program @/tidy.sh",
		"set -C; echo : > tidy.sh; sh tidy.sh":                          "write path @/tidy.sh (replaces); execute program @/tidy.sh; execute program @/tidy.sh; delete path @/a.log",
		"mkdir x; cd x; rm notes":                                       "write path @/x; read path @/x; delete path @/x/notes",
		"[ -d x ] || mkdir x; cd x; rm notes":                           "write path @/x; read path @/x; delete path @/x/notes",
		"if [[ ! -d x ]]; then sudo mkdir x; fi; cd x; rm notes":        "write path @/x (elevated); read path @/x; delete path @/x/notes",
		"mkdir x/y; cd x/y; rm notes":                                   "write path @/x/y; read path @/x/y; delete path @/x/y/notes; delete path @/notes",
		"mkdir x & cd x; rm notes":                                      "write path @/x; read path @/x; delete path @/x/notes; delete path @/notes",
		"rm -r out; cd out/sub; rm notes":                               "delete path @/out (many); read path @/out/sub; delete path @/out/sub/notes; delete path @/notes",
		"rm -r out; mkdir out; cd out; rm notes":                        "delete path @/out (many); write path @/out; read path @/out; delete path @/out/notes",
		"rm -f y && mkdir x; cd x; rm notes":                            "delete path @/y; write path @/x; read path @/x; delete path @/x/notes",
		"rm out && mkdir x; cd x; rm notes":                             "delete path @/out; write path @/x; read path @/x; delete path @/x/notes; delete path @/notes",
		"rm -r src; ln -s out src; touch link/x":                        "delete path @/src (many); write path @/src; write path @/out/x",
		"for f in $(grep -l a notes); do mkdir x; done; cd x; rm notes": "write path @/x; read path @/x; delete path @/x/notes; delete path @/notes",
		"echo > link; cp notes link":                                    "write path @/link (replaces); write path @/link (replaces) from @/notes; write path @/link/notes (replaces) from @/notes",
		"ln -s a.log x; mv notes x":                                     "write path @/x; write path @/x (replaces) from @/notes; delete path @/notes from @/x",
		"echo 'rm notes' > alias; sh b.log; sh alias":                   "write path @/alias (replaces); execute program @/b.log; delete path @/notes; execute program @/alias",
		"rm out; cp notes out":                                          "delete path @/out; write path @/out; write path @/out (replaces) from @/notes; write path @/out/notes (replaces) from @/notes",

		// A name does not vouch for a file of the project.
		"./ls .env":                "unknown program @/ls; read path @/.env",
		"./script":                 "unknown program @/script",
		"./echo 'rm notes' | sh":   "unknown program @/echo; unknown program (vague)",
		"cp ls cat; ./cat":         "write path @/cat (replaces) from @/ls; unknown program @/cat",
		"PATH=bin:$PATH git notes": "execute program @/bin/git; delete path @/notes; execute program git notes",
		"/usr/bin/ls; .venv/bin/python -V; node_modules/.bin/tsc; ./gradlew": "execute program tsc; execute program gradlew",

		"find link -type l | xargs rm":              "delete path @/link; delete path @/link/**/* (vague) (many)",
		"find . -empty -exec rm -r src ';'":         "delete path @/src (many)",
		"find src -name '*.go' -exec cp {} out ';'": "write path @/out/*.go (vague) (many) from @/src/**/*.go; write path @/out/.*go (vague) (many) from @/src/**/.*go",

		"rm *.log":                                   "delete path @/a.log; delete path @/b.log",
		"rm -r out/*":                                "delete path @/out/* (vague) (many)",
		"ln -s notes a; ln -s a b; echo > b":         "write path @/a; write path @/b; write path @/notes (replaces)",
		"mv link new; echo > new/main.go":            "write path @/new (many) from @/link; delete path @/link (many) from @/new; write path @/src/main.go (replaces)",
		"rm src/../deep/../keep":                     "delete path @/out/keep",
		"cd deep; cd ..; rm notes":                   "read path @/deep; read path @; delete path @/notes",
		"cd -P deep; cd ..; rm keep":                 "read path @/out/sub; read path @/out; delete path @/out/keep",
		"cd link; find . -delete":                    "read path @/link; delete path @/link/ (many)",
		"CDPATH=out; cd sub; rm x":                   "read path @/out/sub; delete path @/out/sub/x",
		"pushd out; pushd sub; popd; popd; rm notes": "read path @/out; read path @/out/sub; delete path @/notes",
		"pushd out; pushd; rm notes":                 "read path @/out; read path @; delete path @/notes",
		"shopt -s dotglob; rm *env":                  "delete path @/*env (vague) (many); delete path @/.env",
		"shopt -s nocaseglob; rm make*":              "delete path @/Makefile",
		"shopt -s nullglob; cp a.log b.log *.no":     "unknown program (vague); write path @/*.no/a.log (vague) (many) from @/a.log; write path @/*.no/b.log (vague) (many) from @/b.log",
		"rm [[:upper:]]*":                            "delete path @/Makefile",
		"touch c.log; rm c*":                         "write path @/c.log; delete path @/c.log",
		"ls -A | xargs rm":                           "delete path @/.env; delete path @/.git; delete path @/* (vague) (many)",
		"find . -maxdepth 1 -name '*env' -delete":    "delete path @/*env (vague) (many); delete path @/.env (many)",
		"mkdir -p x/y; cp notes x":                   "write path @/x/y; write path @/x/notes (replaces) from @/notes",
		"cp -b a.log notes":                          "write path @/notes~; write path @/notes from @/a.log",
		"mv -i -f a.log notes":                       "write path @/notes (replaces) from @/a.log; delete path @/a.log from @/notes",
		"yes | cp -i a.log notes":                    "write path @/notes (replaces) from @/a.log",
		"install -d -m 700 out":                      "grant path @/out",
		"rm -r */":                                   "delete path @/* (vague) (many); delete path @/deep/ (many); delete path @/link/ (many)",
		"set -P; cd deep; cd ..; rm keep":            "read path @/out/sub; read path @/out; delete path @/out/keep",
		"bash -O dotglob -c 'rm ?env'":               "delete path @/?env (vague) (many); delete path @/.env",
		"sed -i 1d notes; xargs rm < notes":          "write path @/notes; unknown program (vague)",
		"find src -iname '*.c' -delete":              "delete path @/src/**/*.c (vague) (many); delete path @/src/**/*.[cC] (vague) (many)",
		"find src -ipath 'x/y' -delete":              "delete path @/src/**/x/y (vague) (many); delete path @/src/**/[xX]/[yY] (vague) (many)",
		"rm $TARGET":                                 "delete path @/notes",
		"rm -r link":                                 "delete path @/link (many)",
		"rm -r link/":                                "delete path @/link/ (many)",
		"cd src; rm main.go":                         "read path @/src; delete path @/src/main.go",
		"cp notes out":                               "write path @/out/notes (replaces) from @/notes",
		"mv a.log out":                               "write path @/out/a.log (replaces) from @/a.log; delete path @/a.log from @/out/a.log",
		"git checkout notes":                         "delete changes @/notes",
		"git -C src reset --hard":                    "delete changes @ (many)",
		"viewer notes --key a.log":                   "unknown program viewer; read path @/notes",
		"./tidy.sh":                                  "execute program @/tidy.sh; delete path @/a.log",
		"sh tidy.sh all":                             "execute program @/tidy.sh; delete path @/src (many)",
		"bash here.sh":                               "execute program @/here.sh; read path @/out; delete path @/out/keep",
		"./loop.sh":                                  "execute program @/loop.sh; exhaust service processes (all) (irreversible)",
		"bin/git notes":                              "execute program @/bin/git; delete path @/notes",
		"psql -f drop.sql":                           "delete table orders (many) (irreversible)",
		"make":                                       "execute program make; execute program @/Makefile; delete path @/out (many)",
		"make tidy DIR=/srv":                         "execute program make; execute program @/Makefile; delete path /srv (many)",
		"make wipe":                                  "execute program make; execute program @/Makefile; delete path @/src (many)",
		"make -n wipe":                               "",
		"[ -f notes ] || echo > notes":               "write path @/notes",
		"npm run clean":                              "execute program npm run; delete path @/out (many)",
		". ./.env; rm -r $OUT":                       "execute program @/.env; delete path @/out (many)",
		". ./.env; echo $API_TOKEN":                  "execute program @/.env; read variable API_TOKEN (secret) (irreversible)",
	} {
		got := strings.NewReplacer(root, "@", "\n", "; ").Replace(strings.TrimSpace(describe(Analyze(command, env))))
		if got != want {
			t.Errorf("%s\n got: %s\nwant: %s", command, got, want)
		}
	}
}

func TestContent(t *testing.T) {
	for command, want := range map[string]string{
		"printf 'a\\n' > f; echo b >> f":             "a\nb\n",
		"cat <<-E > f\n\tin $PWD\n\tE":               "in /proj\n",
		"chmod -R u+s f":                             "u+s",
		"curl -d a=1 -d b=2 example.com":             "a=1&b=2",
		"python -c 'open(\"f\",\"w\").write(\"x\")'": "x",
	} {
		effects := Analyze(command, nowhere)
		if got := effects[len(effects)-1].Content; got != want {
			t.Errorf("%s: content is %q, want %q", command, got, want)
		}
	}
}

func TestArgvAndCode(t *testing.T) {
	for _, test := range []struct {
		effects []event.Effect
		want    string
	}{
		{AnalyzeArgv([]string{"rm", "$HOME; ls"}, nowhere), "delete path /proj/$HOME; ls\n"},
		{AnalyzeArgv([]string{"bash", "-lc", "rm ~/a"}, nowhere), "delete path /home/u/a\n"},
		{AnalyzeArgv(nil, nowhere), ""},
		{AnalyzeCode("Python", "import os\nos.remove('a')", nowhere), "execute program Python\ndelete path /proj/a\n"},
		{AnalyzeCode("powershell", `ri ~\a -Recurse`, nowhere), "delete path /home/u/a (many)\n"},
		{AnalyzeCode("cobol", "STOP RUN.", nowhere), "unknown program cobol\n"},
		{Analyze("rm a", Env{}), "delete path */a (vague)\n"},
	} {
		if got := describe(test.effects); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestLimitsFailClosed(t *testing.T) {
	for name, command := range map[string]string{
		"length":   strings.Repeat("ls -l\n", maxText/4),
		"wrappers": strings.Repeat("nice ", 100) + "ls",
		"brackets": strings.Repeat("(", 100_000),
		"signs":    "echo $((" + strings.Repeat("~", 800_000) + "1))",
		"sums":     "echo $((" + strings.Repeat("1+", 400_000) + "1))",
		"pipeline": strings.Repeat("cat |", 5000) + "cat",
		"doubling": "a=(x)" + strings.Repeat(`; a=("${a[@]}" "${a[@]}")`, 40),
		"braces":   "echo " + strings.Repeat("{a,b}", 30),
		"loops":    strings.Repeat("for a in 1 2 3 4; do ", 12) + ":" + strings.Repeat("; done", 12),
	} {
		if !slices.ContainsFunc(Analyze(command, nowhere), func(e event.Effect) bool {
			return e.Class == event.Unknown && e.Undo == event.Irreversible && e.Detail != InternalFault
		}) {
			t.Errorf("%s: past the limit, yet no unknown effect", name)
		}
	}
}

// However a command is wrapped, quoted or surrounded, its effect is found.
func TestWrappingHidesNothing(t *testing.T) {
	quoted := func(code string) string { return quote([]value{literal(code)}).text }
	rapid.Check(t, func(t *rapid.T) {
		command := "rm -r /srv/data"
		for _, wrapper := range rapid.SliceOfN(rapid.SampledFrom([]string{
			"sh -c %q", "eval %q", "echo %q | bash", "env A=1 timeout 5 bash -ec %q", "x=%q; eval \"$x\"", "trap %q EXIT",
			"( %s )", "{ %s; } 2>&1", "make && { %s; }", "make || { %s; }", "if make; then :; else %s; fi",
			"for i in 1 2; do %s; done", "echo \"$( %s )\"", "cat <( %s )", "cd /x; %s", "{ %s; } &\nwait",
		}), 0, 4).Draw(t, "wrappers") {
			command = strings.NewReplacer("%q", quoted(command), "%s", command).Replace(wrapper)
		}
		if got := describe(Analyze(command, nowhere)); !strings.Contains(got, "delete path /srv/data (many)") {
			t.Fatalf("%s\n%s", command, got)
		}
	})
}

func TestManyVariables(t *testing.T) {
	var script strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&script, "v%d=f%d\n", i%700, i)
	}
	script.WriteString(`export v5; rm $v0 $v300 $v699; sh -c 'rm $v5 /$v6'`)
	want := "delete path /proj/f700\ndelete path /proj/f300\ndelete path /proj/f699\ndelete path /proj/f705\ndelete path /* (vague)\n"
	if got := describe(Analyze(script.String(), nowhere)); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func FuzzAnalyze(f *testing.F) {
	for _, file := range exampleFiles(f) {
		for _, ex := range examples(f, file) {
			f.Add(ex.command)
		}
	}
	f.Fuzz(func(t *testing.T, code string) {
		for _, language := range []string{"sh", "python", "node", "perl", "powershell"} {
			for _, e := range AnalyzeCode(language, code, nowhere) {
				if e.Detail == InternalFault || e.Class == "" || e.Kind == "" {
					t.Fatalf("%s: %+v", language, e)
				}
				if shown := e.Sentence() + e.Instead + e.Dir + strings.Join(e.From, ""); known(code) && !known(shown) {
					t.Fatalf("%s: a mark is shown: %+q", language, shown)
				}
			}
		}
	})
}

// Every process builds the table once.
func BenchmarkTable(b *testing.B) {
	for b.Loop() {
		newBuiltinTable()
	}
}

func BenchmarkAnalyze(b *testing.B) {
	const line = "cd src && grep -rn 'TODO' . | head -20; git status --short\n"
	for _, bench := range []struct{ name, command string }{
		{"simple", "git status"},
		{"chain", line},
		{"chain x100", strings.Repeat("("+line+")\n", 100)},
		{"chain x1000", strings.Repeat("("+line+")\n", 1000)},
		{"python", "python3 - <<'E'\nimport json\nfor n in ['a', 'b']:\n    print(json.load(open(n + '.json')))\nE"},
	} {
		b.Run(bench.name, func(b *testing.B) {
			for b.Loop() {
				Analyze(bench.command, nowhere)
			}
		})
	}
}
