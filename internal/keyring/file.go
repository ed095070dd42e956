package keyring

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteFile saves a secret for its owner alone. It writes a whole file and then puts it
// in place, so that nobody reads half of it. Without replace, a file that exists stays.
func WriteFile(name, secret string, replace bool) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(name), "new-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(secret)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if replace {
		return os.Rename(f.Name(), name)
	}
	if err = os.Link(f.Name(), name); errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
