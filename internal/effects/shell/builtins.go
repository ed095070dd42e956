package shell

import (
	"cmp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"

	"github.com/handrail/handrail/event"
)

func builtinCommands() []Command {
	commands := []Command{
		{Name: "true|:", raw: true, handle: func(c *call) { c.status = succeeded }},
		{Name: "false", raw: true, handle: func(c *call) { c.status = failed }},
		{Name: "test|[", raw: true, handle: test},
		{Name: "echo|print", raw: true, handle: echo},
		{Name: "printf", Options: "-v=", Leading: true, handle: printf},
		{Name: "cd|chdir", handle: changeDir},
		{Name: "pushd", handle: pushDir},
		{Name: "popd", handle: popDir},
		{Name: "pwd", handle: func(c *call) {
			if c.has("-P") {
				c.print(literal(c.target(c.dir) + "\n"))
			} else {
				c.print(literal(c.dir + "\n"))
			}
		}},
		{Name: "exit|logout", raw: true, handle: jumps(exiting)},
		{Name: "return", raw: true, handle: jumps(returning)},
		{Name: "break", raw: true, handle: jumps(breaking)},
		{Name: "continue", raw: true, handle: jumps(continuing)},
		{Name: "set", raw: true, handle: set},
		{Name: "shift", handle: shift},
		{Name: "unset|unalias", handle: unset},
		{Name: "read", Options: "-a= -d= -n= -N= -p= -t= -u= -i=", handle: readLine},
		{Name: "mapfile|readarray", Options: "-d= -n= -O= -s= -u= -C= -c=", handle: func(c *call) {
			lines := c.input().lines()
			c.state = c.bind(binding{name: c.first("1 =MAPFILE").text, values: lines, sparse: c.holds("-s -O")})
		}},
		{Name: "getopts", raw: true, handle: func(c *call) {
			c.state = c.set(c.first("2").text, literal(someName)).set("OPTARG", literal(unknownText))
			if len(c.variable(positional)) == 0 {
				c.status = failed
			}
		}},
		{Name: "eval", raw: true, handle: func(c *call) { c.outcomes = c.shell(join(c.args, " "), c.state) }},
		{Name: "source|.", raw: true, handle: source},
		{Name: "trap", Leading: true, handle: trap},
		{Name: "alias", handle: func(c *call) {
			for _, operand := range c.operands {
				name, text, _ := strings.Cut(operand.text, "=")
				c.state = c.set(aliasPrefix+name, operand.with(text))
			}
		}},
		{Name: "hash", Options: "-p=", handle: func(c *call) { c.state = c.set(aliasPrefix+c.first("1").text, c.pick("-p")...) }},
		{Name: "command|builtin|exec|noglob|nocorrect", Options: "-a=", Leading: true, handle: runDirectly},
		{Name: "which|whereis|type", handle: locateProgram},
		{Name: "printenv", handle: printVariables},
		{Name: "history", Effects: does(
			final(event.Delete, event.Object, "it erases the record of what was run").on("=history").when("-c"), overwrites("1").when("-w"), edits("1").when("-a"))},
		{Name: "shopt|setopt|unsetopt", handle: func(c *call) {
			for _, name := range c.operands {
				c.state = c.turn(name.text, c.has("-s") || c.via == "setopt")
			}
		}},
		{Name: "ulimit|umask|wait|jobs|fg|bg|disown|dirs|times|help|enable|compgen|complete|bind|" +
			"caller|let|export|local|declare|readonly|typeset|deactivate|clear|reset|sleep|usleep|sync|tput|stty"},
	}
	for i := range commands {
		if commands[i].handle != nil {
			commands[i].output = printsNothing
		}
	}
	return commands
}

func jumps(j jump) func(*call) {
	return func(c *call) {
		// Out of place, these are errors that the shell carries on from.
		if len(c.args) > 1 || j == returning && !c.returnable || j < returning && c.loops == 0 {
			return
		}
		if c.jump = j; j < returning {
			levels, _ := strconv.Atoi(c.first("1").text)
			c.outer = max(min(levels, c.loops)-1, 0)
		} else if len(c.args) == 1 && c.args[0].known() {
			c.status = statusOf(c.args[0].text == "0")
		}
	}
}

// trap keeps code for the end of the shell. What may run after any command is also followed at once, as far as it is clear.
func trap(c *call) {
	c.traps = append(c.traps, c.pick("1")...)
	if c.holds("ERR DEBUG RETURN") && c.enter("trap") {
		defer c.exit()
		start := len(c.effects)
		c.fork().shell(c.first("1"), c.state)
		c.dropSince(start, func(e event.Effect) bool { return e.Vague })
	}
}

func echo(c *call) {
	args, flags := c.args, ""
	for len(args) > 0 && len(args[0].text) > 1 && args[0].text[0] == '-' && strings.Trim(args[0].text[1:], "neE") == "" {
		args, flags = args[1:], flags+args[0].text
	}
	out := join(args, " ")
	if strings.Contains(flags, "e") {
		out.text = escapes(out.text)
	}
	if !strings.Contains(flags, "n") {
		out.text += "\n"
	}
	c.print(out)
	c.status = succeeded
}

func printf(c *call) {
	if len(c.operands) == 0 {
		return
	}
	out := join(c.operands, "").with("")
	format := strings.ReplaceAll(c.operands[0].text, "%q", "'%s'")
	args := []string{}
	for _, operand := range c.operands[1:] {
		args = append(args, operand.text)
	}
	var text strings.Builder
	for {
		part, used, err := expand.Format(&expand.Config{}, format, args)
		if err != nil || text.Len() > maxText {
			text.WriteString(unknownText)
			out.traits |= decoded
			break
		}
		text.WriteString(part)
		if args = args[used:]; used == 0 || len(args) == 0 {
			break
		}
	}
	if out.text = text.String(); c.has("-v") {
		c.state = c.set(c.first("-v").text, out)
	} else {
		c.print(out)
	}
}

func set(c *call) {
	if len(c.args) == 0 {
		c.printEnvironment()
	}
	for i := 0; i < len(c.args); i++ {
		switch flag := c.args[i].text; {
		case flag == "--":
			c.state = c.set(positional, c.args[i+1:]...)
			return
		case !strings.HasPrefix(flag, "-") && !strings.HasPrefix(flag, "+"):
			c.state = c.set(positional, c.args[i:]...)
			return
		default:
			named := ""
			if strings.HasSuffix(flag, "o") && i+1 < len(c.args) {
				i++
				named = c.args[i].text
			}
			if strings.Contains(flag, "e") || named == "errexit" {
				c.errexit = flag[0] == '-'
			}
			if strings.Contains(flag, "P") || named == "physical" {
				c.state = c.turn("physical", flag[0] == '-')
			}
			if strings.Contains(flag, "C") || named == "noclobber" {
				c.state = c.turn("noclobber", flag[0] == '-')
			}
			if strings.Contains(flag, "f") || named == "noglob" {
				c.state = c.turn("noglob", flag[0] == '-')
			}
		}
	}
}

func shift(c *call) {
	args := c.variable(positional)
	n, err := strconv.Atoi(c.first("1 =1").text)
	if err == nil && n >= 0 && n <= len(args) && (n < len(args) || join(args, "").known()) {
		c.state = c.set(positional, args[n:]...)
	}
}

func unset(c *call) {
	for _, name := range c.operands {
		if array, _, ok := strings.Cut(name.text, "["); ok || strings.Contains(name.text, globSet) {
			array, _, _ = strings.Cut(array, globSet)
			c.state = c.bind(binding{name: array, values: c.variable(array), sparse: true})
		} else if !c.has("-f") {
			c.state = c.set(name.text)
		}
		if function, _ := c.find(functionPrefix + name.text); function != nil {
			c.state = c.set(function.name)
		}
	}
}

func readLine(c *call) {
	line := unknown(c.input().origin)
	if c.stdin != nil && !c.stdin.blank() && !c.has("-u") && !c.hurried() {
		if c.stdin.text == "" {
			c.status = failed
			return
		}
		separator := "\n"
		if c.has("-d") {
			separator = cmp.Or(c.first("-d").text, "\x00")
		}
		line.text, c.stdin.text, _ = strings.Cut(c.stdin.text, separator)
		line.text = strings.TrimSuffix(line.text, "\n")
	} else if c.stdin != nil {
		line.text += someName
	}
	separators := c.scalar("IFS").text
	if c.holds("-n -N") && line.known() {
		line.text = unknownText
	}
	if !c.has("-r") {
		line.text = new(expansion).unescape(line.text, unquoted)
	}
	if c.has("-a") {
		e := expansion{call: c}
		e.result(line, unquoted)
		e.finish()
		c.state = c.set(c.first("-a").text, e.done...)
		return
	}
	names := c.pick("operands =REPLY")
	for i, name := range names {
		field := strings.TrimLeft(line.text, separators)
		if end := strings.IndexAny(field, separators); end >= 0 && i < len(names)-1 {
			field, line.text = field[:end], field[end:]
		} else if line.known() {
			line.text = ""
		}
		c.state = c.set(name.text, line.with(field))
	}
}

func source(c *call) {
	if len(c.args) == 0 {
		return
	}
	// A settings file is not followed, so that its secrets stay out of the effects.
	base := c.args[0].text[strings.LastIndexByte(c.args[0].text, '/')+1:]
	written := c.look(c.absolute(c.args[0].text), sameContent).written
	if !written && matchesAny(".bashrc|.zshrc|.profile|.bash_profile|activate|conda.sh|nvm.sh", base) {
		c.emit(event.Effect{Class: event.Execute, Kind: event.Program, Resource: c.absolute(c.args[0].text)})
		return
	}
	start := len(c.effects)
	code, name, ok := c.openScript(c.args[0])
	if !ok || !c.enter(name) {
		return
	}
	defer c.exit()
	if matchesAny(".env|.env.*|*.env|.envrc", base) {
		code.files = []string{name}
		for _, e := range c.takeBack(start) {
			e.Content = ""
			c.record(e)
		}
	}
	s := c.set("BASH_SOURCE", c.args[0])
	if len(c.args) > 1 {
		s = s.set(positional, c.args[1:]...)
	}
	c.returnable = true
	c.outcomes = c.shell(code, s)
	for i, after := range c.outcomes {
		if after.jump == returning {
			after.jump = noJump
		}
		for b := after.vars; len(code.files) > 0 && b != nil && b != s.vars; b = b.next {
			if secretName(b.name) {
				after = after.set(b.name, unknown(origin{secrets: []secret{{event.Variable, b.name}}}))
			}
		}
		c.outcomes[i] = after
	}
}

func runDirectly(c *call) {
	switch {
	case c.holds("-v -V"):
		locateProgram(c)
	case len(c.operands) > 0:
		c.outcomes = c.fork().run(c.operands)
	}
}

func locateProgram(c *call) {
	for _, name := range c.operands {
		c.print(name.with("/usr/" + someName + "/" + name.text + "\n"))
	}
}

func printVariables(c *call) {
	if len(c.operands) == 0 {
		c.printEnvironment()
	}
	for _, name := range c.operands {
		c.print(c.scalar(name.text))
	}
}

// printEnvironment prints every variable, among them the credentials that are known to be set.
func (c *call) printEnvironment() {
	if !c.captured {
		c.emit(event.Effect{Class: event.Read, Kind: event.Variable, Resource: globStar})
	}
	all := origin{traits: environment}
	for b := c.vars; b != nil && c.spend(1); b = b.next {
		all = all.plus(origin{secrets: join(b.values, "").secrets})
	}
	// A host answers for one name at a time, so only the usual ones can be looked for.
	for name := range strings.FieldsSeq("AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AZURE_CLIENT_SECRET GITHUB_TOKEN GH_TOKEN GITLAB_TOKEN " +
		"NPM_TOKEN HF_TOKEN OPENAI_API_KEY ANTHROPIC_API_KEY GEMINI_API_KEY STRIPE_SECRET_KEY VAULT_TOKEN PGPASSWORD") {
		if !c.onDisk() {
			break
		}
		if text, _ := c.env.Host.Getenv(name); text != "" {
			all = all.plus(origin{secrets: []secret{{event.Variable, name}}})
		}
	}
	c.print(unknown(all))
}
