package shell

import (
	"slices"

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
		if _, simple := stmt.Cmd.(*syntax.CallExpr); simple && !stmt.Negated && !f.tested {
			for i, s := range next {
				if s.errexit && s.status == failed && isCd(stmt) {
					next[i].jump = exiting
				} else if s.errexit && s.jump == noJump {
					next[i].done = regardless(s.done.ifSucceeded)
				}
			}
		}
		states = a.merge(next)
	}
	return states
}

// isCd reports whether a statement is a plain cd, whose failure is followed as a state of its own.
func isCd(stmt *syntax.Stmt) bool {
	cmd, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && !stmt.Negated && len(cmd.Args) > 0 && among(cmd.Args[0].Lit(), "cd|pushd")
}

func (a *analyzer) stmt(f frame, stmt *syntax.Stmt, s state) []state {
	if s.jump != noJump {
		return []state{s}
	}
	s.done, s.status = regardless(a.sure(s)), either
	if !a.spend(1) {
		return []state{s}
	}
	f.tested = f.tested || stmt.Negated
	detached := stmt.Background || stmt.Coprocess || stmt.Disown
	if detached {
		f.concurrent = true
		if f.forever {
			a.at(f, s).exhaust("processes", "it starts processes without end")
		}
	}
	states := a.attempts(f, stmt, s)
	if detached {
		for i := range states {
			states[i].done = s.done // it may not have finished
		}
		return a.leave(s, states)
	}
	if stmt.Negated {
		for i := range states {
			states[i].status = states[i].status.not()
			states[i].done = progress{states[i].done.ifFailed, states[i].done.ifSucceeded, false}
		}
	}
	return states
}

// apart runs statements in a subshell, whose traps are its own.
func (a *analyzer) apart(f frame, stmts []*syntax.Stmt, s state) []state {
	pending := len(a.traps)
	s.done = a.now
	states := a.list(f, stmts, s)
	if len(a.traps) > pending {
		a.at(f, s).runTraps(pending, states)
	}
	a.resume(states)
	return states
}

// leave returns from a subshell, of which only the output and the changes to the disk remain.
func (a *analyzer) leave(outer state, inner []state) []state {
	for i, s := range inner {
		inner[i] = outer
		inner[i].printed, inner[i].done, inner[i].status = s.printed, s.done, either
		if s.status != either {
			inner[i].done = regardless(a.sure(s))
		}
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
		return a.andOr(f, cmd, s)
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
		a.stmt(f, cmd.Stmt, s)
	default:
		c := a.at(f, s)
		c.arithmetic(cmd)
		s = c.state
	}
	return []state{s}
}

func (a *analyzer) andOr(f frame, cmd *syntax.BinaryCmd, s state) []state {
	left := f
	left.tested = true
	states := a.stmt(left, cmd.X, s)
	goesOn := cmd.Op == syntax.AndStmt && !slices.ContainsFunc(states, func(s state) bool { return !s.done.clear })
	yes, no := split(states)
	if cmd.Op == syntax.OrStmt {
		yes, no = no, yes
	}
	skipping := len(no)
	for _, s := range yes {
		no = append(no, a.stmt(f, cmd.Y, s)...)
	}
	if goesOn && len(no) > skipping {
		// What follows a command with nothing in its way is as sure as after a semicolon.
		a.resume(no[skipping:])
		for i := range skipping {
			no[i].done = a.now
		}
	}
	return a.merge(no)
}

// split sorts states by the outcome of a condition.
func split(states []state) (yes, no []state) {
	for _, s := range states {
		was, done := s.status, s.done
		if s.status, s.done = succeeded, regardless(done.ifSucceeded); was != failed {
			yes = append(yes, s)
		}
		if s.status, s.done = failed, regardless(done.ifFailed); was != succeeded {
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
	f.tested = true
	return split(a.list(f, stmts, s))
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
