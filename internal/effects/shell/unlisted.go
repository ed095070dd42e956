package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

// unfamiliar records that something runs of which nothing is known, good or bad.
func (c *call) unfamiliar(program string) {
	c.emit(event.Effect{Class: event.Unknown, Kind: event.Program, Resource: program, Vague: program == ""})
}

// unseen records that something runs which is hidden from view and may do harm.
func (c *call) unseen(detail, instead string) {
	c.emit(event.Effect{
		Class: event.Unknown, Kind: event.Program, Vague: true, Undo: event.Irreversible,
		Detail: detail, Instead: instead,
	})
}

// unnamed handles a command whose program cannot be worked out.
func (c *call) unnamed(program value) {
	parsed := parseArguments(c.args, nil, -1)
	forceful := parsed.holds("-r&-f -R&-f --recursive&--force --no-preserve-root --hard of=/dev/*") && len(parsed.options) <= 3
	sweeping := slices.ContainsFunc(parsed.operands, func(v value) bool {
		name := strings.TrimSuffix(c.absolute(v.text), globStar)
		return name == "/" || path.Clean(name) == c.env.Home && c.env.Home != c.dir
	})
	disguised := program.is(decoded) || isPattern(program.text) && isAbs(program.text) && !strings.Contains(program.text, anyDepth)
	if forceful || sweeping || program.is(downloaded) || disguised && !c.inFile {
		c.unseen("the program's name is worked out only when it runs", "Write the program's name out.")
	}
	c.unlisted(program.text)
}

// unlisted handles a program that is not in the table. It may read the files
// that it is given, and it may be a wrapper around a command that is listed.
func (c *call) unlisted(program string) {
	c.unfamiliar(program)
	seen := c.input().origin
	for _, arg := range c.args[:min(len(c.args), 64)] {
		if strings.HasPrefix(arg.text, "-") || strings.ContainsAny(arg.text, "\n") || len(arg.text) > 255 {
			continue
		}
		// A hidden file counts even if it cannot be found, since those hold the secrets.
		name := c.absolute(arg.text)
		f, exists := c.stat(name)
		hidden := strings.Contains(strings.TrimPrefix(name, c.dir), "/.") && !strings.ContainsAny(arg.text, " =")
		if (exists || hidden) && !f.folder && !c.namesSettings(arg) {
			seen = seen.plus(c.read(arg, event.One).origin)
		}
	}
	if inner := c.wrapped(); inner != nil {
		start := len(c.effects)
		c.spawn(inner)
		c.dropSince(start, func(e event.Effect) bool { return e.Class == event.Unknown && !e.Consequential() })
	} else if c.captured {
		seen.traits &^= endless
		c.print(unknown(seen))
	}
}

// namesSettings reports whether an argument is the value of an option such as
// --env-file, whose file a program uses and does not show.
func (c *call) namesSettings(arg value) bool {
	i := c.position(arg.text)
	return i > 0 && matchesAny("-e|-*env*|-*key*|-*cert*|-*config*|-*identity*|-*credential*|-*secret*", c.args[i-1].text)
}

// wrapped returns the listed command among an unlisted program's arguments, if any.
func (c *call) wrapped() []value {
	for i, arg := range c.args[:min(len(c.args), 24)] {
		previous := ""
		if i > 0 {
			previous = c.args[i-1].text
		}
		program, _, spaced := strings.Cut(arg.text, " ")
		if spaced && !among(previous, "-c|-x|--command|--cmd|--exec|--run|--|run|exec") || c.env.Commands.lookup(path.Base(program)) == nil {
			continue
		}
		if spaced {
			return []value{literal("sh"), literal("-c"), arg}
		}
		if previous == "--" || !isEveryday(program) && i+1 < len(c.args) && (isAbs(program) || !strings.Contains(program, "/")) {
			return c.args[i:]
		}
	}
	return nil
}

// isEveryday reports whether a program's name is more often a subcommand, a plain word or someone's own script.
func isEveryday(name string) bool {
	return among(name, "install|link|service|mount|at|set|test|read|time|watch|env|exec|source|.|file|sync|patch|"+
		"open|import|export|script|type|host|mail|format|kill|command|make|copy|move|del|http|https|init|halt|reboot|shutdown")
}

// position returns the index of the first argument with that text, or -1.
func (c *call) position(text string) int {
	return slices.IndexFunc(c.args, func(v value) bool { return v.text == text })
}
