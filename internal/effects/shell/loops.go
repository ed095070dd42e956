package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

func (a *analyzer) forClause(f frame, cmd *syntax.ForClause, s state) []state {
	c := a.at(f, s)
	loop, ok := cmd.Loop.(*syntax.WordIter)
	if !ok {
		c.arithmetic(cmd.Loop)
		counted := cmd.Loop.(*syntax.CStyleLoop)
		f.forever = counted.Cond == nil && !pauses(cmd.Do)
		f.repeat(roundsOf(counted), cmd.Do)
		return a.endLoop(skippable(a.someRounds(f, cmd.Do, []state{c.state}), s))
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
	if slices.ContainsFunc(loop.Items, mayVanish) {
		states = skippable(states, s)
	}
	return a.endLoop(states)
}

// mayVanish reports whether a word is only a substitution or a variable, which may hold fewer items than it is taken to.
func mayVanish(word *syntax.Word) bool {
	switch word.Parts[0].(type) {
	case *syntax.CmdSubst, *syntax.ParamExp:
		return len(word.Parts) == 1
	}
	return false
}

// skippable puts in doubt what a loop has done to the disk, since any round may not have run.
func skippable(states []state, before state) []state {
	for i := range states {
		states[i].done = before.done
	}
	return states
}

// someRounds follows a loop of unknown length: once, and again for the effects of any variables that the first round has changed.
func (a *analyzer) someRounds(f frame, body []*syntax.Stmt, before []state) []state {
	after := a.round(f, body, slices.Clone(before))
	changed := slices.ContainsFunc(after, func(s state) bool {
		return !slices.ContainsFunc(before, func(t state) bool { return s.vars == t.vars })
	})
	switch {
	case !changed || a.hurried():
	case f.loops < 2:
		a.round(f, body, slices.Clone(after))
	default:
		a.at(f, after[0]).unfamiliar("") // second rounds would multiply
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
	return a.merge(a.endLoop(append(done, s)))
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

func (a *analyzer) endLoop(states []state) []state {
	for i := range states {
		states[i].done = regardless(a.sure(states[i]))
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
