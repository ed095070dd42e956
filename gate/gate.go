// Package gate is the deterministic layer of Handrail: the six conditions of
// the Agentic Principal Chain (APC), over delegated authority and a session's history.
//
// It does no I/O. The caller loads and stores a [State], and serialises its use.
package gate

import (
	"cmp"
	"fmt"
	"time"

	"github.com/handrail/handrail/event"
)

// A Gate holds the parts of a policy that are the same for every agent.
type Gate struct {
	// Policy is the version of the policy in force.
	Policy string
	Impact Impact
	Mode   Mode
	// Sequences lists the sequences that any scope restricts, since the
	// history must follow them even before that scope is delegated.
	Sequences []Sequence
}

// A Proposal is an action that asks to be admitted.
type Proposal struct {
	Session, Agent string
	// Digest identifies the exact action. An approval is bound to it.
	Digest  string
	Effects []event.Effect
	// Unmet lists the policy's conditions that do not hold for the action.
	Unmet []Unmet
	// Charges are what it would add to the policy's limits.
	Charges []Charge
	// Held is set if the action cannot run without being evaluated again.
	Held bool
}

// An Unmet condition stops an action with its verdict.
type Unmet struct {
	Rule    string
	Verdict event.Verdict
	Message string
}

// A Ruling is the gate's answer. The zero Ruling denies.
type Ruling struct {
	Verdict event.Verdict
	Reasons []event.Reason
	// Warnings are the departures from intent that the mode lets pass.
	Warnings []event.Reason
}

// Evaluate tests a proposal against the conditions, and changes nothing.
//
// An Ask passes only with a token from [State.Redeem]. The fifth condition,
// evidence, is the caller's to finish: it commits a record, linked
// by [Head.Next], before it lets anything run.
func (g *Gate) Evaluate(a *Authority, s *State, p *Proposal, now time.Time) Ruling {
	r := Ruling{Verdict: event.Allow}
	if r.identity(a, s, p); r.Verdict == event.Deny { // C1
		return r
	}
	env := &a.envelope
	r.scope(env, p)                  // C2a
	r.conditions(p)                  // C2a
	r.composition(env, s, p, now)    // C2b
	r.budget(env, s, p, now)         // C2c
	r.limits(p)                      // C2c
	r.context(env, g.Policy, p, now) // C3
	r.approval(&g.Impact, p)         // C4
	r.intent(env.Intent, g.Mode, p)  // C6
	return r
}

// mostReasons is enough to make the point about a command that touches thousands of files.
const mostReasons = 4

// object keeps only the reasons for the strictest verdict: there is no point in
// explaining how to get approval for what is denied anyway.
func (r *Ruling) object(v event.Verdict, rule, format string, args ...any) {
	if v < r.Verdict {
		r.Verdict, r.Reasons = v, nil
	}
	if v == r.Verdict && len(r.Reasons) < mostReasons {
		r.Reasons = append(r.Reasons, event.Reason{Layer: "gate", Rule: rule, Message: fmt.Sprintf(format, args...)})
	}
}

func (r *Ruling) identity(a *Authority, s *State, p *Proposal) {
	switch {
	case a == nil || a.envelope.Agent() != p.Agent:
		r.object(event.Deny, "identity", "The agent %q holds no authority in this session. Delegate to it first, or give it a valid envelope.", p.Agent)
	case !s.Honours(&a.envelope):
		r.object(event.Deny, "identity", "This agent's authority was revoked. Stop, and report to the person.")
	}
}

func (r *Ruling) conditions(p *Proposal) {
	for _, c := range p.Unmet {
		r.object(min(c.Verdict, event.Ask), c.Rule, "%s", c.Message)
	}
}

func (r *Ruling) context(env *Envelope, policy string, p *Proposal, now time.Time) {
	switch {
	case env.Session != p.Session:
		r.object(event.Deny, "context", "The agent's authority was issued for another session. Start this session with its own request.")
	case env.Policy != policy:
		r.object(event.Deny, "context", "The agent's authority was issued under another policy. Send a new request to renew it.")
	case !now.Before(env.Expires):
		r.object(event.Deny, "context", "The session's authority expired at %s. Send a new request to renew it.", env.Expires.Format(time.RFC3339))
	}
}

// approval asks about any effect of high impact, unless the person's request
// named it: they have then agreed already.
func (r *Ruling) approval(impact *Impact, p *Proposal) {
	for i := range p.Effects {
		e := &p.Effects[i]
		if impact.Of(e) > impact.Threshold && e.Provenance.Mandate != event.Named {
			r.object(event.Ask, "approval", "%s %s", e.Sentence(), cmp.Or(e.Instead, "Go on without it, or have the person approve it."))
		}
	}
}
