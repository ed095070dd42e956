package host

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/handrail/handrail/internal/locked"
)

// Local returns the machine that this process runs on.
func Local() Host { return local{} }

type local struct{}

func (local) Lstat(path string) (File, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return File{}, absence(err)
	}
	f := File{Mode: info.Mode(), Size: info.Size(), Modified: info.ModTime()}
	f.UID, f.GID = owner(info)
	if f.Mode&fs.ModeSymlink != 0 {
		f.Link, err = os.Readlink(path)
		f.Link = filepath.ToSlash(f.Link)
	}
	return f, err
}

func (local) ReadDir(path string) ([]string, error) {
	dir, err := open(path, fs.FileMode.IsDir)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	slices.Sort(names)
	return names, err
}

func (local) ReadFile(path string, limit int64) ([]byte, error) {
	file, err := open(path, fs.FileMode.IsRegular)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// The size in a file's status cannot be used: under /proc it is zero.
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is longer than %d bytes", path, limit)
	}
	return data, err
}

func (local) Getenv(name string) (string, bool) { return os.LookupEnv(name) }

// open opens a file only if it has the wanted type, since merely opening a
// device or a FIFO can block or have an effect.
func open(path string, wanted func(fs.FileMode) bool) (*os.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, absence(err)
	}
	if !wanted(info.Mode()) {
		return nil, fmt.Errorf("%s is the wrong type of file (%v)", path, info.Mode().Type())
	}
	if locked.Has(info) {
		return nil, fmt.Errorf("%s is the guard's own database", path)
	}
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// absence reports a path that runs through a regular file as missing.
func absence(err error) error {
	if errors.Is(err, syscall.ENOTDIR) {
		return fs.ErrNotExist
	}
	return err
}
