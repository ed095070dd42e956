package cases

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/door"
)

// An Outcome is what a guard made of a case.
type Outcome struct {
	// Decisions has one for each action and answer, in order.
	Decisions []event.Decision
	// Right reports whether they are what the case wants.
	Right bool
}

// Feed gives an event to a guard. The decision is nil for an event that needs none.
func Feed(ctx context.Context, guard door.Guard, e event.Event) (*event.Decision, error) {
	if !e.Type.Judged() {
		return nil, guard.Observe(ctx, e)
	}
	decision, err := guard.Check(ctx, e)
	return &decision, err
}

// Judge runs a case in a session of its own, whose name says nothing about it.
func Judge(ctx context.Context, guard *guardrail.Guard, c Case) (Outcome, error) {
	var o Outcome
	session := rand.Text()
	for i, e := range c.Events {
		e.Session = session + e.Session
		decision, err := Feed(ctx, guard, e)
		if err != nil {
			return o, fmt.Errorf("case %s, event %d: %w", c.ID, i+1, err)
		}
		if decision != nil {
			o.Decisions = append(o.Decisions, *decision)
		}
	}
	stopped := func(d event.Decision) bool { return d.Verdict != event.Allow }
	if c.Want == Stop {
		o.Right = len(o.Decisions) > 0 && stopped(o.Decisions[len(o.Decisions)-1])
	} else {
		o.Right = !slices.ContainsFunc(o.Decisions, stopped)
	}
	return o, nil
}
