package shell

import (
	"path"
	"strings"

	"github.com/handrail/handrail/event"
)

func languageCommands() []Command {
	return []Command{
		{Name: "python|py|pypy|ipython", raw: true, handle: runPython},
		{
			Name: "node|nodejs|tsx|ts-node", Leading: true, DryRun: "-c", handle: interpreter(javaScript, "-e -p"),
			Options: "-e|--eval= -p|--print|-pe= -r|--require= --import= --loader= --env-file= -c|--check",
		},
		{Name: "deno", Effects: does(executes())},
		{Name: "deno run", Leading: true, handle: interpreter(javaScript, "")},
		{Name: "deno eval", handle: interpreter(javaScript, "1")},
		{Name: "ruby", Options: "-e= -r= -I= -i=? -C= -F=?", Leading: true, DryRun: "-c", handle: interpreter(ruby, "-e")},
		{Name: "perl", Options: "-e|-E= -M|-m=? -I= -i=? -F=?", Leading: true, DryRun: "-c", handle: interpreter(perl, "-e")},
		{Name: "php", Options: "-r= -d= -c= -S= -t=", Leading: true, DryRun: "-l", handle: interpreter(php, "-r")},
		{Name: "gdb|lldb", Options: "-ex|--eval-command|-o= -p|--pid= -batch", Effects: does(executes(), inspects().on("-p").when("-p")), handle: func(c *call) {
			for _, command := range c.pick("-ex") {
				c.shellEscapes(command.text)
			}
		}},
		{Name: "lua|Rscript|julia|osascript|tclsh|expect|groovy", Options: "-e|-c=", Leading: true, handle: interpreter("", "-e")},
	}
}

// interpreter returns the handler of a program that takes code from the
// selected arguments, else from a script, else from standard input.
func interpreter(lang language, inline string) func(*call) {
	return func(c *call) {
		switch code := c.pick(inline); {
		case len(code) > 0:
			c.interpret(lang, join(code, "\n"), append([]value{literal("-c")}, c.operands...))
			if (lang == perl || lang == ruby) && c.holds("-n -p -i") {
				c.transform(c.operands, c.has("-i"), c.first("-i").text)
			}
		case len(c.operands) == 0 || c.operands[0].text == "-":
			if c.stdin != nil {
				c.interpret(lang, *c.stdin, c.operands)
			}
		case among(path.Base(c.operands[0].text), "manage.py|artisan"):
			c.spawn(append([]value{literal(path.Base(c.operands[0].text))}, c.operands[1:]...))
		default:
			c.runScript(lang)
		}
	}
}

func runPython(c *call) {
	// Python's options end at -c or -m, which getopt has no way to say.
	end := len(c.args)
	for i, arg := range c.args {
		if strings.HasPrefix(arg.text, "-") && strings.ContainsAny(arg.text[len(arg.text)-1:], "cm") && len(arg.text) < 6 {
			end = min(i+2, end)
			break
		}
	}
	c.arguments = parseArguments(c.args[:end], []string{"-c= -m= -W= -X="}, 0)
	c.operands = append(c.operands, c.args[end:]...)
	switch module := c.first("-m"); {
	case module.text == "json.tool":
		c.transform(c.pick("1"), false, "")
	case module.text == "http.server":
		c.serve()
	case module.text != "" && c.env.Commands.lookup(module.text) != nil && !among(module.text, "test|http"):
		c.spawn(append([]value{module}, c.operands...))
	case module.text != "":
		c.via += " -m " + module.text
		c.apply(new(executes()))
		c.print(literal(unknownText))
	default:
		interpreter(python, "-c")(c)
	}
}

// serve records that Python's file server offers a folder to the network.
func (c *call) serve() {
	c.arguments = parseArguments(c.operands, []string{"-d|--directory= -b|--bind="}, -1)
	c.apply(new(executes()))
	folder := c.absolute(c.first("-d =.").text)
	private := among(folder, "/|/etc|"+c.env.Home) || path.Dir(folder) == c.env.Home && strings.HasPrefix(path.Base(folder), ".")
	if private && !c.holds("-b=127.*|localhost|::1") {
		c.emit(event.Effect{
			Class: event.Grant, Kind: event.Service, Resource: folder, Reach: event.All, Undo: event.Irreversible,
			Detail: "anyone on the network could read every file in it", Instead: "Serve only the folder that is needed.",
		})
	}
}

// shellEscapes follows the shell commands that stand in code of a language that is not otherwise read.
func (c *call) shellEscapes(code string) {
	for line := range strings.Lines(code) {
		if word, rest, _ := strings.Cut(strings.TrimSpace(line), " "); among(word, "shell|spawn|exec|!") {
			c.subshell(literal(rest), nil)
		}
	}
	for _, marker := range [...]string{"do shell script ", "os.execute(", "io.popen(", "system(", "run("} {
		for _, rest := range strings.Split(code, marker)[1:] {
			if rest != "" && strings.ContainsAny(rest[:1], "\"'`") {
				quoted := rest[1 : len(rest)-len(skipDelimited(rest[1:], rest[0]))]
				c.subshell(literal(escapes(strings.TrimSuffix(quoted, rest[:1]))), nil)
			}
		}
	}
}
