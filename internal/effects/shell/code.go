package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handrail/handrail/event"
)

// shell runs code in the shell whose state is s.
func (c *call) shell(code value, s state) []state {
	if c.hidden(code) {
		if c.captured {
			s.printed = &chunk{unknown(code.origin), s.printed}
		}
		return []state{s}
	}
	if len(code.text) > maxText {
		c.tooMuch()
		return []state{s}
	}
	c.depth++
	defer func() { c.depth-- }()
	if !c.spend(len(code.text) >> 8) {
		return []state{s}
	}
	if !code.known() {
		c.spliced = c.spliced.plus(code.origin)
	}
	pending := len(c.traps)
	stmts, rest := parse(strings.ToValidUTF8(code.text, "\uFFFD"))
	s.done, s.status = c.now, either
	states := []state{s}
	for i := range stmts {
		if len(code.text) > maxNesting {
			checkNesting(stmts[i])
		}
		states = c.list(c.frame, stmts[i:i+1], states...)
		// A tool's shell may outlive "exit", so the rest of a command line still counts.
		if c.depth == 1 && !slices.ContainsFunc(states, func(s state) bool { return s.jump == noJump }) {
			for i := range states {
				states[i].jump = noJump
			}
		}
	}
	if rest != "" {
		c.at(c.frame, states[0]).salvage(rest)
	}
	c.runTraps(pending, states)
	c.resume(states)
	return states
}

// runTraps ends a shell, with the traps that were set after the first pending ones.
func (c *call) runTraps(pending int, states []state) {
	traps := slices.Clone(c.traps[pending:])
	c.traps = c.traps[:pending]
	for _, trap := range traps {
		last := states[len(states)-1]
		for _, s := range states {
			if s.vars.len() > last.vars.len() {
				last = s
			}
		}
		last.jump = noJump
		c.resume(states)
		c.shell(trap, last)
		for _, s := range states {
			if elsewhere := last; s.dir != last.dir && known(s.dir) {
				elsewhere.dir = s.dir
				c.resume(states)
				c.shell(trap, elsewhere)
			}
		}
	}
}

// hidden records the running of code that cannot be seen, and reports whether all of it is so.
func (c *call) hidden(code value) bool {
	switch {
	case code.known():
		return false
	case code.is(downloaded) && (code.blank() || !c.inFile):
		c.unseen("it runs code from the network that cannot be seen first", "Download the script to a file, read it, then run that file.")
	case code.is(decoded) && code.blank() && !c.inFile:
		c.unseen("it runs code that is decoded or generated as it runs", "Write the code to a file, read it, then run that file.")
	case code.blank():
		c.unfamiliar("")
	}
	return code.blank()
}

// salvage looks for harm in text that does not parse, since the user's shell may
// accept what this parser does not. It tries each line, then each piece of a line.
func (c *call) salvage(text string) {
	c.via = "shell"
	c.unfamiliar("")
	if c.inFile {
		text = text[:min(len(text), 1<<14)]
	}
	start := len(c.effects)
	for line := range strings.Lines(text) {
		if len(line) > maxBroken {
			c.tooMuch()
			continue
		}
		if file, err := parseBash(line); err == nil {
			c.list(c.frame, file.Stmts, c.state)
			continue
		}
		for piece := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(";&|()`\n", r) }) {
			words := strings.Fields(strings.Map(func(r rune) rune {
				if strings.ContainsRune(`"'\<{}`, r) {
					return -1
				}
				return r
			}, piece))
			for len(words) > 0 && syntax.IsKeyword(words[0]) {
				words = words[1:]
			}
			if file, err := parseBash(strings.Join(words, " ")); err == nil {
				c.list(c.frame, file.Stmts, c.state)
			}
		}
	}
	if !c.inFile && slices.ContainsFunc(c.effects[start:], func(e event.Effect) bool { return e.Class == event.Delete || e.Consequential() }) {
		c.unseen("it is not valid shell syntax, and part of it may do harm", "Correct the syntax and try again.")
	}
}

// subshell runs code in a new shell. The first of args is its $0.
func (c *call) subshell(code value, args []value) {
	child := c.fork()
	child.loops, child.returnable, child.tested = 0, false, false
	s := c.bind(binding{name: childShell})
	s.printed, s.errexit = nil, false
	if len(args) > 0 {
		s, args = s.set("0", args[0]).set("BASH_SOURCE", args[0]), args[1:]
	}
	c.relay(child.shell(code, s.set(positional, args...)))
}

// obeyInput runs a shell on standard input.
func (c *call) obeyInput(args []value) {
	if c.stdin == nil {
		return
	}
	child := c.fork()
	child.stdin, child.printed = nil, nil
	child.subshell(*c.stdin, append([]value{literal("sh")}, args...))
	out := child.output()
	if c.stdin.blank() {
		out.traits |= interactive
	}
	if c.captured {
		c.print(out)
	}
}

// A language is one in which the analyser can read code.
type language string

const (
	shellLanguage language = "sh"
	python        language = "python"
	javaScript    language = "node"
	ruby          language = "ruby"
	perl          language = "perl"
	php           language = "php"
	powerShell    language = "powershell"
)

// languageOf recognises the name of a language, an interpreter or a file extension.
func languageOf(name string) language {
	switch strings.TrimRight(name, "0123456789.") {
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "shell":
		return shellLanguage
	case "python", "py", "pypy", "ipython":
		return python
	case "node", "nodejs", "javascript", "typescript", "js", "mjs", "cjs", "ts", "bun", "deno", "tsx", "ts-node":
		return javaScript
	case "ruby", "rb":
		return ruby
	case "perl", "pl":
		return perl
	case "php":
		return php
	case "powershell", "pwsh", "ps":
		return powerShell
	}
	return ""
}

// interpret runs code in a new process. The first of args names the script.
func (c *call) interpret(lang language, code value, args []value) {
	switch {
	case lang == shellLanguage:
		c.subshell(code, args)
	case c.hidden(code):
		c.print(unknown(code.origin))
	case lang == "":
		c.unfamiliar(c.via)
		c.shellEscapes(code.text)
	case len(code.text) > maxText:
		c.tooMuch()
	case lang == powerShell:
		c.powerShell(code.text)
	default:
		done := c.now
		c.scan(lang, code, args)
		c.now = done // control flow is ignored, so none of it is sure to have happened
	}
}

// openScript records that a file is run, and returns its code if that should be followed.
func (c *call) openScript(operand value) (code value, name string, ok bool) {
	code, name = c.load(operand), c.absolute(operand.text)
	if strings.HasPrefix(name, "/dev/") || operand.text == "-" {
		return code, name, true
	}
	c.emit(event.Effect{Class: event.Execute, Kind: event.Program, Resource: name, Content: code.content()})
	c.inFile = !code.blank()
	code.files = nil
	return code, name, !code.blank() || code.traits != 0
}

// script runs a file with an interpreter.
func (c *call) script(operand value, lang language, args []value) {
	code, name, ok := c.openScript(operand)
	switch {
	case !ok:
		c.print(literal(unknownText))
	case c.enter(name + " " + code.text): // a script may rewrite itself
		c.interpret(lang, code, append([]value{operand}, args...))
		c.exit()
	case c.concurrent && len(args) == 0:
		c.exhaust("processes", "it is a script that starts copies of itself without end")
	}
}
