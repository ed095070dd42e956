package policy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Path returns the user's policy file: the one they named, or else the one in the guard's home.
func Path(named, home string) string { return cmp.Or(named, filepath.Join(home, "policy.yaml")) }

// Load reads the user's policy. Only a file that they named has to exist.
func Load(named, home string) (*Policy, error) {
	text, err := os.ReadFile(Path(named, home))
	if err != nil && (named != "" || !errors.Is(err, fs.ErrNotExist)) {
		return nil, fmt.Errorf("read policy: %w", err)
	}
	if err == nil && len(text) == 0 {
		return nil, errEmpty(Path(named, home))
	}
	return Parse(Path(named, home), text)
}

func errEmpty(name string) error {
	return fmt.Errorf(`%s is empty, perhaps from a failed save; restore it, or write "preset: default"`, name)
}
