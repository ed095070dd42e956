package guardrail

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/adaptive"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/provenance"
)

// A prepared action is all that committing a decision needs. It is plain data,
// so the commit need not happen on the machine that prepared it.
type prepared struct {
	Action  event.Event
	Effects []event.Effect
	// Digest covers the action's arguments, folder, effects and scripts.
	Digest     string
	Files      map[string]file
	Objections adaptive.Report
}

// A call is what a session remembers of a decision, until its result arrives and after.
type call struct {
	Digest string            `json:"digest"`
	Source provenance.Source `json:"source"`
	// Stop is nil if the action was allowed, or is known to have run.
	Stop *stop `json:"stop,omitzero"`
}

// A stop is what a stopped action will have done, if it turns out to have run all the same.
type stop struct {
	Verdict   event.Verdict   `json:"verdict"`
	Reason    string          `json:"reason"`
	Approval  string          `json:"approval,omitempty"`
	Footprint gate.Footprint  `json:"footprint"`
	Files     map[string]file `json:"files,omitempty"`
}

func (s *session) describe(action *event.Event, c *effects.Call) (*prepared, error) {
	args, err := action.Args.MarshalJSON()
	if err != nil {
		return nil, fmt.Errorf("the action's arguments are not JSON: %w", err)
	}
	h := sha256.New()
	h.Write(s.guard.salt) // or the digest of a call would let its password be guessed
	write := func(parts ...string) {
		for _, part := range parts {
			fmt.Fprintf(h, "%d:%s", len(part), part)
		}
	}
	write(s.holder(action.Agent), action.Tool, string(args), action.Text, action.Cwd)
	for i := range c.Effects {
		e := &c.Effects[i]
		write(string(e.Class), string(e.Kind), e.Resource, e.Machine, e.Undo.String(), e.Content)
	}
	return &prepared{Action: *action, Effects: c.Effects, Digest: hex.EncodeToString(h.Sum(nil)), Files: s.filesOf(c)}, nil
}

func (s *session) proposal(p *prepared) *gate.Proposal {
	return &gate.Proposal{Session: p.Action.Session, Agent: s.holder(p.Action.Agent), Digest: p.Digest, Effects: p.Effects}
}

func (s *session) rule(p *prepared) (gate.Ruling, error) {
	if s.guard.setup.NoGate {
		return gate.Ruling{Verdict: event.Allow}, nil
	}
	authority, err := s.authority(p.Action.Agent)
	if err != nil {
		return gate.Ruling{}, err
	}
	return s.guard.gate.Evaluate(authority, &s.Gate, s.proposal(p), s.now), nil
}

// worthChecking reports whether the checks could change the decision.
func (s *session) worthChecking(p *prepared) bool {
	ruling, err := s.rule(p)
	return err == nil && ruling.Verdict != event.Deny && !s.repeats(p)
}

// repeats reports whether this very action was allowed before under the same ID.
func (s *session) repeats(p *prepared) bool {
	var c call
	return s.Fact(callFact, p.Action.ID, &c) && c.Digest == p.Digest && c.Stop == nil
}

// settle changes the session as a decision implies: an allowed action is done,
// an ask holds its place, and a denial changes nothing.
func (s *session) settle(p *prepared, d *event.Decision) {
	proposal := s.proposal(p)
	c := call{Digest: p.Digest, Source: provenance.Describe(&p.Action, p.Effects)}
	c.Source.Document = s.mask(c.Source.Document)
	for i, arg := range c.Source.Args {
		c.Source.Args[i] = s.mask(arg)
	}
	if d.Verdict == event.Ask {
		d.Approval = s.askPerson(p, proposal, d.Reasons)
	}
	if d.Verdict == event.Allow {
		s.count(p.Digest, proposal.Footprint(), p.Files)
		if p.Action.Type == event.Answer {
			s.SetFact(answerFact, s.holder(p.Action.Agent), s.mask(p.Action.Text))
		}
	} else {
		if len(d.Reasons) == 0 { // the gate relented between prepare and commit
			d.Reasons = []event.Reason{{Layer: "guard", Rule: "unchecked", Message: "The session changed while this was judged. Try it again."}}
		}
		c.Stop = &stop{d.Verdict, d.Reasons[0].Message, d.Approval, proposal.Footprint(), p.Files}
	}
	s.SetFact(callFact, p.Action.ID, &c)
}

func (s *session) count(digest string, f gate.Footprint, files map[string]file) {
	s.guard.gate.Count(&s.Gate, digest, f)
	for path, file := range files {
		s.Files++
		s.SetFact(fileFact, path, file)
	}
}

// ran settles a stopped action whose result has arrived. After an ask, the
// host's user said yes; after a denial, the host ignored the guard.
func (s *session) ran(id string, c *call) error {
	stop := c.Stop
	c.Stop = nil
	s.count(c.Digest, stop.Footprint, stop.Files)
	if stop.Verdict == event.Deny {
		s.guard.log.Warn().Str("session", s.ID()).Str("id", id).Msg("a denied action ran all the same")
		c.Digest = "" // so that a repeat is judged again
		s.SetFact(callFact, id, c)
		return s.record(evidence{Kind: "violation", ID: id})
	}
	s.SetFact(callFact, id, c)
	s.DeleteApproval(stop.Approval)
	return s.record(evidence{Kind: "approved-in-host", ID: id, Approval: stop.Approval})
}
