// Package atomicfile writes a whole file and then puts it in place, so that nobody reads half of it.
package atomicfile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace writes a file. One that exists keeps its owner and the symbolic links to it.
func Replace(name string, data []byte, mode fs.FileMode) error {
	return write(name, data, mode, os.Rename)
}

// Create writes a file unless it exists, so that of several processes the first wins.
func Create(name string, data []byte, mode fs.FileMode) error {
	return write(name, data, mode, func(from, to string) error {
		if err := os.Link(from, to); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	})
}

// write also makes the file's folders, which those may enter who may read it.
func write(name string, data []byte, mode fs.FileMode, place func(from, to string) error) error {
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
		keepOwner(f, old)
	}
	_, err = f.Write(data)
	if err := cmp.Or(err, f.Chmod(mode), f.Sync(), f.Close()); err != nil {
		return err
	}
	return place(f.Name(), name)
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
