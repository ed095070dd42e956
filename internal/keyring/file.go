package keyring

import "github.com/handrail/handrail/internal/atomicfile"

// WriteFile saves a secret for its owner alone. Without replace, a file that exists stays.
func WriteFile(name, secret string, replace bool) error {
	if replace {
		return atomicfile.Replace(name, []byte(secret), 0o600)
	}
	return atomicfile.Create(name, []byte(secret), 0o600)
}
