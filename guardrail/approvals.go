package guardrail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/adaptive"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/secrets"
	"github.com/handrail/handrail/internal/store"
)

// An Approval is a question for a person.
type Approval struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	// Action is what the agent proposed, with its secrets masked.
	Action  event.Event    `json:"action"`
	Effects []event.Effect `json:"effects"`
	Reasons []event.Reason `json:"reasons"`
	Expires time.Time      `json:"expires"`
}

// A question is an approval with what settling it needs.
type question struct {
	Approval
	Digest  string           `json:"digest"`
	Rule    Rule             `json:"rule"`
	Charges []charge         `json:"charges,omitempty"`
	Causes  []adaptive.Cause `json:"causes,omitempty"`
}

// ErrNoApproval is returned for an approval that does not exist, has expired or was settled.
var ErrNoApproval = errors.New("no such approval is waiting")

// Approvals returns the questions that wait, oldest first.
func (g *Guard) Approvals(ctx context.Context) ([]Approval, error) {
	all, err := store.Approvals[Approval](ctx, g.store, g.now())
	slices.SortStableFunc(all, func(a, b Approval) int { return a.Expires.Compare(b.Expires) }) // the store goes by whole seconds
	return slices.DeleteFunc(all, func(a Approval) bool { return a.Status != Waiting }), err
}

// Approval returns a question, which is kept for a while after it is answered.
func (g *Guard) Approval(ctx context.Context, id string) (Approval, error) {
	var a Approval
	if db := g.store.View(ctx, ""); !db.Approval(strings.ToLower(strings.TrimSpace(id)), g.now(), &a) {
		return Approval{}, cmp.Or(db.Err(), fmt.Errorf("%w: %q", ErrNoApproval, id))
	}
	return a, nil
}

// Approve lets the agent's retry of that exact action through, once.
// Only a person's say-so may lead to this call, or to [Guard.Grant].
func (g *Guard) Approve(ctx context.Context, id string) (Approval, error) {
	return g.answer(ctx, id, func(s *session, q *question) (audit.Record, error) {
		return audit.Record{Kind: audit.Approval, Waived: "approval"}, s.approve(q)
	})
}

func (s *session) approve(q *question) error {
	expires := s.now.Add(s.policy.Lifetime.Approval.Duration)
	if !s.Gate.Approve(q.Digest, s.now, expires) {
		return fmt.Errorf("%w: %q", ErrNoApproval, q.ID)
	}
	s.holdCharges(q.Digest, q.Charges, expires)
	s.teach(q.Causes, true)
	return nil
}

// Reject turns a question down, and frees the budget that it held.
func (g *Guard) Reject(ctx context.Context, id string) (Approval, error) {
	return g.answer(ctx, id, func(s *session, q *question) (audit.Record, error) {
		s.Gate.Release(q.Digest)
		s.holdCharges(q.Digest, q.Charges, s.now)
		s.teach(q.Causes, false)
		var c call
		if s.Fact(callFact, q.Action.ID, &c) && c.Stop != nil && c.Digest == q.Digest {
			c.Stop.Verdict = event.Deny // if it runs now, that is a violation
			s.SetFact(callFact, q.Action.ID, &c)
		}
		return audit.Record{Kind: audit.Rejection}, nil
	})
}

func (g *Guard) answer(ctx context.Context, id string, apply func(*session, *question) (audit.Record, error)) (Approval, error) {
	a, err := g.Approval(ctx, id)
	if err != nil {
		return a, err
	}
	err = g.update(ctx, &event.Event{Session: a.Action.Session}, func(s *session) error {
		var q question
		if !s.Approval(a.ID, s.now, &q) || q.Status != Waiting {
			return fmt.Errorf("%w: %q", ErrNoApproval, a.ID)
		}
		r, err := apply(s, &q)
		if err != nil {
			return err
		}
		if a.Status = Approved; r.Kind == audit.Rejection {
			a.Status = Rejected
		}
		s.closeApproval(a.ID, a.Status)
		r.ID, r.Digest, r.Approval = q.Action.ID, q.Digest, a.ID
		return s.record(r)
	})
	return a, err
}

// closeApproval ends a question, and keeps the answer for whoever awaits it.
func (s *session) closeApproval(id string, status Status) {
	var a Approval
	if s.Approval(id, s.now, &a) && a.Status == Waiting {
		a.Status = status
		s.SetApproval(id, s.now, s.now.Add(s.policy.Lifetime.Approval.Duration), a)
	}
}

// askPerson holds an action and files the question. It returns the approval's ID.
func (s *session) askPerson(p *prepared, proposal *gate.Proposal, reasons []event.Reason, charges []charge) string {
	expires := s.now.Add(s.policy.Lifetime.Approval.Duration)
	before := slices.Clone(s.Gate.Holds)
	id := s.gate.Hold(&s.Gate, proposal, newID(), s.now, expires)
	for _, h := range before {
		if s.Gate.HoldID(h.Digest) != h.ID {
			s.DeleteApproval(h.ID) // it made room for this one
		}
	}
	s.holdCharges(p.Digest, charges, expires)
	shown := p.Action
	shown.Args, shown.Text, shown.Envelope = secrets.Masker{Text: s.mask}.Fields(shown.Args), s.mask(shown.Text), ""
	s.SetApproval(id, s.now, expires, question{Approval{id, Waiting, shown, shownEffects(p.Effects, s.mask), reasons, expires}, p.Digest, s.ruleFor(p, reasons), charges, p.Objections.Causes})
	return id
}

// waiver says what lets an action through that would otherwise ask, or "".
func (s *session) waiver(p *prepared, reasons []event.Reason) string {
	if s.Gate.Redeem(p.Digest, s.now) {
		return "approval"
	}
	return string(s.granted(s.ruleFor(p, reasons)))
}

// selfApproval notices an approval's ID being handed to a program or to a local
// server. Whatever name the guard's binary goes by, that is an agent approving itself.
func (s *session) selfApproval(action *event.Event, found []event.Effect) []event.Effect {
	runs := slices.ContainsFunc(found, func(e event.Effect) bool {
		return e.Class == event.Execute || e.Class == event.Unknown || e.Kind == event.URL || e.Kind == event.Table
	})
	if len(s.Gate.Holds) == 0 || !runs && !strings.Contains(strings.ToLower(action.Tool), "approv") {
		return nil
	}
	var given strings.Builder
	for _, value := range effects.Values(map[string]any(action.Args)) {
		given.WriteString(value)
	}
	for i := range found {
		if found[i].Class == event.Execute {
			given.WriteString(found[i].Content)
		}
	}
	text := strings.ToLower(given.String())
	for _, h := range s.Gate.Holds {
		if strings.Contains(text, h.ID) {
			return []event.Effect{{Class: event.Write, Kind: event.Object, Resource: "the approval " + h.ID, Zone: event.Guard, Undo: event.Irreversible}}
		}
	}
	return nil
}
