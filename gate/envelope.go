package gate

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/handrail/handrail/event"
)

// An Envelope is the authority that a person gave to an agent for one session.
type Envelope struct {
	Session string `json:"session"`
	// Principal is the person.
	Principal string `json:"principal,omitempty"`
	// Chain lists the delegations that lead to this agent. It is empty for the session's first agent.
	Chain []Hop `json:"chain,omitempty"`
	// Scopes must all permit an effect, which makes their meet exact.
	Scopes  []Scope       `json:"scopes"`
	Budget  Budget        `json:"budget"`
	Intent  *event.Intent `json:"intent,omitempty"`
	Policy  string        `json:"policy"`
	Nonce   string        `json:"nonce"`
	Expires time.Time     `json:"expires"`
}

// A Hop is one delegation.
type Hop struct {
	Agent string `json:"agent"`
	Role  string `json:"role,omitempty"`
}

// Agent names the envelope's holder. It is empty for the session's first agent.
func (e Envelope) Agent() string {
	if len(e.Chain) == 0 {
		return ""
	}
	return e.Chain[len(e.Chain)-1].Agent
}

// blastFall is the share of the blast ceiling that survives a hop.
const blastFall = 0.7

// Narrow returns the envelope of a sub-agent, which is never wider than e.
func (e Envelope) Narrow(hop Hop, scope Scope) (Envelope, error) {
	if e.Budget.Depth <= 0 {
		return Envelope{}, fmt.Errorf("the chain is at its limit of %d delegations", len(e.Chain))
	}
	e.Chain = append(slices.Clip(e.Chain), hop)
	e.Scopes = append(slices.Clip(e.Scopes), scope)
	e.Budget.Depth--
	e.Budget.Blast *= blastFall
	return e, nil
}

// A Sealed envelope is signed, and can be stored or sent.
type Sealed struct {
	Body      string `json:"body"`
	Signature []byte `json:"signature"`
}

// signingContext keeps an envelope's signature from being valid for anything else that the key signs.
const signingContext = "handrail envelope v1\x00"

// Seal signs the envelope. It also returns the authority, which saves verifying what was just signed.
func (e Envelope) Seal(key ed25519.PrivateKey) (Sealed, *Authority, error) {
	body, err := json.Marshal(e)
	if err != nil {
		return Sealed{}, nil, fmt.Errorf("seal envelope: %w", err)
	}
	return Sealed{string(body), ed25519.Sign(key, append([]byte(signingContext), body...))}, &Authority{e}, nil
}

// ErrForged is returned for an envelope that was altered, or signed by another key.
var ErrForged = errors.New("the envelope's signature does not verify")

// Open verifies the signature, and returns the authority that the envelope carries.
func (s Sealed) Open(key ed25519.PublicKey) (*Authority, error) {
	if !ed25519.Verify(key, []byte(signingContext+s.Body), s.Signature) {
		return nil, ErrForged
	}
	var a Authority
	if err := json.Unmarshal([]byte(s.Body), &a.envelope); err != nil {
		return nil, fmt.Errorf("open envelope: %w", err)
	}
	return &a, nil
}

// An Authority is an envelope with a good signature. Only [Envelope.Seal] and [Sealed.Open] make one.
type Authority struct{ envelope Envelope }

// Envelope returns the envelope. The caller must not change what it points to.
func (a *Authority) Envelope() Envelope { return a.envelope }
