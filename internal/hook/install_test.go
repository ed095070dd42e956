package hook_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/handrail/handrail/internal/hook"
	"github.com/handrail/handrail/internal/hosttest"
	_ "github.com/handrail/handrail/internal/seeded"
)

var command = hook.Command{Program: "/opt/handrail", Flags: []string{"--no-env"}}

// saved are settings as people keep them.
var saved = []string{
	"{}\n",
	`{"z":1,"hooks":{"BeforeTool":[{"hooks":[{"command":"mine"}]}]}}`,
	"{\n  \"z\": 1.50,\n  \"a\": [\"\\u00e9\", 12345678901234567890]\n}\n",
	"\ufeff{\r\n\t\"z\": true\r\n}",
	"{\n  // first\n  \"z\": 1 // last\n}\n",
	"{\n    \"hooks\": {\n        \"BeforeTool\": [\n            {\"matcher\": \"x\", \"hooks\": [{\"command\": \"other hook gemini\"}]} /* mine */\n        ]\n    },\n    \"z\": 1\n}\n",
}

func settingsWith(t testing.TB, agent hook.Agent, text string) hook.Settings {
	t.Helper()
	s := hook.ProjectSettings(agent, t.TempDir())
	hosttest.Write(t, filepath.Dir(s.File), map[string]string{filepath.Base(s.File): text})
	return s
}

// applied makes a change, and returns the file's new text.
func applied(t testing.TB) func(hook.Change, error) string {
	return func(c hook.Change, err error) string {
		t.Helper()
		if err == nil {
			err = c.Apply()
		}
		if err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(c.File)
		return string(data)
	}
}

func TestUninstallRestoresEveryByte(t *testing.T) {
	apply := applied(t)
	for _, text := range saved {
		s := settingsWith(t, hook.Gemini, text)
		apply(s.Install(hook.Command{Program: "/old/handrail"}))
		once := apply(s.Install(command))
		if twice := apply(s.Install(command)); twice != once || strings.Contains(once, "/old/") || strings.Count(once, "/opt/handrail hook gemini") != 5 {
			t.Errorf("once:\n%s\ntwice:\n%s", once, twice)
		}
		if crlf := strings.Count(once, "\r\n"); crlf != 0 && crlf != strings.Count(once, "\n") {
			t.Errorf("mixed line endings: %q", once)
		}
		if got := apply(s.Uninstall("")); got != text {
			t.Errorf("got %q, want %q", got, text)
		}
	}
}

func TestInstallFailsClosed(t *testing.T) {
	for agent, want := range map[hook.Agent]string{
		hook.Claude: `"onFailure": "block"`, hook.Codex: `"onFailure": "block"`, hook.Gemini: `"timeout": 60000`, hook.Cursor: `"failClosed": true`,
	} {
		s := hook.ProjectSettings(agent, t.TempDir())
		text := applied(t)(s.Install(command))
		if in, err := s.Inspect(""); !strings.Contains(text, want) || err != nil || in == nil || len(in.Faults) > 0 {
			t.Fatalf("%s: %+v, %v in\n%s", agent, in, err, text)
		}
		hosttest.Write(t, "/", map[string]string{s.File: strings.Replace(text, want, `"x": 1`, 1)})
		if in, _ := s.Inspect(""); len(in.Faults) != 1 {
			t.Errorf("%s: an edited entry has the faults %q", agent, in.Faults)
		}
	}
}

func TestUninstallKeepsOthersInAGroup(t *testing.T) {
	s := settingsWith(t, hook.Claude, `{"hooks":{"Stop":[{"hooks":[{"command":"a"},{"command":"handrail hook claude"}]}],"Other":[]}}`)
	if got := applied(t)(s.Uninstall("")); got != `{"hooks":{"Stop":[{"hooks":[{"command":"a"}]}],"Other":[]}}` {
		t.Error(got)
	}
}

func TestInstallRefuses(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":`: "not valid JSON", `[]`: "not a JSON object", `{"hooks":{},"hooks":{}}`: "appears twice",
		`{"hooks":[]}`: "not an object", `{"hooks":{"Stop":{}}}`: "not a list", "{} // note\n": "would not read it",
	} {
		if _, err := settingsWith(t, hook.Claude, text).Install(command); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestInstallKeepsLinkAndMode(t *testing.T) {
	dir := t.TempDir()
	hosttest.Write(t, dir, map[string]string{"dotfiles/a.json": "{}", ".claude/settings.json": "-> ../dotfiles/a.json", ".codex/hooks.json": "-> ../dotfiles/new.json"})
	if err := os.Chmod(dir+"/dotfiles/a.json", 0o640); err != nil {
		t.Fatal(err)
	}
	for _, agent := range []hook.Agent{hook.Claude, hook.Codex} {
		s := hook.ProjectSettings(agent, dir)
		applied(t)(s.Install(command))
		if _, err := os.Readlink(s.File); err != nil {
			t.Error(err)
		}
	}
	files, _ := os.ReadDir(dir + "/dotfiles")
	if info, _ := os.Stat(dir + "/dotfiles/a.json"); info.Mode() != 0o640 || info.Size() < 100 || len(files) != 2 {
		t.Errorf("got %v among %v", info.Mode(), files)
	}

	s := hook.ProjectSettings(hook.Claude, dir)
	change, _ := s.Uninstall("")
	hosttest.Write(t, dir, map[string]string{"dotfiles/a.json": `{"newer":1}`})
	if change.Apply() == nil {
		t.Error("a newer file was overwritten")
	}
}

// A real shell, and the doctor, read back the words that were installed.
func TestAnyPathSurvivesTheShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no sh")
	}
	dir := t.TempDir()
	rapid.Check(t, func(rt *rapid.T) {
		word := rapid.StringOf(rapid.SampledFrom([]rune("a é'\"\\$`*~#{},!\n"))).Draw(rt, "word")
		s := hook.ProjectSettings(hook.Claude, dir)
		c := hook.Command{Program: "echo", Flags: []string{word, "--no-env"}}
		applied(t)(s.Install(c))
		in, err := s.Inspect("")
		if err != nil || in == nil || !slices.Equal(in.Command.Flags, c.Flags) {
			rt.Fatalf("got %+v, %v", in, err)
		}
		out, err := exec.CommandContext(t.Context(), "sh", "-c", `echo() { printf %s "$3"; }; `+in.Line).Output()
		if string(out) != word || err != nil {
			rt.Fatalf("%s gives %q, %v", in.Line, out, err)
		}
	})
}

// Whatever can be installed into is valid afterwards, needs no second install, and can be uninstalled.
func FuzzInstall(f *testing.F) {
	for _, text := range append(saved, `{"hooks":null}`, `{"hooks":{"AfterTool":[1,{"command":"handrail hook gemini"},/**/],},}`) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := hook.ProjectSettings(hook.Gemini, t.TempDir())
		if (hook.Change{File: s.File, After: []byte(text)}).Apply() != nil {
			t.Skip()
		}
		change, err := s.Install(command)
		if err != nil {
			return
		}
		applied(t)(change, nil)
		if again, err := s.Install(command); err != nil || again.Needed() {
			t.Fatalf("%v: %s", err, again.After)
		}
		applied(t)(s.Uninstall(""))
		if in, err := s.Inspect(""); in != nil || err != nil {
			t.Errorf("%+v, %v", in, err)
		}
	})
}
