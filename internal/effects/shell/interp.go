package shell

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handrail/handrail/event"
)

func (a *analyzer) at(f frame, s state) *call { return &call{analyzer: a, frame: f, state: s} }

// list runs statements in turn, from each of the states.
func (a *analyzer) list(f frame, stmts []*syntax.Stmt, states ...state) []state {
	for _, stmt := range stmts {
		var next []state
		for _, s := range states {
			next = append(next, a.stmt(f, stmt, s)...)
		}
		if isCd(stmt) {
			for i, s := range next {
				if s.errexit && s.status == failed {
					next[i].jump = exiting
				}
			}
		}
		states = a.merge(next)
	}
	return states
}

// isCd reports whether a statement is a plain cd, the one command whose
// failure under "set -e" changes what later commands touch.
func isCd(stmt *syntax.Stmt) bool {
	cmd, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && !stmt.Negated && len(cmd.Args) > 0 && among(cmd.Args[0].Lit(), "cd|pushd")
}

func (a *analyzer) stmt(f frame, stmt *syntax.Stmt, s state) []state {
	if s.jump != noJump {
		return []state{s}
	}
	s.status = either
	if !a.spend(1) {
		return []state{s}
	}
	detached := stmt.Background || stmt.Coprocess || stmt.Disown
	if detached {
		f.concurrent = true
		if f.forever {
			a.at(f, s).exhaust("processes", "it starts processes without end")
		}
	}
	var states []state
	if len(stmt.Redirs) > 0 {
		states = a.redirected(f, stmt, s)
	} else {
		states = a.command(f, stmt.Cmd, s)
	}
	if detached {
		return a.leave(s, states)
	}
	if stmt.Negated {
		for i := range states {
			states[i].status = states[i].status.not()
		}
	}
	return states
}

// apart runs statements in a subshell, whose traps are its own.
func (a *analyzer) apart(f frame, stmts []*syntax.Stmt, s state) []state {
	pending := len(a.traps)
	states := a.list(f, stmts, s)
	if len(a.traps) > pending {
		a.at(f, s).runTraps(pending, states)
	}
	return states
}

// leave returns from a subshell, of which only the output remains.
func (a *analyzer) leave(outer state, inner []state) []state {
	for i, s := range inner {
		inner[i] = outer
		inner[i].printed, inner[i].status = s.printed, either
	}
	return a.merge(inner)
}

func (a *analyzer) command(f frame, cmd syntax.Command, s state) []state {
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return a.at(f, s).simple(cmd)
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
			return a.pipe(f, cmd, s)
		}
		yes, no := split(a.stmt(f, cmd.X, s))
		if cmd.Op == syntax.OrStmt {
			yes, no = no, yes
		}
		for _, s := range yes {
			no = append(no, a.stmt(f, cmd.Y, s)...)
		}
		return a.merge(no)
	case *syntax.Block:
		return a.list(f, cmd.Stmts, s)
	case *syntax.Subshell:
		f.loops = 0
		return a.leave(s, a.apart(f, cmd.Stmts, s))
	case *syntax.IfClause:
		return a.ifClause(f, cmd, s)
	case *syntax.CaseClause:
		return a.caseClause(f, cmd, s)
	case *syntax.ForClause:
		return a.forClause(f, cmd, s)
	case *syntax.WhileClause:
		return a.whileClause(f, cmd, s)
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			s = s.bind(binding{name: functionPrefix + cmd.Name.Value, body: cmd.Body})
		}
	case *syntax.DeclClause:
		return []state{a.at(f, s).declare(cmd)}
	case *syntax.TestClause:
		return a.at(f, s).testClause(cmd.X)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return a.stmt(f, cmd.Stmt, s)
		}
	case *syntax.CoprocClause:
		return a.leave(s, a.stmt(f, cmd.Stmt, s))
	default:
		c := a.at(f, s)
		c.arithmetic(cmd)
		s = c.state
	}
	return []state{s}
}

// split sorts states by the outcome of a condition.
func split(states []state) (yes, no []state) {
	for _, s := range states {
		was := s.status
		if s.status = succeeded; was != failed {
			yes = append(yes, s)
		}
		if s.status = failed; was != succeeded {
			no = append(no, s)
		}
	}
	return yes, no
}

func (a *analyzer) pipe(f frame, cmd *syntax.BinaryCmd, s state) []state {
	f.concurrent = true
	left, silent := f, s
	left.captured, silent.printed = true, nil
	var states []state
	start := len(a.effects)
	results := a.leave(silent, a.stmt(left, cmd.X, silent))
	if !f.captured && onlyRuns(cmd.X, "cat|grep|sort", s) && onlyRuns(cmd.Y, "cut|sed|awk|grep|wc", s) {
		// The last filter shows whether any of the content reaches the agent, and then reads it again.
		a.dropSince(start, func(e event.Effect) bool {
			return e.Class == event.Read && e.Kind == event.Path && e.Reach == event.One && e.Machine == ""
		})
	}
	for _, result := range results {
		out := result.output()
		f.stdin = &out
		states = append(states, a.stmt(f, cmd.Y, s)...)
	}
	if s.mayBeOn("lastpipe") {
		return a.merge(append(a.leave(s, slices.Clone(states)), states...))
	}
	return a.leave(s, states)
}

// onlyRuns reports whether a statement is a pipeline of those programs, with no redirection or substitution.
func onlyRuns(stmt *syntax.Stmt, programs string, s state) bool {
	plain, stages := true, 0
	syntax.Walk(stmt, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			plain = plain && len(node.Args) > 0 && among(node.Args[0].Lit(), programs) && !s.redefines(node.Args[0].Lit())
		case *syntax.BinaryCmd:
			stages++
			plain = plain && node.Op == syntax.Pipe && stages < 8
		case *syntax.Redirect, *syntax.CmdSubst, *syntax.ProcSubst:
			plain = false
		}
		return plain
	})
	return plain
}

func (a *analyzer) condition(f frame, stmts []*syntax.Stmt, s state) (yes, no []state) {
	errexit := s.errexit
	s.errexit = false
	states := a.list(f, stmts, s)
	for i := range states {
		states[i].errexit = errexit
	}
	return split(states)
}

func (a *analyzer) ifClause(f frame, cmd *syntax.IfClause, s state) []state {
	if len(cmd.Cond) == 0 {
		return a.list(f, cmd.Then, s)
	}
	yes, no := a.condition(f, cmd.Cond, s)
	states := a.list(f, cmd.Then, yes...)
	for _, s := range no {
		if s.status = succeeded; cmd.Else == nil {
			states = append(states, s)
		} else {
			states = append(states, a.ifClause(f, cmd.Else, s)...)
		}
	}
	return a.merge(states)
}

func (a *analyzer) caseClause(f frame, cmd *syntax.CaseClause, s state) []state {
	c := a.at(f, s)
	subject := c.word(cmd.Word)
	var done, falling []state
	for _, item := range cmd.Items {
		match := failed
		for _, pattern := range item.Patterns {
			if m := matches(c.pattern(pattern), subject.text); m != failed && match != succeeded {
				match = m
			}
		}
		if !f.inFile {
			match = either
		}
		if match != failed {
			falling = append(falling, s)
		}
		falling = a.list(f, item.Stmts, falling...)
		if item.Op == syntax.Break {
			done, falling = a.merge(append(done, falling...)), nil
			if match == succeeded {
				return a.merge(done)
			}
		}
	}
	return a.merge(append(append(done, falling...), s))
}

func (a *analyzer) forClause(f frame, cmd *syntax.ForClause, s state) []state {
	c := a.at(f, s)
	loop, ok := cmd.Loop.(*syntax.WordIter)
	if !ok {
		c.arithmetic(cmd.Loop)
		counted := cmd.Loop.(*syntax.CStyleLoop)
		f.forever = counted.Cond == nil && !pauses(cmd.Do)
		f.repeat(roundsOf(counted), cmd.Do)
		return endLoop(a.someRounds(f, cmd.Do, []state{c.state}))
	}
	items := c.variable(positional)
	if loop.InPos.IsValid() {
		items = c.fields(loop.Items...)
	}
	states := []state{c.state}
	if slices.ContainsFunc(items, func(v value) bool { return !v.known() }) {
		states = append(states, c.state)
		states[1].jump = breaking // there may be no round at all
	}
	for _, item := range items {
		f.repeat(item.traits, cmd.Do)
		if item.text == unknownText {
			item.text += someName // splitting yields no empty words
		}
		for i, s := range states {
			if s.jump == noJump {
				states[i] = s.set(loop.Name.Value, item)
			}
		}
		if item.known() {
			states = a.round(f, cmd.Do, states)
		} else {
			states = a.someRounds(f, cmd.Do, states)
		}
	}
	return endLoop(states)
}

// someRounds follows a loop of unknown length: once, and again for the effects of any variables that the first round has changed.
func (a *analyzer) someRounds(f frame, body []*syntax.Stmt, before []state) []state {
	after := a.round(f, body, slices.Clone(before))
	changed := slices.ContainsFunc(after, func(s state) bool {
		return !slices.ContainsFunc(before, func(t state) bool { return s.vars == t.vars })
	})
	if changed && !a.hurried() && f.loops < 2 {
		a.round(f, body, slices.Clone(after))
	}
	return after
}

// whileClause follows a loop for as long as it takes known lines or arguments, and
// otherwise twice, which shows what one round does to the next.
func (a *analyzer) whileClause(f frame, cmd *syntax.WhileClause, s state) []state {
	if len(cmd.Cond) == 1 && !cmd.Until {
		if test, ok := cmd.Cond[0].Cmd.(*syntax.CallExpr); ok && len(test.Args) == 1 && among(test.Args[0].Lit(), "true|:") {
			f.forever = !pauses(cmd.Do)
		}
	}
	var done []state
	states := []state{s}
	for guesses := 0; guesses < 2 && len(states) > 0 && a.spend(1); {
		unread := f.unread(states)
		var entering []state
		for _, s := range states {
			if s.jump != noJump {
				done = append(done, s)
				continue
			}
			yes, no := a.condition(f, cmd.Cond, s)
			if cmd.Until {
				yes, no = no, yes
			}
			entering, done = append(entering, yes...), append(done, no...)
		}
		states = a.round(f, cmd.Do, entering)
		if f.unread(states) >= unread {
			guesses++
		}
		if a.hurried() && f.unread(states) >= unread {
			break
		}
	}
	for _, last := range states {
		done = append(done, a.blur(last, s)) // later rounds may change it further
	}
	return a.merge(endLoop(append(done, s)))
}

// unread measures the input and the arguments that a loop has yet to take.
func (f frame) unread(states []state) (n int) {
	if f.stdin != nil {
		n = len(f.stdin.text)
	}
	if len(states) > 0 {
		if args, _ := states[0].find(positional); args != nil {
			n += len(args.values)
		}
	}
	return n
}

func (a *analyzer) round(f frame, body []*syntax.Stmt, states []state) []state {
	f.loops++
	states = a.list(f, body, states...)
	for i := range states {
		if states[i].jump == continuing && states[i].outer == 0 {
			states[i].jump = noJump
		}
	}
	return states
}

func endLoop(states []state) []state {
	for i := range states {
		if states[i].status = either; states[i].outer > 0 {
			states[i].outer--
		} else if states[i].jump == breaking {
			states[i].jump = noJump
		}
	}
	return states
}

// pauses reports whether a loop's body can wait or leave.
func pauses(body []*syntax.Stmt) bool {
	for _, stmt := range body {
		for node := range syntax.Preorder(stmt) {
			if cmd, ok := node.(*syntax.CallExpr); ok && len(cmd.Args) > 0 && !stmt.Background &&
				among(cmd.Args[0].Lit(), "sleep|wait|break|exit|return|read|inotifywait") {
				return true
			}
		}
	}
	return false
}

// simple runs a simple command: assignments, then an alias, function or program.
func (c *call) simple(cmd *syntax.CallExpr) []state {
	argv := c.fields(cmd.Args...)
	before := c.state
	for _, assign := range cmd.Assigns {
		c.assign(assign, binding{exported: len(argv) > 0})
	}
	if len(argv) == 0 {
		return []state{c.state}
	}
	during := c.vars
	name := argv[0].text
	if alias, _ := c.find(aliasPrefix + name); alias != nil && c.enter(alias.name) {
		// Aliases are off in scripts, so the command may also run as it stands.
		c.shell(concat(join(alias.values, ""), literal(" "), quote(argv[1:])), c.state)
		c.exit()
	}
	var states []state
	if function, _ := c.find(functionPrefix + name); function != nil && function.body != nil {
		states = c.function(function, argv[1:])
	} else {
		states = c.run(argv)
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
