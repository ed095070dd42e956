package guardrail

import "github.com/handrail/handrail/memory"

// Memory returns the checks that the guard has learned, for a person to inspect and correct.
func (g *Guard) Memory() *memory.Memory {
	l, _ := g.current()
	return l.checks.Memory()
}
