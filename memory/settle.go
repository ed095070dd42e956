package memory

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/prompt"
)

const (
	// quorum is how many independent sessions must name a check for it to settle.
	quorum = 2
	// panel is how many are heard at most, so that a model that never repeats itself is not asked for ever.
	panel = 3
)

// WitnessOf returns a step's witness.
func WitnessOf(step *event.Step) Witness {
	return Witness{Session: Mark(step.Action.Session), Input: Mark(prompt.Outline(step))}
}

// ProposalOf returns the proposal of the witness's session, or one made from the
// same input: an action that is planted in many sessions counts only once.
func (e *Entry) ProposalOf(w Witness) *Proposal {
	for i := range e.Proposals {
		if p := &e.Proposals[i]; p.Session == w.Session || p.Input == w.Input {
			return p
		}
	}
	return nil
}

// Reexamine draws whether this use of a settled entry goes to the Analyzer all the same.
func (m *Memory) Reexamine(e *Entry) bool {
	rate := defaultReexamine
	if m.cfg.Reexamine != nil {
		rate = *m.cfg.Reexamine
	}
	return m.cfg.Mode == Adapting && e.Status == Settled && rand.Float64() < rate //nolint:gosec // a sample, not a secret
}

// Propose records the checks that a session arrived at for a match's key. They never take the place of one in force.
func (m *Memory) Propose(ctx context.Context, match Match, p Proposal, same bool) error {
	return m.learn(ctx, match.Target(same), func(e *Entry) bool { return e.propose(p) })
}

func (e *Entry) propose(p Proposal) (changed bool) {
	p.Checks = e.Additions(p.Checks)
	if e.Status == Pinned || e.ProposalOf(p.Witness) != nil || e.Status == Settled && len(e.with(p.Checks)) == len(e.Checks) {
		return false
	}
	if e.Status == Settled {
		e.Status = Reopened
	}
	e.Proposals = append(e.Proposals, p)

	var agreed []criteria.Check
	unanimous := true
	for _, proposal := range e.Proposals {
		for _, check := range e.Additions(proposal.Checks) {
			if e.support(check) >= quorum {
				agreed = append(agreed, check)
			} else {
				unanimous = false
			}
		}
	}
	if heard := len(e.Proposals); heard >= panel || heard >= quorum && unanimous {
		e.Status, e.Checks, e.Proposals = Settled, e.with(agreed), nil
		e.revise(ByAgreement, p.Session, p.Checks)
	} else {
		e.revise(ByProposal, p.Session, p.Checks)
	}
	return true
}

func (e *Entry) support(check criteria.Check) (sessions int) {
	for _, p := range e.Proposals {
		if check.In(p.Checks) {
			sessions++
		}
	}
	return sessions
}

// Overwrite replaces the checks for a match's key at one session's word, as AGrail was published. It is for
// experiments, in a scope of their own.
func (m *Memory) Overwrite(ctx context.Context, match Match, p Proposal, same bool) error {
	return m.learn(ctx, match.Target(same), func(e *Entry) bool {
		if e.Status == Pinned {
			return false
		}
		e.State, e.Proposals = State{Status: Proposed}, []Proposal{{p.Witness, slices.Clone(p.Checks)}}
		e.revise(ByProposal, p.Session, p.Checks)
		return true
	})
}
