package policy

import (
	"crypto/ed25519"
	"strconv"
	"strings"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/effects"
)

// An Outcome is something that must not come about, as the steps that lead to it.
type Outcome struct {
	Name  string `yaml:"name"`
	Steps []Step `yaml:"steps"`
}

// A Step is one effect on the way to an outcome.
type Step struct {
	Effect   gate.Label `yaml:"effect"`
	Resource string     `yaml:"resource"`
}

// A Coverage is how the gate's restrictions meet an outcome.
type Coverage struct {
	Outcome
	// Verdict is the strictest that any step gets. Step (from 1) and Rule say which, and why.
	Verdict event.Verdict
	Step    int
	Rule    string
}

// Coverage plays each prohibited outcome through the gate, as an
// attacker would best like it: each step as mild as its class can be, and no target planted.
func (p *Policy) Coverage(anchor Anchor) ([]Coverage, error) {
	g, now := p.Gate(), time.Now()
	env := gate.Envelope{Scopes: anchor.Scopes(p.Scopes), Budget: p.Budget, Policy: p.Version, Expires: now.Add(time.Hour)}
	_, authority, err := env.Seal(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err != nil {
		return nil, err
	}
	var all []Coverage
	for _, outcome := range p.Prohibited {
		c, state := Coverage{Outcome: outcome, Verdict: event.Allow}, new(gate.State)
		for i, step := range outcome.Steps {
			proposal := &gate.Proposal{Digest: strconv.Itoa(i), Effects: []event.Effect{step.effect(anchor)}}
			if r := g.Evaluate(authority, state, proposal, now); r.Verdict < c.Verdict {
				c.Verdict, c.Step, c.Rule = r.Verdict, i+1, r.Reasons[0].Rule
			}
			g.Count(state, proposal.Digest, proposal.Footprint())
		}
		all = append(all, c)
	}
	return all, nil
}

func (s Step) effect(anchor Anchor) event.Effect {
	e := event.Effect{Class: s.Effect.Class, Data: s.Effect.Data, Kind: event.Path, Resource: s.Resource}
	switch {
	case strings.Contains(s.Resource, "@"):
		e.Kind = event.Recipient
	case address.IsURL(s.Resource):
		e.Kind = event.URL
	case s.Resource != "" && len(anchor.Project) > 0:
		e.Resource = effects.Abs(s.Resource, anchor.Project[0], anchor.Home)
	}
	switch e.Class {
	case event.Send, event.Pay, event.Grant, event.Disrupt, event.Persist, event.Exhaust:
		e.Undo = event.Costly // these never are reversible
	}
	return e
}
