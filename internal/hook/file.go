package hook

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// writeFile replaces a file in one step. One that exists keeps its mode, its owner and the links to it.
func writeFile(name string, data []byte, mode fs.FileMode) error {
	name, err := followLinks(name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(name), mode|mode&0o444>>2); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(name), ".handrail-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if old, err := os.Stat(name); err == nil {
		mode = old.Mode().Perm()
		keepOwner(f, old)
	}
	_, err = f.Write(data)
	if err := cmp.Or(err, f.Chmod(mode), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), name)
}

// followLinks returns the file that a name leads to, which need not exist.
func followLinks(name string) (string, error) {
	const mostLinks = 40
	for range mostLinks {
		target, err := os.Readlink(name)
		if err != nil {
			return name, nil //nolint:nilerr // it is no link
		}
		if !filepath.IsAbs(target) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(name))
			if err != nil {
				return "", err
			}
			target = filepath.Join(dir, target)
		}
		name = target
	}
	return "", errors.New("too many symbolic links")
}
