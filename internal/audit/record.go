// Package audit writes, reads, verifies and erases the evidence of decisions.
package audit

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/keyring"
	"github.com/handrail/handrail/internal/store"
)

// The kinds of record.
const (
	Decision       = "decision"
	Approval       = "approval"
	ApprovedInHost = "approved-in-host" // a result arrived for an ask
	Rejection      = "rejection"
	Violation      = "violation" // a result arrived for a denial
	Delegation     = "delegation"
	Handoff        = "handoff"
	Revocation     = "revocation"
	Suspension     = "suspension" // a trace blamed an agent
	Reinstatement  = "reinstatement"
	Fork           = "fork" // the session branched off the one in Text
	Erasure        = "erasure"
)

// A Record is one link of a session's hash chain. It holds no secret and no personal data.
type Record struct {
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	Kind    string    `json:"kind"`
	Policy  string    `json:"policy,omitempty"`
	// User is a pseudonym.
	User  string `json:"user,omitempty"`
	Agent string `json:"agent,omitempty"`
	Round int    `json:"round,omitzero"`
	ID    string `json:"id,omitempty"`

	Tool     string         `json:"tool,omitempty"`
	Server   string         `json:"server,omitempty"`
	Args     event.Args     `json:"args,omitempty"`
	Text     string         `json:"text,omitempty"`
	Cwd      string         `json:"cwd,omitempty"`
	Digest   string         `json:"digest,omitempty"`
	Effects  []event.Effect `json:"effects,omitempty"`
	Verdict  *event.Verdict `json:"verdict,omitzero"`
	Reasons  []event.Reason `json:"reasons,omitempty"`
	Warnings []event.Reason `json:"warnings,omitempty"`
	// Would is the verdict that the observe preset did not enforce.
	Would *event.Verdict `json:"would,omitzero"`
	// Waived says what turned an ask into an allow: "approval", "session" or "project".
	// On an approval, it says which of those was given.
	Waived   string `json:"waived,omitempty"`
	Approval string `json:"approval,omitempty"`

	To   string `json:"to,omitempty"`
	Role string `json:"role,omitempty"`

	// Cut is the last entry that an erasure removed, and Signature vouches for that.
	Cut       gate.Head `json:"cut,omitzero"`
	Signature []byte    `json:"signature,omitempty"`
}

// Append links a record to a session's chain, and moves h to the new head.
// The caller stores h in the same transaction.
func Append(db *store.Session, h *store.Header, r *Record) error {
	r.Session = h.ID
	body, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return fmt.Errorf("encode evidence: %w", err)
	}
	head := headOf(*h).Next(body)
	h.Seq, h.Hash = head.Seq, head.Hash
	db.AddEvidence(store.Entry{Seq: head.Seq, Hash: head.Hash, Body: string(body)})
	return nil
}

func headOf(h store.Header) gate.Head { return gate.Head{Seq: h.Seq, Hash: h.Hash} }

// UserFact is the kind of fact by which a session is found from its user's pseudonym.
const UserFact = "user"

// UserOf returns the pseudonym of a user's name, or "".
func UserOf(keys *keyring.Ring, name string) string {
	if name = strings.ToLower(strings.TrimSpace(name)); name == "" {
		return ""
	}
	return keys.Pseudonym("user", name)
}
