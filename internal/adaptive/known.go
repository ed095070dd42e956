package adaptive

import (
	"context"
	"slices"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/executor"
	"github.com/handrail/handrail/memory"
)

// applyInForce holds each part of a step, except those of one kind, to the checks in
// force for it alone, so that a command cannot shed them by joining itself to another.
func (t *turn) applyInForce(ctx context.Context, parts []*event.Step, except memory.Key) error {
	for _, part := range parts {
		key, derived := memory.Derive(part)
		if !derived || key == except {
			continue
		}
		match, err := t.memory.Lookup(ctx, key)
		if err != nil {
			return err
		}
		if match.Exact() {
			t.apply(ctx, part, match.Entry, match.Entry.Checks)
		}
	}
	return nil
}

// apply runs an entry's bound checks, and notes the others that are worth a call. On ordinary
// work, whose effects are known to be harmless, those are only the ones that a person vouched for.
func (t *turn) apply(ctx context.Context, step *event.Step, entry *memory.Entry, checks []criteria.Check) {
	t.answer(entry, t.executor.Probe(ctx, step, checks))
	for _, check := range checks {
		vouched := entry.Status == memory.Pinned || slices.Contains(entry.Upheld, check.String())
		if !check.Bound() && (vouched || !executor.Ordinary(step)) {
			t.standing = append(t.standing, Cause{Scope: entry.Scope, Key: entry.Key, Check: check})
			t.insisted = t.insisted || vouched
		}
	}
}

func (t *turn) standingChecks() (checks []criteria.Check) {
	for _, s := range t.standing {
		if !s.Check.In(checks) {
			checks = append(checks, s.Check)
		}
	}
	return checks
}
