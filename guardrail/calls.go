package guardrail

import (
	"strings"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/adaptive"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/english"
	"github.com/handrail/handrail/internal/provenance"
)

// A call is what a session remembers of a decision, until its result arrives and after.
type call struct {
	Digest string            `json:"digest"`
	Policy string            `json:"policy"`
	Source provenance.Source `json:"source"`
	// Labels wait for the result, when the files can be read.
	Labels []Label `json:"labels,omitempty"`
	// Result identifies the last result, so that resending it changes nothing.
	Result string `json:"result,omitempty"`
	// Stop is nil if the action was allowed, or is known to have run.
	Stop *stop `json:"stop,omitzero"`
}

// A stop is a stopped action, which may turn out to have run all the same.
type stop struct {
	Verdict  event.Verdict    `json:"verdict"`
	Reason   string           `json:"reason"`
	Approval string           `json:"approval,omitempty"`
	Causes   []adaptive.Cause `json:"causes,omitempty"`
	Deed     deed             `json:"deed"`
}

// A deed is what an action changes in the guard's state by running.
type deed struct {
	Footprint gate.Footprint  `json:"footprint"`
	Charges   []charge        `json:"charges,omitempty"`
	Files     map[string]file `json:"files,omitempty"`
}

type charge struct {
	Counter string  `json:"counter"`
	Amount  float64 `json:"amount"`
	Seconds int64   `json:"seconds,omitzero"`
}

// settle changes the session as a decision implies: an allowed action is done,
// an ask holds its place, and a denial changes nothing.
func (s *session) settle(p *prepared, d *event.Decision) {
	proposal := s.proposal(p)
	c, done := call{Digest: p.Digest, Policy: s.policy.Version, Source: p.Source, Labels: p.Labels}, deed{Footprint: proposal.Footprint(), Files: p.Files}
	for _, ch := range p.Charges {
		done.Charges = append(done.Charges, charge{ch.Counter, ch.Amount, int64(ch.Window.Seconds())})
	}
	switch d.Verdict {
	case event.Allow:
		s.count(&c, &done)
		if p.Action.Type == event.Answer && s.facesPerson(p.Action.Agent) {
			s.SetFact(answerFact, "", s.mask(p.Action.Text))
		}
	case event.Ask:
		if p.Action.Sent {
			s.gate.Count(&s.Gate, p.Digest, done.Footprint)
		} else {
			d.Approval = s.askPerson(p, proposal, d.Reasons, done.Charges)
		}
		fallthrough
	default:
		c.Stop = &stop{d.Verdict, d.Reasons[0].Message, d.Approval, p.Objections.Causes, done}
	}
	s.SetFact(callFact, p.Action.ID, &c)
}

func (s *session) count(c *call, d *deed) {
	if id := s.Gate.HoldID(c.Digest); id != "" {
		s.closeApproval(id, Approved)
	}
	s.gate.Count(&s.Gate, c.Digest, d.Footprint)
	s.holdCharges(c.Digest, d.Charges, s.now)
	for _, ch := range d.Charges {
		const ever = 100 * 365 * 24 * time.Hour
		window := time.Duration(ch.Seconds) * time.Second
		if window == 0 {
			window = ever
		}
		s.SetCharge(ch.Counter, newID()+newID(), ch.Amount, s.now, s.now.Add(window))
	}
	for path, file := range d.Files {
		s.Files++
		s.SetFact(fileFact, path, file)
	}
	s.keepLabels(c.Labels)
}

// holdCharges reserves an action's charges until a time, or frees them if that is now.
func (s *session) holdCharges(digest string, charges []charge, until time.Time) {
	for _, ch := range charges {
		s.SetCharge(ch.Counter, s.heldCharge(digest), ch.Amount, s.now, until)
	}
}

func (s *session) heldCharge(digest string) string { return s.keys.Pseudonym(s.ID(), digest) }

// isRefusal reports whether the "result" of a stopped call only says that it
// was stopped, in the guard's words or the host's.
func (st *stop) isRefusal(result string) bool {
	const longest = 400
	if strings.Contains(provenance.Fold(result), provenance.Fold(st.Reason)) || st.Approval != "" && strings.Contains(result, st.Approval) {
		return true
	}
	terms := english.TermsOf(result[:min(len(result), longest)])
	return len(result) <= longest && terms.Has("rejected", "denied", "declined", "blocked", "refused", "cancelled") && terms.Has("user", "hook", "handrail", "guard", "tool")
}

// ran settles a stopped action whose result has arrived. After an ask, the
// host's user said yes; after a denial, the host ignored the guard.
func (s *session) ran(id string, c *call) error {
	stop := c.Stop
	c.Stop = nil
	s.count(c, &stop.Deed)
	r := audit.Record{Kind: audit.ApprovedInHost, ID: id, Digest: c.Digest, Approval: stop.Approval}
	c.Digest = "" // the guard did not allow it, so a repeat is judged again
	if stop.Verdict == event.Deny {
		s.guard.opts.Log.Warn().Str("session", s.ID()).Str("id", id).Msg("a denied action ran all the same")
		r.Kind = audit.Violation
	} else if !s.guard.elsewhere { // another machine's word must not change what all of them are checked by
		s.teach(stop.Causes, true)
	}
	return s.record(r)
}
