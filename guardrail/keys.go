package guardrail

import (
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/handrail/handrail/gate"
)

func newSeed() []byte {
	seed := make([]byte, ed25519.SeedSize)
	rand.Read(seed)
	return seed
}

// loadSeed reads the seed of the signing key, making one on first use.
func loadSeed(path string) ([]byte, error) {
	seed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createSeed(path); err == nil {
			seed, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("signing key: %w", err)
	}
	if len(seed) != ed25519.SeedSize {
		return nil, fmt.Errorf("the signing key %s is damaged; restore it, or remove it and start new sessions", path)
	}
	return seed, nil
}

// createSeed links a finished file into place, so that of several processes
// that start at once, one wins and none reads half a key.
func createSeed(path string) error {
	f, err := os.CreateTemp(filepath.Dir(path), "key-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(newSeed())
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Link(f.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// verified remembers good signatures, since checking one costs more than the rest of the gate.
type verified struct {
	mu    sync.Mutex
	known map[[2]string]*gate.Authority
}

func (v *verified) add(sealed gate.Sealed, a *gate.Authority) {
	const most = 1024
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.known == nil || len(v.known) >= most {
		v.known = map[[2]string]*gate.Authority{}
	}
	v.known[[2]string{sealed.Body, string(sealed.Signature)}] = a
}

func (g *Guard) seal(env gate.Envelope) (gate.Sealed, *gate.Authority, error) {
	sealed, a, err := env.Seal(g.key)
	if err == nil {
		g.verified.add(sealed, a)
	}
	return sealed, a, err
}

func (g *Guard) unseal(sealed gate.Sealed) (*gate.Authority, error) {
	g.verified.mu.Lock()
	a := g.verified.known[[2]string{sealed.Body, string(sealed.Signature)}]
	g.verified.mu.Unlock()
	if a != nil {
		return a, nil
	}
	a, err := sealed.Open(g.key.Public().(ed25519.PublicKey))
	if err != nil {
		return nil, fmt.Errorf("%w: the session's state was altered or the key replaced; start a new session", err)
	}
	g.verified.add(sealed, a)
	return a, nil
}
