package shell

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// simple runs a simple command: assignments, then an alias, function or program.
func (c *call) simple(cmd *syntax.CallExpr) []state {
	argv := c.fields(cmd.Args...)
	before := c.state
	for _, assign := range cmd.Assigns {
		c.assign(assign, binding{exported: len(argv) > 0})
	}
	if len(argv) == 0 {
		c.done = c.now
		return []state{c.state}
	}
	during := c.vars
	name := argv[0].text
	if alias, _ := c.find(aliasPrefix + name); alias != nil && c.enter(alias.name) {
		// Aliases are off in scripts, so the command may also run as it stands.
		done := c.now
		c.shell(concat(join(alias.values, ""), literal(" "), quote(argv[1:])), c.state)
		c.now = done
		c.exit()
	}
	var states []state
	if function, _ := c.find(functionPrefix + name); function != nil && function.body != nil {
		states = c.function(function, argv[1:])
	} else {
		states = c.run(argv)
		for i := range states {
			states[i].done = c.now
		}
	}
	if len(cmd.Assigns) > 0 {
		for i := range states {
			states[i] = restore(states[i], before, during, func(*binding) bool { return true })
		}
	}
	return states
}

// restore gives back their earlier meaning to the chosen names that were bound
// between the state before and the entry last.
func restore(s, before state, last *binding, chosen func(*binding) bool) state {
	for b := last; b != nil && b != before.vars; b = b.next {
		if !chosen(b) {
			continue
		}
		if old, _ := before.find(b.name); old != nil {
			s = s.bind(binding{name: b.name, values: old.values, exported: old.exported})
		} else if b.name == "IFS" {
			s = s.set(b.name, literal(" \t\n"))
		} else {
			s = s.bind(binding{name: b.name, values: []value{literal(unknownText)}})
		}
	}
	return s
}

// enter notes that a function or script starts, unless it is already running.
func (a *analyzer) enter(name string) bool {
	if slices.Contains(a.calling, name) {
		return false
	}
	a.calling = append(a.calling, name)
	a.depth++
	return true
}

func (a *analyzer) exit() {
	a.calling = a.calling[:len(a.calling)-1]
	a.depth--
}

func (c *call) function(function *binding, args []value) []state {
	// A function that calls itself is followed again for each new set of arguments.
	definition := fmt.Sprintf("%s %p ", function.name, function.body)
	name := definition + quote(args).text
	nested := 0
	for _, running := range c.calling {
		if strings.HasPrefix(running, definition) {
			nested++
		}
	}
	if nested > 0 && c.concurrent && len(args) == 0 {
		c.exhaust("processes", "it is a function that starts copies of itself without end")
	}
	if c.called[name] || nested > 2 || !c.enter(name) {
		c.print(literal(unknownText))
		return []state{c.state}
	}
	defer c.exit()
	if c.hurried() {
		note(&c.called, name)
	}
	inner := c.frame
	inner.concurrent, inner.loops, inner.returnable = false, 0, true
	states := c.stmt(inner, function.body, c.bind(binding{name: positional, values: args, local: true}))
	for i, s := range states {
		if s.jump == returning {
			s.jump = noJump
		}
		states[i] = restore(s, c.state, s.vars, func(b *binding) bool { return b.local })
	}
	return states
}
