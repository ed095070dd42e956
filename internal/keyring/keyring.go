// Package keyring keeps the keys that sign envelopes and evidence, and the salt of fingerprints.
package keyring

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/handrail/handrail/internal/atomicfile"
)

// A Ring is a set of keys, of which the last signs. It never changes once made.
type Ring struct {
	Salt []byte `json:"salt"`
	Keys []Key  `json:"keys"`
	// Seed is the private part of the last key. Those of earlier keys are not kept.
	Seed []byte `json:"seed"`

	signer func() ed25519.PrivateKey
}

// A Key is the public part of a signing key.
type Key struct {
	Public  []byte    `json:"public"`
	Created time.Time `json:"created"`
	// Revoked keys vouch for no envelope. They are kept to verify old evidence.
	Revoked bool `json:"revoked,omitzero"`
}

// Path returns where a home keeps its ring.
func Path(home string) string { return filepath.Join(home, "keys.json") }

// New returns a ring with one fresh key.
func New() *Ring { return (&Ring{Salt: random(16)}).Rotated(false) }

func random(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}

// Rotated returns the ring with a new key that signs. With revoke, what the earlier keys signed loses its authority.
func (r *Ring) Rotated(revoke bool) *Ring {
	next := &Ring{Salt: r.Salt, Keys: slices.Clone(r.Keys), Seed: random(ed25519.SeedSize)}
	for i := range next.Keys {
		next.Keys[i].Revoked = next.Keys[i].Revoked || revoke
	}
	next.derive()
	next.Keys = append(next.Keys, Key{Public: next.Signer().Public().(ed25519.PublicKey), Created: time.Now().UTC().Truncate(time.Second)})
	return next
}

// derive is lazy because most decisions only verify.
func (r *Ring) derive() {
	r.signer = sync.OnceValue(func() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(r.Seed) })
}

// Load reads a home's ring, making the home and the ring on first use.
func Load(home string) (*Ring, error) {
	data, err := os.ReadFile(Path(home))
	if errors.Is(err, fs.ErrNotExist) {
		// Of several processes that start at once, the first wins.
		if err = atomicfile.Create(Path(home), []byte(New().Encode()), 0o600); err == nil {
			data, err = os.ReadFile(Path(home))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("signing keys: %w", err)
	}
	r, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; restore the file, or remove it and start new sessions", Path(home), err)
	}
	return r, nil
}

// Parse reads what [Ring.Encode] wrote.
func Parse(data []byte) (*Ring, error) {
	var r Ring
	if json.Unmarshal(data, &r) != nil || len(r.Seed) != ed25519.SeedSize || len(r.Keys) == 0 ||
		slices.ContainsFunc(r.Keys, func(k Key) bool { return len(k.Public) != ed25519.PublicKeySize }) {
		return nil, errors.New("the signing keys are damaged")
	}
	r.derive()
	return &r, nil
}

// Encode returns the ring, secrets included, as text.
func (r *Ring) Encode() string {
	data, _ := json.Marshal(r) // it holds only bytes, times and flags
	return string(data)
}

// Rotate replaces a home's ring by its [Ring.Rotated].
func Rotate(home string, revoke bool) (*Ring, error) {
	r, err := Load(home)
	if err != nil {
		return nil, err
	}
	r = r.Rotated(revoke)
	if err := atomicfile.Replace(Path(home), []byte(r.Encode()), 0o600); err != nil {
		return nil, fmt.Errorf("signing keys: %w", err)
	}
	return r, nil
}

// Signer returns the current key.
func (r *Ring) Signer() ed25519.PrivateKey { return r.signer() }

// Trusted returns the keys whose envelopes carry authority.
func (r *Ring) Trusted() (keys []ed25519.PublicKey) {
	for _, k := range r.Keys {
		if !k.Revoked {
			keys = append(keys, k.Public)
		}
	}
	return keys
}

// Sign signs a message for one purpose.
func (r *Ring) Sign(purpose string, message []byte) []byte {
	return ed25519.Sign(r.Signer(), append([]byte(purpose+"\x00"), message...))
}

// Signed reports whether any key that the ring ever had signed a message for that purpose.
func (r *Ring) Signed(purpose string, message, signature []byte) bool {
	message = append([]byte(purpose+"\x00"), message...)
	return slices.ContainsFunc(r.Keys, func(k Key) bool { return ed25519.Verify(k.Public, message, signature) })
}

// Pseudonym returns a name for something, from which it cannot be guessed without the ring.
func (r *Ring) Pseudonym(parts ...string) string {
	mac := hmac.New(sha256.New, r.Salt)
	text := make([]byte, 0, 512)
	for _, part := range parts {
		text = append(append(strconv.AppendInt(text, int64(len(part)), 10), ':'), part...)
	}
	mac.Write(text)
	return hex.EncodeToString(mac.Sum(nil)[:16])
}
