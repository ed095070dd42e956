package shell

import (
	"path"
	"slices"
	"strings"
)

// A call is one command being worked out, in one state.
type call struct {
	*analyzer
	frame
	state
	arguments

	via  string  // the program and its subcommand
	args []value // the arguments as they were given
	// outcomes are the states that the shell may be in afterwards, if there are several.
	outcomes []state
	mayFail  bool // something may be in the way of its changes to the disk
	trusting bool // it takes each file's latest version, even one that is in doubt
}

// fork returns a call with the same surroundings, whose state is its own.
func (c *call) fork() *call {
	child := c.at(c.frame, c.state)
	child.via = c.via
	return child
}

// run runs a builtin or a program in this shell.
func (c *call) run(argv []value) []state {
	c.depth++
	c.now = regardless(c.lower(c.now.ifSucceeded, c.now.ifFailed))
	if c.spend(1 + len(argv)/4) {
		c.dispatch(argv[0], argv[1:])
	}
	c.depth--
	return c.results()
}

// results returns the states that the shell may be in after the command.
func (c *call) results() []state {
	if c.outcomes != nil {
		return c.outcomes
	}
	return []state{c.state}
}

// spawn runs a program in a process of its own.
func (c *call) spawn(argv []value) {
	if len(argv) == 0 {
		return
	}
	child := c.fork()
	child.printed = nil
	c.relay(child.run(argv))
}

// relay passes on the output of a child process.
func (c *call) relay(states []state) {
	if c.captured {
		c.print(outputOf(states))
	}
}

func (c *call) dispatch(program value, args []value) {
	c.via, c.args = path.Base(program.text), args
	done := c.now
	if !known(c.via) {
		c.unnamed(program)
		c.now = done
		return
	}
	if !strings.Contains(program.text, "/") {
		c.runShadows()
		c.now = done
	} else if c.runFile(program) {
		return
	}
	name, entries := c.identify(c.via)
	if subcommand, ok := strings.CutPrefix(name, "git-"); ok && entries == nil {
		name, entries = c.identify("git")
		c.args = append([]value{literal(subcommand)}, args...)
	}
	if entries == nil {
		if strings.Contains(program.text, "/") {
			program.text = c.absolute(program.text)
		}
		c.unlisted(program.text)
		c.now = done
		return
	}
	before := c.state
	c.via = name
	c.resolve(entries)
	c.conclude(done)
	if name != program.text {
		// Only a builtin, called by its exact name, can change the shell.
		before.printed = c.printed
		c.state, c.outcomes = before, nil
	}
}

// identify finds a program's entries, whatever its letter case, version or platform suffix.
func (c *call) identify(name string) (string, []*Command) {
	if entries := c.env.Commands.lookup(name); entries != nil {
		return name, entries
	}
	lower := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".exe"), ".cmd")
	family, _, _ := strings.Cut(lower, ".")
	candidates := []string{lower, strings.TrimRight(lower, "0123456789.-"), strings.TrimPrefix(lower, "=")}
	if family == "mkfs" {
		candidates = append(candidates, family)
	}
	if among(lower, "grm|gmv|gcp|gsed|gfind|gxargs|gdd|gchmod|gchown|gtar|gshred|gtimeout|gtruncate|ggrep|gcat") {
		candidates = append(candidates, lower[1:])
	}
	for _, candidate := range candidates {
		if entries := c.env.Commands.lookup(candidate); entries != nil {
			return candidate, entries
		}
	}
	return name, nil
}

// resolve descends to the entry that fits the arguments best, and carries it out.
func (c *call) resolve(entries []*Command) {
	var (
		entry       *Command
		lists       []string
		words, rank int
		dryRun      string
		dir         string
	)
	c.operands = nil
	for {
		best := entry
		for _, candidate := range entries {
			if n, r := candidate.match(c.operands); r > rank {
				best, words, rank = candidate, n, r
			}
		}
		if best == entry && c.operands != nil {
			break
		}
		leading := -1
		if entry = best; entry != nil {
			if entry.raw {
				c.operands = c.args
				entry.handle(c)
				return
			}
			lists = append(lists, entry.Options)
			dryRun, dir = dryRun+" "+entry.DryRun, dir+" "+entry.Dir
			if entry.Leading {
				leading = words
			}
		}
		c.arguments = parseArguments(c.args, lists, leading)
	}
	if entry == nil {
		c.unlisted(c.via)
		return
	}
	words = min(words, len(c.operands))
	for _, word := range c.operands[:words] {
		c.via += " " + word.text
	}
	c.operands, c.dashes = c.operands[words:], max(c.dashes-words, -1)
	// BSD tools take a late --help for a file name, so it counts only alone or with a subcommand.
	alone := len(c.operands) == 0 && len(c.options) == 1
	if alone && c.holds("--help --version") || words > 0 && (c.has("--help") || alone && c.has("-h")) || c.holds(dryRun) {
		c.print(literal(unknownText))
		return
	}
	outer, outerDir := c.frame, c.dir
	for _, folder := range c.pick(dir) {
		c.dir = c.absolute(folder.text)
	}
	moved := c.dir != outerDir
	c.carryOut(entry)
	if c.frame = outer; moved {
		c.dir = outerDir
	}
}

func (c *call) carryOut(entry *Command) {
	var read origin
	printed := c.printed
	for i := range entry.Effects {
		read = read.plus(c.apply(&entry.Effects[i]))
	}
	for _, statements := range c.pick(entry.SQL) {
		c.sql(statements)
	}
	c.elevated = c.elevated || entry.Elevates
	switch {
	case entry.Runs != "" || entry.Shell != "":
		c.wrap(entry)
	case entry.output == printsName:
		c.print(literal(someName + "\n"))
	case entry.output == printsInput || entry.output == printsDecoded:
		c.filter(read, entry.output == printsDecoded)
	case entry.output == printsOther && (entry.handle == nil || len(entry.Effects) > 0):
		c.print(unknown(read))
	}
	if entry.handle == nil {
		return
	}
	entry.handle(c)
	if c.printed == printed && entry.output != printsNothing {
		c.print(literal(unknownText))
	}
}

// filter prints what a command makes of its input and of the files that it read.
func (c *call) filter(read origin, decodes bool) {
	in := c.input()
	out := unknown(read.plus(in.origin))
	if decodes || in.text != "" && !in.blank() && len(in.files) == 0 {
		out.traits |= decoded
	}
	switch {
	case !out.is(endless):
	case among(c.via, "tail|sort|tac|shuf"):
		c.exhaust("memory", "it keeps an endless input in memory")
	case c.via == "head" || c.holds("-N -n -l -m"):
		out.traits &^= endless
		out.traits |= vastIf(size(c.first("-n").text) >= vastCount || size(c.first("-c").text) >= gibibyte)
		c.fills(size(c.first("-c").text))
	}
	if isPattern(in.text) && !decodes && strings.Count(in.text, "\n") <= 16 {
		// These are some of the files that the patterns stand for. A filter is there to leave out the folder that was searched.
		lines := in.lines()
		if last := lines[len(lines)-1]; isPattern(last.text) {
			lines = slices.DeleteFunc(lines, func(line value) bool {
				return strings.Contains(in.text, strings.TrimSuffix(line.text, "/")+"/"+globStar)
			})
			out = concat(join(lines, "\n"), last.with("\n"))
		}
	}
	c.print(out)
}

// wrap runs the command or the code that a wrapper is given.
func (c *call) wrap(entry *Command) {
	child := c.fork()
	child.printed = nil
	if entry.Machine != "" {
		child.moveTo(c.first(entry.Machine + " =" + unknownText).text)
		child.remote = c.remote || !matchesAny("docker*|podman*|nerdctl*", c.via)
	}
	code, argv := c.pick(entry.Shell), c.pick(entry.Runs)
	if len(code) > 0 {
		child.subshell(join(code, " "), nil)
	} else if argv = child.exports(argv); len(argv) > 0 {
		child.spawn(argv)
	} else if c.stdin != nil && (entry.Elevates || entry.Machine != "") {
		child.obeyInput(nil)
	}
	c.relay([]state{child.state})
}

// moveTo continues on another machine, of which nothing is known.
func (c *call) moveTo(machine string) {
	c.machine, c.container, c.dir = machine, nil, "~"
	c.state = c.bind(binding{name: otherMachine})
}

// exports binds the NAME=value words that lead a command, and returns the rest.
func (c *call) exports(argv []value) []value {
	for len(argv) > 0 {
		name, text, ok := strings.Cut(argv[0].text, "=")
		if !ok && name != "-" && name != "--" || strings.ContainsAny(name, " /") {
			break
		}
		c.define(binding{name: name, values: []value{argv[0].with(text)}, exported: true})
		argv = argv[1:]
	}
	return argv
}
