package guardrail

import (
	"cmp"
	"context"
	"fmt"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/provenance"
)

// Check judges an action or an answer, and records the decision before it
// returns. With an error, the decision is a denial.
func (g *Guard) Check(ctx context.Context, action event.Event) (d event.Decision, err error) {
	action.Session = cmp.Or(action.Session, g.session)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
		if err != nil {
			d = event.Unjudged(&action, err)
		}
		if g.opts.OnDecision != nil {
			g.opts.OnDecision(action, d)
		}
	}()
	p, err := g.prepare(ctx, action)
	if err != nil {
		return d, err
	}
	return g.commit(ctx, p)
}

// prepare takes an action through the layers. It holds no lock and writes no
// session state, so a slow model delays nobody else.
func (g *Guard) prepare(ctx context.Context, action event.Event) (*prepared, error) {
	s, err := g.view(ctx, &action)
	if err != nil {
		return nil, err
	}
	step := s.step(action)

	// 1. Effects: what would it do?
	// 2. Provenance: who asked for that, and who chose its target?
	var call effects.Call
	if action.Type == event.Answer {
		call.Effects = s.provenance().Answer(&action)
	} else {
		call = s.effectsOf(ctx, step)
		s.provenance().Trace(&action, &step.Tool, &call)
	}
	if s.Unread != nil {
		provenance.Doubt(call.Effects, *s.Unread)
	}
	call.Effects = append(call.Effects, s.selfApproval(&action, call.Effects)...)
	step.Effects = call.Effects
	p, err := s.describe(step, &call)
	if err != nil {
		return nil, err
	}

	// 3. The gate, whose denial is final.
	// 4. The adaptive checks, which can only add objections.
	switch {
	case g.setup.NoChecks:
		p.Objections.Verdict = event.Allow
	case s.worthChecking(p):
		p.Objections = s.checks.Check(host.NewContext(ctx, s.host), step)
	default:
		p.Objections.Verdict = event.Ask // in case the gate relents before the commit
	}
	return p, s.Err()
}

// commit evaluates the gate again, on the state as it is now, and stores the
// outcome together with its evidence.
func (g *Guard) commit(ctx context.Context, p *prepared) (d event.Decision, err error) {
	err = g.update(ctx, &p.Action, func(s *session) error {
		ruling, err := s.rule(p)
		if err != nil {
			return err
		}
		d = event.Decision{Session: p.Action.Session, ID: p.Action.ID, Verdict: event.Allow, Usage: p.Objections.Usage}
		defer s.keepNotes(ctx, &d)
		if s.repeats(p, ruling) {
			return nil
		}
		return s.decide(p, ruling, &d)
	})
	return d, err
}

// Effects returns what an action would do, without deciding or recording anything.
func (g *Guard) Effects(ctx context.Context, action event.Event) ([]event.Effect, error) {
	action.Session = cmp.Or(action.Session, g.session)
	s, err := g.view(ctx, &action)
	if err != nil {
		return nil, err
	}
	return s.effectsOf(ctx, s.step(action)).Effects, s.Err()
}
