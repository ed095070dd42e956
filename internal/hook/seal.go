package hook

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/handrail/handrail/internal/atomicfile"
)

// What waits in a backlog is encrypted, since it cannot be masked. The guard needs a secret's
// value to know it again on its way out, and only the store says which results are all secret.

func (b backlog) seal(name string, data []byte) error {
	aead, err := b.cipher()
	if err != nil {
		return err
	}
	return atomicfile.Replace(b.path(name), aead.Seal(nil, nil, data, nil), 0o600)
}

func (b backlog) unseal(name string) ([]byte, error) {
	sealed, err := os.ReadFile(b.path(name))
	if err != nil {
		return nil, err
	}
	aead, err := b.cipher()
	if err != nil {
		return nil, err
	}
	return aead.Open(nil, nil, sealed, nil)
}

// cipher has a key of its own: the guard's keys may be on a server, or be the very fault.
func (b backlog) cipher() (cipher.AEAD, error) {
	file := filepath.Join(filepath.Dir(string(b)), "key")
	key, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		key = make([]byte, 32)
		rand.Read(key)
		if err = atomicfile.Create(file, key, 0o600); err == nil {
			key, err = os.ReadFile(file)
		}
	}
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
