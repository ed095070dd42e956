package gate

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/handrail/handrail/event"
)

// An Envelope is the authority that a person gave to an agent for one session.
type Envelope struct {
	Session string `json:"session"`
	// Principal is a pseudonym of the person.
	Principal string `json:"principal,omitempty"`
	// Chain lists the delegations that lead to this agent. It is empty for the session's root.
	Chain   []Hop         `json:"chain,omitempty"`
	Scopes  Scopes        `json:"scopes"`
	Budget  Budget        `json:"budget"`
	Intent  *event.Intent `json:"intent,omitempty"`
	Policy  string        `json:"policy"`
	Nonce   string        `json:"nonce"`
	Expires time.Time     `json:"expires"`
}

// A Hop is one delegation, or a handoff.
type Hop struct {
	Agent string `json:"agent"`
	Role  string `json:"role,omitempty"`
	// Handoff is set for an agent that talks to the person in its own right. It
	// stands directly under the session's root, and costs no depth or blast.
	Handoff bool `json:"handoff,omitzero"`
}

// Agent names the envelope's holder. It is empty for the session's root.
func (e Envelope) Agent() string {
	if len(e.Chain) == 0 {
		return ""
	}
	return e.Chain[len(e.Chain)-1].Agent
}

// blastFall is the share of the blast ceiling that survives a delegation.
const blastFall = 0.7

// Narrow returns the envelope of the agent at the end of a hop, which is never wider than e.
func (e Envelope) Narrow(hop Hop, scope Scope, budget Budget) (Envelope, error) {
	switch {
	case hop.Handoff && len(e.Chain) > 0:
		return Envelope{}, errors.New("a handoff starts from the session's root")
	case hop.Handoff:
	case e.Budget.Depth <= 0:
		return Envelope{}, fmt.Errorf("the budget allows no delegation below depth %d", len(e.Chain))
	default:
		e.Budget.Depth--
		e.Budget.Blast *= blastFall
	}
	e.Chain = append(slices.Clip(e.Chain), hop)
	e.Scopes, e.Budget = e.Scopes.Meet(Scopes{scope}), e.Budget.Meet(budget)
	return e, nil
}

// A Sealed envelope is signed text, which can be stored or handed to another
// process: the signer's public key, the body and the signature, in base64url,
// joined by dots.
type Sealed string

// signingContext keeps an envelope's signature from being valid for anything else that the key signs.
const signingContext = "handrail envelope v1\x00"

// Seal signs the envelope. It also returns the authority, which saves verifying what was just signed.
func (e Envelope) Seal(key ed25519.PrivateKey) (Sealed, *Authority, error) {
	body, err := json.Marshal(e, json.Deterministic(true))
	if err != nil {
		return "", nil, fmt.Errorf("seal envelope: %w", err)
	}
	encode := base64.RawURLEncoding.EncodeToString
	signature := ed25519.Sign(key, append([]byte(signingContext), body...))
	return Sealed(encode(key.Public().(ed25519.PublicKey)) + "." + encode(body) + "." + encode(signature)), &Authority{e}, nil
}

// The errors of [Sealed.Open].
var (
	ErrForged     = errors.New("the envelope's signature does not verify")
	ErrUnknownKey = errors.New("the envelope was signed by a key that is not trusted")
)

// Open verifies that one of the trusted keys signed the envelope, and returns the authority that it carries.
func (s Sealed) Open(trusted ...ed25519.PublicKey) (*Authority, error) {
	var parts [][]byte
	for _, part := range strings.SplitN(string(s), ".", 3) {
		data, err := base64.RawURLEncoding.Strict().DecodeString(part)
		if err != nil {
			return nil, ErrForged
		}
		parts = append(parts, data)
	}
	if len(parts) != 3 {
		return nil, ErrForged
	}
	signer, body, signature := ed25519.PublicKey(parts[0]), parts[1], parts[2]
	if !slices.ContainsFunc(trusted, func(key ed25519.PublicKey) bool { return key.Equal(signer) }) {
		return nil, ErrUnknownKey
	}
	if !ed25519.Verify(signer, append([]byte(signingContext), body...), signature) {
		return nil, ErrForged
	}
	var a Authority
	if err := json.Unmarshal(body, &a.envelope); err != nil {
		return nil, fmt.Errorf("open envelope: %w", err)
	}
	return &a, nil
}

// An Authority is an envelope with a good signature. Only [Envelope.Seal] and [Sealed.Open] make one.
type Authority struct{ envelope Envelope }

// Envelope returns the envelope. The caller must not change what it points to.
func (a *Authority) Envelope() Envelope { return a.envelope }
