package trace

import (
	"slices"

	"github.com/handrail/handrail/event"
)

// numbered returns a copy of steps that has rounds. If none gives one, a round ends when an agent that has sent a message
// in it goes on after another has spoken, or, in a relay, when one that was written to goes on.
// If there are no messages either, it ends when a call returns or work is handed on.
func numbered(steps []step) []step {
	steps = slices.Clone(steps)
	if slices.ContainsFunc(steps, func(s step) bool { return s.Round != 0 }) {
		return steps
	}
	dialogue, relay := slices.ContainsFunc(steps, func(s step) bool { return s.kind == event.Message }), isRelay(steps)
	round, last, involved := 0, "", map[string]bool{}
	for i := range steps {
		s := &steps[i]
		if dialogue && involved[s.Agent] && s.Agent != last || !dialogue && i > 0 && (s.observed() && !steps[i-1].observed() || len(steps[i-1].to) > 0) {
			round, involved = round+1, map[string]bool{}
		}
		if s.Round = round; len(s.to) > 0 || s.kind == event.Message {
			involved[s.Agent], last = true, s.Agent
		}
		if relay {
			for _, reader := range s.to {
				involved[reader] = true
			}
		}
	}
	return steps
}

// isRelay tells agents that pass work on, as in a pipeline, from those that all speak at once, as in a debate.
// In a relay, nearly all speakers take over from the one before: it wrote to them alone, or they do not write back.
func isRelay(steps []step) bool {
	var before *step
	speakers, changes, handovers := map[string]bool{}, 0, 0
	for i := range steps {
		s := &steps[i]
		if s.kind != event.Message {
			continue
		}
		if before != nil && before.Agent != s.Agent {
			if changes++; slices.Contains(before.to, s.Agent) && (len(before.to) == 1 || !slices.Contains(s.to, before.Agent)) {
				handovers++
			}
		}
		before, speakers[s.Agent] = s, true
	}
	return len(speakers) > 2 && 4*handovers >= 3*changes
}
