package guardrail

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/store"
)

// An Approval is a question that waits for a person.
type Approval struct {
	ID string `json:"id"`
	// Action is what the agent proposed, with its secrets masked.
	Action  event.Event    `json:"action"`
	Reasons []event.Reason `json:"reasons"`
	Expires time.Time      `json:"expires"`
	// Digest identifies the exact action that approving lets through.
	Digest string `json:"digest"`
}

// ErrNoApproval is returned for an approval that does not exist, has expired or was settled.
var ErrNoApproval = errors.New("no such approval is waiting")

// Approvals returns the questions that wait, oldest first.
func (g *Guard) Approvals(ctx context.Context) ([]Approval, error) {
	return store.Approvals[Approval](ctx, g.store, g.now())
}

// Approve lets the agent's retry of that exact action through, once.
// Only a person's say-so may lead to this call.
func (g *Guard) Approve(ctx context.Context, id string) (Approval, error) {
	return g.answer(ctx, id, "approval", func(s *session, a *Approval) bool {
		return s.Gate.Approve(a.Digest, s.now, s.now.Add(g.policy.Lifetime.Approval))
	})
}

// Reject turns a question down, and frees the budget that it held.
func (g *Guard) Reject(ctx context.Context, id string) (Approval, error) {
	return g.answer(ctx, id, "rejection", func(s *session, a *Approval) bool {
		s.Gate.Release(a.Digest)
		return true
	})
}

func (g *Guard) answer(ctx context.Context, id, kind string, apply func(*session, *Approval) bool) (a Approval, err error) {
	gone := fmt.Errorf("%w: %q", ErrNoApproval, id)
	view := g.store.View(ctx, "")
	if !view.Approval(id, g.now(), &a) {
		return a, errors.Join(view.Err(), gone)
	}
	return a, g.update(ctx, &event.Event{Session: a.Action.Session}, func(s *session) error {
		if !s.Approval(id, s.now, &a) || !apply(s, &a) {
			return gone
		}
		s.DeleteApproval(id)
		return s.record(evidence{Kind: kind, ID: a.Action.ID, Digest: a.Digest, Approval: id})
	})
}

// askPerson holds an action and files the question. It returns the approval's ID.
func (s *session) askPerson(p *prepared, proposal *gate.Proposal, reasons []event.Reason) string {
	expires := s.now.Add(s.guard.policy.Lifetime.Approval)
	id := s.guard.gate.Hold(&s.Gate, proposal, newID(), s.now, expires)
	s.SetApproval(id, expires, Approval{ID: id, Action: s.masked(p.Action), Reasons: reasons, Expires: expires, Digest: p.Digest})
	return id
}
