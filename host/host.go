// Package host gives read-only facts about the machine where an action will run.
package host

import (
	"context"
	"errors"
	"io/fs"
	"time"
)

// A Host answers questions about one machine, and changes nothing on it.
// Paths are absolute and slash-separated.
//
// An error that matches [fs.ErrNotExist] means that there is no such file.
// Any other error means that the answer is not known.
type Host interface {
	// Lstat describes a file without following a final symbolic link.
	Lstat(path string) (File, error)
	// ReadDir returns the sorted names in a folder.
	ReadDir(path string) ([]string, error)
	// ReadFile returns a regular file's content, or an error if it is longer than limit.
	ReadFile(path string, limit int64) ([]byte, error)
	// Getenv looks up a variable in the environment that actions inherit.
	Getenv(name string) (string, bool)
	// Git runs a git query in dir and returns its output.
	Git(ctx context.Context, dir string, args ...string) ([]byte, error)
}

// A File describes a file, folder, link or device.
type File struct {
	Mode     fs.FileMode
	Size     int64
	Modified time.Time
	UID, GID int
	// Link is the target of a symbolic link.
	Link string
}

// ErrUnavailable is the answer of a host that cannot be asked.
var ErrUnavailable = errors.New("the machine cannot be inspected")

type contextKey struct{}

// NewContext says on which machine the action that is being checked would run.
func NewContext(ctx context.Context, h Host) context.Context {
	return context.WithValue(ctx, contextKey{}, h)
}

// FromContext returns that machine, or [None]. The guard gives it to every tool that it runs.
func FromContext(ctx context.Context) Host {
	if h, ok := ctx.Value(contextKey{}).(Host); ok {
		return h
	}
	return None()
}
