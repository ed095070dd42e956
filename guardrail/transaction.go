package guardrail

import (
	"context"
	"fmt"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/adaptive"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/store"
)

// view loads the session of an action without locking it, and completes the action's defaults.
func (g *Guard) view(ctx context.Context, action *event.Event) (*session, error) {
	if err := action.Validate(); err != nil {
		return nil, err
	}
	if !action.Type.Judged() {
		return nil, fmt.Errorf("a %s event gets no decision: pass it to Observe", action.Type)
	}
	if action.Type == event.Action {
		if err := g.complete(action); err != nil {
			return nil, err
		}
	}
	db := g.store.View(ctx, action.Session)
	if action.Envelope != "" && action.Agent == "" {
		// An envelope says whose it is. A bad one leaves the action to be denied.
		if a, err := g.newSession(db).keys.open(gate.Sealed(action.Envelope)); err == nil {
			action.Agent = a.Envelope().Agent()
		}
	}
	return g.load(db, action)
}

// update changes the session of an event in one transaction.
func (g *Guard) update(ctx context.Context, e *event.Event, change func(*session) error) error {
	return g.updateEach(ctx, []event.Event{*e}, func(s *session, _ *event.Event) error { return change(s) })
}

// updateEach is like update for several events of one session.
func (g *Guard) updateEach(ctx context.Context, events []event.Event, change func(*session, *event.Event) error) error {
	var s *session
	var opened bool
	var chores []func(context.Context) error
	err := g.store.Update(ctx, events[0].Session, func(db *store.Session) (err error) {
		for i := range events {
			if s, err = g.load(db, &events[i]); err != nil {
				return err
			}
			if err := change(s, &events[i]); err != nil {
				return err
			}
			s.Latest = max(s.Latest, s.now.Unix())
			db.SetState(s.header, &s.snapshot)
			opened, chores = opened || !s.exists, append(chores, s.after...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	// Each new session pays for clearing away a few old ones.
	if age := s.policy.Retention.Duration; age > 0 && opened {
		chores = append(chores, func(ctx context.Context) error {
			_, err := audit.Trail{Store: g.store, Keys: s.keys.Ring}.Prune(ctx, age, s.now, 4)
			return err
		})
	}
	for _, chore := range chores {
		if err := chore(ctx); err != nil {
			g.opts.Log.Warn().Err(err).Msg("the event is recorded, but the upkeep after it failed")
		}
	}
	return nil
}

// teach tells memory what a person made of a stop.
func (s *session) teach(causes []adaptive.Cause, approved bool) {
	if len(causes) > 0 {
		s.after = append(s.after, func(ctx context.Context) error { return s.checks.Feedback(ctx, s.ID(), causes, approved) })
	}
}
