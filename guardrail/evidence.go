package guardrail

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/secrets"
	"github.com/handrail/handrail/internal/store"
)

// evidence is one record of a session's hash chain. It holds no secret.
type evidence struct {
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	Policy  string    `json:"policy"`
	// Kind is decision, delegation, approval, rejection, approved-in-host or violation.
	Kind  string `json:"kind"`
	Agent string `json:"agent,omitempty"`
	ID    string `json:"id,omitempty"`

	Tool    string         `json:"tool,omitempty"`
	Args    event.Args     `json:"args,omitempty"`
	Text    string         `json:"text,omitempty"`
	Cwd     string         `json:"cwd,omitempty"`
	Digest  string         `json:"digest,omitempty"`
	Effects []event.Effect `json:"effects,omitempty"`
	Verdict string         `json:"verdict,omitempty"`
	Reasons []event.Reason `json:"reasons,omitempty"`
	// Approved is set on an allow that used up an approval.
	Approved bool   `json:"approved,omitzero"`
	Approval string `json:"approval,omitempty"`

	To   string `json:"to,omitempty"`
	Role string `json:"role,omitempty"`
}

// record adds evidence to the chain, in the transaction that changes the state.
func (s *session) record(e evidence) error {
	e.Time, e.Session, e.Policy = s.now.UTC(), s.ID(), s.guard.policy.Version
	body, err := json.Marshal(&e, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return fmt.Errorf("encode evidence: %w", err)
	}
	head := s.Gate.Record(body)
	s.AddEvidence(store.Entry{Seq: head.Seq, Hash: head.Hash, Body: string(body)})
	return nil
}

func (s *session) decided(p *prepared, d *event.Decision, approved bool) evidence {
	const mostEffects = 50
	effects := slices.Clone(p.Effects)
	if len(effects) > mostEffects {
		slices.SortStableFunc(effects, func(a, b event.Effect) int { return int(b.Undo) - int(a.Undo) })
		effects = effects[:mostEffects]
	}
	for i := range effects {
		e := &effects[i]
		e.Resource, e.Provenance.Value = s.mask(e.Resource), s.mask(e.Provenance.Value)
	}
	a := s.masked(p.Action)
	return evidence{
		Kind: "decision", Agent: a.Agent, ID: a.ID, Tool: a.Tool, Args: a.Args, Text: a.Text, Cwd: a.Cwd, Digest: p.Digest,
		Effects: effects, Verdict: d.Verdict.String(), Reasons: d.Reasons, Approved: approved, Approval: d.Approval,
	}
}

func (s *session) masked(action event.Event) event.Event {
	action.Args, action.Text = secrets.MaskValue(map[string]any(action.Args), s.mask).(map[string]any), s.mask(action.Text)
	return action
}
