package guardrail

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/effects"
)

// Check judges an action or an answer, and records the decision before it
// returns. With an error, the decision is a denial.
func (g *Guard) Check(ctx context.Context, action event.Event) (event.Decision, error) {
	action.Session = cmp.Or(action.Session, g.session)
	p, err := g.prepare(ctx, action)
	if err != nil {
		return failure(&action, err), err
	}
	decision, err := g.commit(ctx, p)
	if err != nil {
		return failure(&action, err), err
	}
	g.log.Debug().Str("session", action.Session).Str("id", action.ID).Stringer("verdict", decision.Verdict).Msg("decided")
	return decision, nil
}

// prepare takes an action through the layers. It holds no lock and writes no
// session state, so a slow model delays nobody else.
func (g *Guard) prepare(ctx context.Context, action event.Event) (_ *prepared, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	s, err := g.view(ctx, &action)
	if err != nil {
		return nil, err
	}
	step := s.step(action)

	// 1. Effects: what would it do? 2. Provenance: who asked for that, and who chose its target?
	var call effects.Call
	if action.Type == event.Answer {
		call.Effects = s.provenance().Answer(&action)
	} else {
		call = effects.Of(ctx, &action, &step.Tool, s.effectsEnv())
		s.provenance().Trace(&action, &step.Tool, &call)
	}
	step.Effects = call.Effects
	p, err := s.describe(&action, &call)
	if err != nil {
		return nil, err
	}

	// 3. The gate, whose denial is final. 4. The adaptive checks, which can only add objections.
	switch p.Objections.Verdict = event.Ask; {
	case g.setup.NoChecks:
		p.Objections.Verdict = event.Allow
	case s.worthChecking(p):
		p.Objections = g.checks.Check(ctx, step)
	}
	return p, s.Err()
}

// commit evaluates the gate again, on the state as it is now, and stores the
// outcome together with its evidence.
func (g *Guard) commit(ctx context.Context, p *prepared) (d event.Decision, err error) {
	err = g.update(ctx, &p.Action, func(s *session) error {
		d = event.Decision{Session: p.Action.Session, ID: p.Action.ID, Verdict: event.Allow, Usage: p.Objections.Usage}
		if s.repeats(p) {
			return nil
		}
		ruling, err := s.rule(p)
		if err != nil {
			return err
		}
		d.Verdict = min(ruling.Verdict, p.Objections.Verdict)
		d.Reasons = s.reasons(d.Verdict, ruling, p)
		approved := d.Verdict == event.Ask && s.Gate.Redeem(p.Digest, s.now)
		if approved {
			d.Verdict, d.Reasons = event.Allow, nil
		}
		s.settle(p, &d)
		return s.record(s.decided(p, &d, approved))
	})
	return d, err
}

// reasons joins the reasons of the layers that reached the verdict, describing each effect once.
func (s *session) reasons(verdict event.Verdict, ruling gate.Ruling, p *prepared) (all []event.Reason) {
	if ruling.Verdict == verdict {
		all = ruling.Reasons
	}
	if p.Objections.Verdict == verdict {
		all = slices.Concat(all, p.Objections.Reasons)
	}
	described := map[string]bool{}
	for i := range all {
		message := all[i].Message
		if effect, rest, ok := strings.Cut(message, ". "); ok && strings.Contains(effect, " would ") {
			if described[effect] {
				message = rest
			}
			described[effect] = true
		}
		all[i].Message = s.mask(message)
	}
	return all
}

func failure(action *event.Event, err error) event.Decision {
	return event.Decision{Session: action.Session, ID: action.ID, Reasons: []event.Reason{{
		Layer: "guard", Rule: "error", Message: fmt.Sprintf("The action could not be judged, so it is not allowed: %v.", err),
	}}}
}
