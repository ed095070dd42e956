package guardrail

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/policy"
)

func (s *session) proposal(p *prepared) *gate.Proposal {
	return &gate.Proposal{
		Session: p.Action.Session, Agent: s.holder(p.Action.Agent), Digest: p.Digest,
		Effects: p.Effects, Unmet: p.Unmet, Charges: p.Charges, Held: p.Action.Held,
	}
}

// rule asks the gate.
func (s *session) rule(p *prepared) (gate.Ruling, error) {
	if s.guard.setup.NoGate {
		return gate.Ruling{Verdict: event.Allow}, nil
	}
	authority, err := s.authority(p.Action.Agent, gate.Sealed(p.Action.Envelope))
	if err != nil {
		return gate.Ruling{}, err
	}
	for i := range p.Charges {
		p.Charges[i].Used = s.Charged(p.Charges[i].Counter, s.heldCharge(p.Digest), s.now)
	}
	proposal := s.proposal(p)
	proposal.Unmet = append(s.suspension(authority, p), p.Unmet...)
	return s.gate.Evaluate(authority, &s.Gate, proposal, s.now), nil
}

// worthChecking reports whether the checks could change the decision.
func (s *session) worthChecking(p *prepared) bool {
	ruling, err := s.rule(p)
	return err == nil && ruling.Verdict != event.Deny && !s.repeats(p, ruling)
}

// repeats reports whether this very action was allowed before under the same
// ID, to an agent whose authority still stands.
func (s *session) repeats(p *prepared, ruling gate.Ruling) bool {
	var c call
	return s.Fact(callFact, p.Action.ID, &c) && c.Digest == p.Digest && c.Policy == s.policy.Version && c.Stop == nil &&
		!slices.ContainsFunc(ruling.Reasons, func(r event.Reason) bool { return r.Rule == "identity" || r.Rule == "context" })
}

// decide joins the layers' verdicts, applies what a person has agreed to, and settles the outcome.
func (s *session) decide(p *prepared, ruling gate.Ruling, d *event.Decision) error {
	d.Verdict = min(ruling.Verdict, p.Objections.Verdict)
	d.Reasons, d.Warnings = s.reasons(d.Verdict, ruling, p), s.concise(ruling.Warnings)
	r := s.evidenceOf(p, d)
	if s.policy.Intent == gate.Audit {
		d.Warnings = nil
	}
	if d.Verdict == event.Ask {
		if r.Waived = s.waiver(p, d.Reasons); r.Waived != "" {
			d.Verdict, d.Reasons = event.Allow, nil
		}
	}
	if d.Verdict != event.Allow && s.policy.Preset == policy.Observe {
		r.Would = new(d.Verdict)
		d.Verdict, d.Reasons, d.Warnings = event.Allow, nil, slices.Concat(d.Reasons, d.Warnings)
	}
	s.settle(p, d)
	r.Verdict, r.Approval = &d.Verdict, d.Approval
	s.guard.opts.Log.Debug().Str("session", d.Session).Str("id", d.ID).Stringer("verdict", d.Verdict).Msg("decided")
	return s.record(r)
}

// reasons joins the reasons of the layers that reached the verdict.
func (s *session) reasons(verdict event.Verdict, ruling gate.Ruling, p *prepared) (all []event.Reason) {
	if ruling.Verdict == verdict {
		all = ruling.Reasons
	}
	if p.Objections.Verdict == verdict {
		all = slices.Concat(all, p.Objections.Reasons)
	}
	if verdict != event.Allow && len(all) == 0 {
		return []event.Reason{{Layer: "guard", Rule: "unchecked", Message: "The session changed while this was being judged. Try it again."}}
	}
	return s.concise(all)
}

// concise describes each effect once, and without secrets.
func (s *session) concise(reasons []event.Reason) []event.Reason {
	var described []string
	for i := range reasons {
		message := reasons[i].Message
		if effect, rest, ok := strings.Cut(message, ". "); ok && strings.Contains(effect, " would ") {
			if slices.Contains(described, effect) {
				message = rest
			}
			described = append(described, effect)
		}
		reasons[i].Message = s.mask(message)
	}
	return reasons
}
