package memory

import (
	"context"
	"slices"

	"github.com/handrail/handrail/criteria"
)

// expireAfter is how many approvals in a row end a learned check. They must
// come from more than one session, since a host may be set to say yes to everything.
const expireAfter = 3

// A Cause names a learned check that stopped a step. It holds nothing of the step.
type Cause struct {
	Scope string         `json:"scope"`
	Key   Key            `json:"key"`
	Check criteria.Check `json:"check"`
}

// Feedback records what a person made of a check's objection. A rejection
// of the action puts the check in force; approvals wear it out.
func (m *Memory) Feedback(ctx context.Context, session string, cause Cause, approved bool) error {
	return m.learn(ctx, newEntry(cause.Scope, cause.Key), func(e *Entry) bool {
		switch {
		case e.Status == Pinned || slices.Contains(e.Expired, cause.Check.String()):
			return false
		case approved:
			return e.overrule(cause.Check, Mark(session))
		}
		return e.uphold(cause.Check, Mark(session))
	})
}

func (e *Entry) uphold(check criteria.Check, session string) (changed bool) {
	name := check.String()
	changed = len(e.Approvals[name]) > 0
	delete(e.Approvals, name)
	if e.Checks = e.with([]criteria.Check{check}); !check.In(e.Checks) || slices.Contains(e.Upheld, name) {
		return changed
	}
	e.Upheld = append(e.Upheld, name)
	e.revise(ByRejection, session, nil)
	return true
}

func (e *Entry) overrule(check criteria.Check, session string) (changed bool) {
	name := check.String()
	if e.Approvals[name] == nil && len(e.Approvals) >= maxExpired {
		return false
	}
	sessions := slices.Concat(e.Approvals[name], []string{session})
	if len(sessions) >= expireAfter && slices.Min(sessions) != slices.Max(sessions) {
		e.expire(name)
		e.revise(ByApprovals, session, nil)
		return true
	}
	if e.Approvals == nil {
		e.Approvals = map[string][]string{}
	}
	e.Approvals[name] = sessions[:min(len(sessions), expireAfter)]
	return true
}
