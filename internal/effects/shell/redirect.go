package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handrail/handrail/event"
)

// A sink is a place to which a statement's output is redirected.
type sink struct {
	target  value
	appends bool
	stdout  bool
}

// redirected runs a statement that has redirections.
func (a *analyzer) redirected(f frame, stmt *syntax.Stmt, s state) []state {
	c := a.at(f, s)
	c.via = ">"
	if stmt.Cmd != nil {
		c.via = "redirection"
	}
	if cmd, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(cmd.Args) > 0 && cmd.Args[0].Lit() != "" {
		c.via = path.Base(cmd.Args[0].Lit())
	}
	stdin := f.stdin
	var sinks []sink
	diverted := false
	for _, r := range stmt.Redirs {
		for _, to := range c.redirect(r) {
			sinks = append(sinks, to)
			diverted = diverted || to.stdout
		}
	}
	f, s = c.frame, c.state
	if _, simple := stmt.Cmd.(*syntax.CallExpr); !simple {
		for _, to := range sinks {
			if name := c.absolute(to.target.text); known(name) {
				c.disk.mention(c.key(c.follow(name))) // it is there before the commands inside start
			}
		}
	}
	before, start := c.now, len(c.disk.changes)
	if diverted {
		f.captured, s.printed = true, nil
	}
	states := a.command(f, stmt.Cmd, s)
	var out value
	if diverted {
		out = outputOf(states)
		if stmt.Cmd == nil && c.stdin != nil {
			out = *c.stdin
		}
		for i := range states {
			states[i].printed = c.printed
		}
	}
	if c.stdin != stdin || slices.ContainsFunc(sinks, func(to sink) bool { return to.target.text != "/dev/null" }) {
		for i := range states {
			if states[i].status == succeeded {
				states[i].status = either // the file may fail to open
			}
		}
	}
	c.now = before
	ran := len(c.disk.changes) > start
	for _, to := range sinks {
		if name := c.absolute(to.target.text); name != "/dev/null" && (ran || len(sinks) > 1) {
			c.mayFail = c.mayFail || c.obstructed(c.target(name), file{})
		}
	}
	c.mayFail = c.mayFail || len(sinks) > 0 && c.mayBeOn("noclobber")
	start = len(c.disk.changes)
	for _, to := range sinks {
		data := literal(unknownText)
		if to.stdout {
			data = out
		}
		if address, ok := socketAddress(to.target.text); ok {
			c.transmit(literal(address), data)
		} else {
			c.write(to.target, data, !to.appends && !f.forever)
		}
	}
	c.addWrites(states, before, c.disk.changes[start:])
	return states
}

// addWrites tells the states after a statement of the changes that its redirections have made.
// If one of those fails, the statement does nothing at all.
func (c *call) addWrites(states []state, before progress, changes []*version) {
	raised := func(f *floor) *floor {
		if f == before.ifSucceeded {
			return c.now.ifSucceeded
		}
		for _, v := range changes {
			if c.now.ifSucceeded.of(v.id) == v {
				f = f.raise(v)
			}
		}
		return f
	}
	for i, s := range states {
		if states[i].done = (progress{raised(s.done.ifSucceeded), before.ifFailed, false}); !c.mayFail {
			states[i].done.ifFailed, states[i].done.clear = raised(s.done.ifFailed), s.done.clear
		}
	}
}

// redirect applies an input redirection, or returns where an output one leads.
func (c *call) redirect(r *syntax.Redirect) []sink {
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		c.stdin = new(c.document(r))
		return nil
	case syntax.WordHdoc:
		c.stdin = new(concat(c.word(r.Word), literal("\n")))
		return nil
	}
	var sinks []sink
	stdout := r.N == nil || r.N.Value == "1"
	for _, target := range c.fields(r.Word) {
		_, err := strconv.Atoi(strings.TrimSuffix(target.text, "-"))
		duplicates := (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && (err == nil || target.text == "-")
		if duplicates {
			if c.socket == "" || among(target.text, "1|2|-") {
				continue
			}
			target = literal("/dev/tcp/" + strings.Replace(c.socket, ":", "/", 1))
		}
		address, remote := socketAddress(target.text)
		if remote {
			c.socket = address
			if c.stdin == nil {
				c.stdin = new(unknown(origin{traits: downloaded}))
			}
		}
		switch r.Op {
		case syntax.RdrIn, syntax.DplIn, syntax.RdrInOut:
			if remote {
				c.transmit(literal(address), value{})
				continue
			}
			c.stdin = new(c.load(target))
			c.mayFail = c.mayFail || c.missing(target)
			if r.N != nil && r.N.Value != "0" {
				// Opened again by this name, the file can be written.
				c.disk.invent(c.key("/dev/fd/"+r.N.Value), file{link: c.absolute(target.text)})
			}
			if r.Op == syntax.RdrInOut {
				sinks = append(sinks, sink{target: target, appends: true})
			}
		default:
			if among(target.text, "/dev/stdout|/dev/stderr|/dev/tty|/dev/fd/1|/dev/fd/2") {
				continue
			}
			sinks = append(sinks, sink{target, strings.Contains(r.Op.String(), ">>"), stdout})
		}
	}
	return sinks
}

func socketAddress(file string) (string, bool) {
	if !strings.HasPrefix(file, "/dev/tcp/") && !strings.HasPrefix(file, "/dev/udp/") {
		return "", false
	}
	return strings.Replace(file[len("/dev/tcp/"):], "/", ":", 1), true
}

// document returns the text of a here-document.
func (c *call) document(r *syntax.Redirect) value {
	if r.Hdoc == nil {
		return value{}
	}
	var doc value
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		doc = literal(r.Hdoc.Lit())
	} else {
		e := expansion{call: c, whole: true}
		e.parts(r.Hdoc.Parts, inDocument)
		doc = e.single()
	}
	if r.Op == syntax.DashHdoc {
		var text strings.Builder
		for line := range strings.Lines(doc.text) {
			text.WriteString(strings.TrimLeft(line, "\t"))
		}
		doc.text = text.String()
	}
	return doc
}

// print writes to standard output. What is not captured reaches the agent.
func (c *call) print(v value) {
	if c.captured {
		c.printed = &chunk{v, c.printed}
		return
	}
	for _, file := range v.files {
		if !c.disk.wasRead[file] {
			c.touch(event.Effect{Class: event.Read}, literal(file))
		}
	}
	for _, s := range v.secrets {
		c.reveal(s)
	}
}

func (c *call) reveal(s secret) {
	c.emit(event.Effect{
		Class: event.Read, Kind: s.kind, Resource: s.name, Data: event.Secret, Undo: event.Irreversible,
		Detail:  "it would show a credential",
		Instead: "Pass it straight to the program that needs it, or test that it is set without printing it.",
	})
}

// input returns what a command reads from standard input.
func (c *call) input() value {
	if c.stdin == nil {
		return value{}
	}
	return *c.stdin
}
