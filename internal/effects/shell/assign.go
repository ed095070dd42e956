package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handrail/handrail/event"
)

// assign carries out an assignment, with the attributes of b.
func (c *call) assign(assign *syntax.Assign, b binding) {
	if b.name = assign.Name.Value; !b.local {
		b.name = c.referent(b.name)
	}
	old, _ := c.find(b.name)
	b.exported = b.exported || old != nil && old.exported
	if old != nil && (!b.local || old.frozen) {
		b.frozen = old.frozen
		b.sparse = old.sparse && (assign.Array == nil || assign.Append)
		if b.fold == nil {
			b.fold = old.fold
		}
	}
	switch {
	case assign.Naked && b.local:
	case assign.Naked:
		b.values = c.variable(b.name)
	case assign.Array != nil:
		if assign.Append && old != nil {
			b.values = slices.Clone(old.values)
		}
		for _, element := range assign.Array.Elems {
			if b.sparse = b.sparse || element.Index != nil; element.Value != nil {
				b.values = append(b.values, c.fields(element.Value)...)
			}
		}
	case assign.Index != nil:
		c.arithmetic(assign.Index)
		if old != nil {
			b.values = slices.Clone(old.values)
		}
		if at, ok := c.number(assign.Index); ok && at >= 0 && at < len(b.values) && !b.sparse {
			b.values[at] = c.word(assign.Value)
		} else {
			b.sparse = b.sparse || !ok || at != len(b.values)
			b.values = append(b.values, c.word(assign.Value))
		}
	case assign.Append:
		b.values = []value{concat(c.scalar(b.name), c.word(assign.Value))}
		c.steps += len(b.values[0].text) >> 10
	default:
		b.values = []value{c.word(assign.Value)}
	}
	if !assign.Naked && assign.Array == nil && assign.Index == nil {
		if b.fold != nil {
			b.values[0].text = b.fold(b.values[0].text)
		}
		if old != nil && !b.local && len(old.values) > 1 {
			b.values = append(b.values, old.values[1:]...) // only an array's first element is set
		}
	}
	c.steps += len(b.values) / 16
	c.define(b)
}

// define binds a variable. Some variables hold a command that other programs run.
func (c *call) define(b binding) {
	c.state = c.bind(b)
	if len(b.values) != 1 {
		return
	}
	switch b.name {
	case "PAGER", "MANPAGER", "EDITOR", "VISUAL", "GIT_PAGER", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_SSH_COMMAND",
		"GIT_EXTERNAL_DIFF", "GIT_ASKPASS", "SSH_ASKPASS", "PROMPT_COMMAND", "LESSOPEN":
		if !b.values[0].blank() {
			c.subshell(b.values[0].with(strings.TrimLeft(b.values[0].text, "|")), nil)
		}
	case "GLOBIGNORE":
		c.state = c.turn("dotglob", true)
	case "BASH_ENV":
		c.fork().script(b.values[0], shellLanguage, nil)
	}
}

// declare runs export, local, declare and their kin.
func (c *call) declare(cmd *syntax.DeclClause) state {
	c.via = cmd.Variant.Value
	flags, named := "", false
	for _, assign := range cmd.Args {
		b := binding{
			exported: c.via == "export" || strings.Contains(flags, "x"),
			local:    among(c.via, "local|declare|typeset") && len(c.calling) > 0 && !strings.Contains(flags, "g"),
		}
		switch {
		case strings.Contains(flags, "l"):
			b.fold = strings.ToLower
		case strings.Contains(flags, "u"):
			b.fold = strings.ToUpper
		case strings.Contains(flags, "i"):
			b.fold = evaluated
		}
		switch {
		case assign.Name == nil:
			// In "export $(cat .env)" the file's content goes no further than the environment.
			start := len(c.effects)
			fields := c.fields(assign.Value)
			c.dropSince(start, func(e event.Effect) bool { return e.Class == event.Read })
			for _, field := range fields {
				if name, text, ok := strings.Cut(field.text, "="); ok && syntax.ValidName(name) {
					b.name, b.values = name, []value{field.with(text)}
					c.define(b)
				}
				if strings.HasPrefix(field.text, "-") {
					flags += field.text
				} else {
					named = true
				}
			}
			continue
		case strings.Contains(flags, "f"):
			if function, _ := c.find(functionPrefix + assign.Name.Value); function != nil {
				c.state = c.bind(binding{name: function.name, body: function.body, exported: true})
			}
		case strings.Contains(flags, "p"):
			c.print(unknown(c.scalar(assign.Name.Value).origin))
		case strings.Contains(flags, "n") && c.via != "export":
			b.name, b.refers, b.values = assign.Name.Value, c.word(assign.Value).text, []value{literal(unknownText)}
			c.state = c.bind(b)
		default:
			c.assign(assign, b)
			if c.via == "readonly" || strings.Contains(flags, "r") {
				c.freeze(assign.Name.Value)
			}
		}
		named = true
	}
	if !named && !strings.ContainsAny(flags, "fF") {
		c.printEnvironment()
	}
	return c.state
}

// evaluated returns what an integer variable makes of a text.
func evaluated(text string) string {
	if _, err := strconv.Atoi(text); err != nil {
		return someName
	}
	return text
}

// freeze makes a variable read-only. As a child shell may still change it, another value is unknown.
func (c *call) freeze(name string) {
	b, _ := c.find(name)
	if b == nil || len(b.values) != 1 {
		return
	}
	fixed := *b
	fixed.frozen = true
	fixed.fold = func(text string) string { return oneOf(b.values[0], literal(text)).text }
	c.state = c.bind(fixed)
}
