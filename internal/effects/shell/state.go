package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handrail/handrail/event"
)

// A state is one way that the shell may stand at some point of a script. It is
// immutable and cheap to copy, so a branch simply continues with several.
type state struct {
	dir     string
	vars    *binding
	printed *chunk // the output so far, when something captures it
	done    progress
	status  status
	jump    jump
	outer   int // the loops that a break or continue has yet to leave, beyond the innermost
	errexit bool
}

type status uint8

const (
	either status = iota
	succeeded
	failed
)

func statusOf(ok bool) status {
	if ok {
		return succeeded
	}
	return failed
}

func (s status) not() status { return [...]status{either, failed, succeeded}[s] }

// A jump is a transfer of control that is under way.
type jump uint8

const (
	noJump jump = iota
	continuing
	breaking
	returning
	exiting
)

// A frame is what a statement inherits from its surroundings.
type frame struct {
	stdin      *value // nil for the terminal
	captured   bool   // the output goes to a pipe, a file or a substitution
	concurrent bool   // runs in a pipeline or in the background
	forever    bool   // runs in a loop that neither ends nor waits
	rounds     trait  // vast or numerous, if it runs in a loop of that many rounds that never waits
	loops      int    // how many loops it runs in
	returnable bool   // runs in a function or a sourced file
	tested     bool   // its status is tested, so that "set -e" does not apply
	elevated   bool
	inFile     bool   // the code comes from a script file
	spliced    origin // where the unknown parts of the code itself came from
	machine    string
	remote     bool // the machine is another computer, not a container on this one
	container  *container
}

// A binding is an entry in a persistent list of variables, functions and aliases.
type binding struct {
	name     string
	values   []value
	body     *syntax.Stmt
	exported bool
	local    bool
	frozen   bool                // it is read-only, even to "local"
	sparse   bool                // it is an array whose subscripts are not the values' positions
	refers   string              // the variable that it is another name for
	fold     func(string) string // changes what is assigned, as after "declare -l"
	next     *binding
	length   int
	// Every so often an entry indexes a run of the list, up to but not including
	// skip. The runs nest as in a Fenwick tree, which keeps a search logarithmic.
	index map[string]*binding
	skip  *binding
}

// Names that no variable can have.
const (
	positional     = "@"
	functionPrefix = "()"
	aliasPrefix    = "="
	childShell     = "<child>"   // only exported names are seen past this entry
	otherMachine   = "<machine>" // nothing is seen past this entry
	absentPrefix   = "<absent>"  // a test has shown that there is no such file
	optionPrefix   = "<option>"  // the shell option is on
	logicalPrefix  = "<logical>" // the name by which cd reached that folder
	folderStack    = "<folders>" // what pushd has saved, the latest first
	savedPrefix    = "<saved>"   // git holds the work of that kind in that folder
)

func (s state) bind(b binding) state {
	b.next, b.length, b.index = s.vars, s.vars.len()+1, nil
	if run := b.length & -b.length; run >= 64 {
		b.index, b.skip = make(map[string]*binding, run), &b
		for range run {
			if b.index[b.skip.name] == nil {
				b.index[b.skip.name] = b.skip
			}
			b.skip = b.skip.next
		}
	}
	s.vars = &b
	return s
}

func (b *binding) len() int {
	if b == nil {
		return 0
	}
	return b.length
}

func (s state) set(name string, values ...value) state {
	old, _ := s.find(name)
	return s.bind(binding{name: name, values: values, exported: old != nil && old.exported})
}

// find returns a name's binding, or else whether the host's environment applies.
func (s state) find(name string) (b *binding, inherits bool) {
	exportedOnly := false
	for b := s.vars; b != nil; b = b.next {
		for b.index != nil {
			if first := latest(b.index[name], b.index[childShell], b.index[otherMachine]); first != nil {
				b = first
				break
			}
			if b = b.skip; b == nil {
				return nil, true
			}
		}
		switch b.name {
		case name:
			if b.exported || !exportedOnly {
				return b, false
			}
		case childShell:
			exportedOnly = true
		case otherMachine:
			return nil, false
		}
	}
	return nil, true
}

func latest(bindings ...*binding) *binding {
	return slices.MaxFunc(bindings, func(a, b *binding) int { return a.len() - b.len() })
}

// variable returns a variable's elements: none if it is unset.
func (c *call) variable(name string) []value {
	name = c.referent(name)
	b, inherits := c.find(name)
	switch {
	case b != nil:
		return b.values
	case name == "PWD":
		return []value{literal(c.dir)}
	case name == "HOME" && !inherits:
		return []value{literal("~")}
	case name == "HOME" && c.env.Home != "":
		return []value{literal(c.env.Home)}
	case among(name, "$|!|?|#|-|RANDOM|SRANDOM|BASHPID|SECONDS|LINENO|UID|EUID|EPOCHSECONDS|HOSTNAME"):
		return []value{literal(someName)}
	case name == "PPID":
		return []value{literal("$PPID")}
	case name == "IFS":
		return []value{literal(" \t\n")}
	case secretName(name):
		return []value{unknown(origin{secrets: []secret{{event.Variable, name}}})}
	}
	if inherits && c.env.Host != nil {
		if text, ok := c.env.Host.Getenv(name); ok {
			return []value{literal(text)}
		}
	}
	switch name {
	case "TMPDIR":
		return []value{literal("/tmp")}
	case "USER", "LOGNAME":
		return []value{literal(someName)}
	case "SHELL", "BASH", "0":
		return []value{literal("/bin/bash")}
	}
	// An earlier command of the session may have set it, or may not.
	return []value{literal(unknownText)}
}

// referent returns the variable that a name stands for, after "declare -n".
func (s state) referent(name string) string {
	if b, _ := s.find(name); b != nil && b.refers != "" {
		return b.refers
	}
	return name
}

func (c *call) scalar(name string) value {
	if values := c.variable(name); len(values) > 0 {
		return values[0]
	}
	return value{}
}

// A chunk is an entry in a persistent list of output.
type chunk struct {
	value
	previous *chunk
}

func (s state) output() value {
	var parts []value
	for c := s.printed; c != nil; c = c.previous {
		parts = append(parts, c.value)
	}
	slices.Reverse(parts)
	return concat(parts...)
}

// assume records a fact under one of the names that no variable can have.
func (s state) assume(fact string) state { return s.set(fact, literal("yes")) }

// assumes reports whether a fact holds on every way to this state.
func (s state) assumes(fact string) bool {
	b, _ := s.find(fact)
	return b != nil && len(b.values) == 1 && b.values[0].known()
}

// turn sets a shell option, whose name zsh lets be spelled in several ways.
func (s state) turn(option string, on bool) state {
	option = optionPrefix + strings.ToLower(strings.ReplaceAll(option, "_", ""))
	if on {
		return s.assume(option)
	}
	return s.set(option)
}

// mayBeOn reports whether a shell option is set on some way to this state.
func (s state) mayBeOn(option string) bool {
	b, _ := s.find(optionPrefix + option)
	return b != nil && len(b.values) > 0
}

// branch returns the two states after a command that sets a fact only if it ends with that status.
func (s state) branch(fact string, when status) []state {
	with := s.assume(fact)
	with.status, s.status = when, when.not()
	return []state{with, s}
}

// redefines reports whether a function or an alias has a program's name.
func (s state) redefines(program string) bool {
	function, _ := s.find(functionPrefix + program)
	alias, _ := s.find(aliasPrefix + program)
	return function != nil || alias != nil
}
