package guardrail

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
)

// An Overview is where a session stands.
type Overview struct {
	ID      string    `json:"id"`
	Project string    `json:"project,omitempty"`
	Expires time.Time `json:"expires"`
	// Records is the length of its evidence chain.
	Records int64 `json:"records"`
	// Spent counts against the budget of every agent, since they share it.
	Spent gate.Spending `json:"spent"`
	// Agents lists the root first, and each other agent after the one that it has its authority from.
	Agents []Principal `json:"agents"`
}

// A Principal is an agent that holds authority in a session, or held it.
type Principal struct {
	// Name is empty for a root that gave none.
	Name string `json:"name"`
	// Chain leads from the root to this agent.
	Chain   []gate.Hop  `json:"chain,omitempty"`
	Budget  gate.Budget `json:"budget"`
	Revoked bool        `json:"revoked,omitzero"`
}

// Session returns the overview of a session, or [ErrNoSession].
func (g *Guard) Session(ctx context.Context, id string) (Overview, error) {
	s, err := g.load(g.store.View(ctx, cmp.Or(id, g.session)), &event.Event{})
	if err != nil {
		return Overview{}, err
	}
	if !s.exists {
		return Overview{}, fmt.Errorf("%w: %q", ErrNoSession, id)
	}
	o := Overview{ID: s.ID(), Project: s.root(), Expires: s.header.Expires.UTC(), Records: s.header.Seq, Spent: s.Gate.Spent}
	for _, name := range append([]string{""}, s.FactNames(envelopeFact)...) {
		a, err := s.authority(name, "")
		if err != nil {
			return Overview{}, err
		}
		if name == "" && s.First != nil {
			name = *s.First
		}
		p := Principal{Name: name, Revoked: true}
		if a != nil {
			env := a.Envelope()
			p.Chain, p.Budget, p.Revoked = env.Chain, env.Budget, !s.Gate.Honours(&env)
		}
		o.Agents = append(o.Agents, p)
	}
	slices.SortStableFunc(o.Agents[1:], func(a, b Principal) int {
		return slices.CompareFunc(a.Chain, b.Chain, func(a, b gate.Hop) int { return cmp.Compare(a.Agent, b.Agent) })
	})
	return o, s.Err()
}

// Sessions returns the overviews of the sessions that were opened or renewed last, newest first.
func (g *Guard) Sessions(ctx context.Context, limit int) ([]Overview, error) {
	var all []Overview
	db := g.store.View(ctx, "")
	for _, h := range db.LatestHeaders(limit) {
		o, err := g.Session(ctx, h.ID)
		if err != nil {
			// One damaged session must not hide the others.
			o = Overview{ID: h.ID, Expires: h.Expires.UTC(), Records: h.Seq}
		}
		all = append(all, o)
	}
	return all, db.Err()
}
