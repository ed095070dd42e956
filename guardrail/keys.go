package guardrail

import (
	"sync"

	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/keyring"
)

// keys seal and open envelopes. They remember good signatures, since checking
// one costs more than the rest of the gate.
type keys struct {
	*keyring.Ring
	mu       sync.Mutex
	verified map[gate.Sealed]*gate.Authority
}

func newKeys(ring *keyring.Ring) *keys {
	return &keys{Ring: ring, verified: map[gate.Sealed]*gate.Authority{}}
}

func (k *keys) seal(env gate.Envelope) (gate.Sealed, *gate.Authority, error) {
	sealed, a, err := env.Seal(k.Signer())
	k.remember(sealed, a)
	return sealed, a, err
}

func (k *keys) open(sealed gate.Sealed) (a *gate.Authority, err error) {
	k.mu.Lock()
	a = k.verified[sealed]
	k.mu.Unlock()
	if a == nil {
		a, err = sealed.Open(k.Trusted()...)
		k.remember(sealed, a)
	}
	return a, err
}

func (k *keys) remember(sealed gate.Sealed, a *gate.Authority) {
	const most = 1024
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.verified) >= most {
		clear(k.verified)
	}
	if a != nil {
		k.verified[sealed] = a
	}
}
