package shell

import "slices"

// outputOf is what is known of the output, whichever state holds.
func outputOf(states []state) value {
	out := states[0].output()
	for _, s := range states[1:] {
		out = oneOf(out, s.output())
	}
	return out
}

func oneOf(a, b value) value {
	o := a.plus(b.origin)
	if a.text == b.text {
		return value{a.text, o}
	}
	if a.known() || b.known() {
		o.traits |= decoded // the text was in sight and is now lost
	}
	return unknown(o)
}

// merge removes repeats from states, and blurs those past the limit into one.
func (a *analyzer) merge(states []state) []state {
	if len(states) < 2 {
		return states
	}
	limit := maxWorlds
	if a.hurried() {
		limit = 1
	}
	var merged []state
	for _, s := range states {
		i := slices.IndexFunc(merged, func(t state) bool { t.status, t.done = s.status, s.done; return s == t })
		if i < 0 && len(merged) >= limit {
			i = slices.IndexFunc(merged, func(t state) bool { return s.jump == t.jump })
		}
		if i < 0 {
			merged = append(merged, s)
			continue
		}
		if s.jump == exiting && a.hurried() {
			// Only a trap will look at these variables, and it takes the latest.
			s.vars = latest(s.vars, merged[i].vars)
			merged[i].vars = s.vars
		}
		merged[i] = a.blur(merged[i], s)
	}
	return merged
}

// blur returns a state in which whatever differs between s and t is unknown.
func (a *analyzer) blur(s, t state) state {
	result := s
	result.done = a.common(s, t)
	if s.status != t.status {
		result.status = either
	}
	if s.dir != t.dir {
		result.dir = unknownText
	}
	if s.printed != t.printed {
		result.printed = &chunk{value: oneOf(s.output(), t.output())}
	}
	result.errexit, result.outer = s.errexit && t.errexit, min(s.outer, t.outer)
	done := map[string]bool{}
	for x, y, passed := s.vars, t.vars, 1; x != y; passed++ {
		if passed%32 == 0 {
			a.spend(1)
		}
		if x.len() < y.len() {
			x, y = y, x
		}
		if name := x.name; !done[name] {
			done[name] = true
			result = blurName(result, t, name)
		}
		x = x.next
	}
	return result
}

func blurName(s, t state, name string) state {
	mine, _ := s.find(name)
	theirs, _ := t.find(name)
	switch {
	case theirs != nil && theirs.body != nil && mine == nil:
		return s.bind(*theirs)
	case mine != nil && mine.body != nil:
		return s
	case mine == nil || theirs == nil:
		return s.set(name, literal(unknownText))
	}
	a, b := join(mine.values, " "), join(theirs.values, " ")
	if a.text == b.text {
		return s
	}
	return s.set(name, unknown(a.plus(b.origin)))
}
