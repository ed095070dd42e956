package safeos

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/handrail/handrail/host"
)

var _ host.Host = (*Container)(nil)

// maxRead bounds one answer, which process 1 holds in the container's own memory.
const maxRead = maxMemory / 16

// Lstat describes a file in the container without following a final symbolic link.
func (c *Container) Lstat(path string) (host.File, error) {
	r, err := c.call(request{Op: "lstat", Path: path})
	if err != nil {
		return host.File{}, err
	}
	return host.File{Mode: fileMode(r.Mode), Size: r.Size, Modified: time.Unix(0, r.Modified), UID: r.UID, GID: r.GID, Link: string(r.Data)}, nil
}

// fileMode converts a Linux st_mode, whatever system this process runs on.
func fileMode(linux uint32) fs.FileMode {
	types := [16]fs.FileMode{
		0o01: fs.ModeNamedPipe, 0o02: fs.ModeDevice | fs.ModeCharDevice, 0o04: fs.ModeDir, 0o06: fs.ModeDevice, 0o12: fs.ModeSymlink, 0o14: fs.ModeSocket,
	}
	mode := types[linux>>12&0o17] | fs.FileMode(linux).Perm()
	for i, special := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if linux&(0o1000<<i) != 0 {
			mode |= special
		}
	}
	return mode
}

// ReadDir returns the sorted names in a folder of the container.
func (c *Container) ReadDir(path string) ([]string, error) {
	r, err := c.call(request{Op: "readdir", Path: path})
	return strings.FieldsFunc(string(r.Data), func(r rune) bool { return r == 0 }), err
}

// ReadFile returns the content of a regular file in the container, or an error if it is longer than limit.
func (c *Container) ReadFile(path string, limit int64) ([]byte, error) {
	limit = min(limit, maxRead)
	r, err := c.call(request{Op: "readfile", Path: path, Limit: limit + 1})
	if int64(len(r.Data)) > limit {
		return nil, fmt.Errorf("%s is longer than %d bytes", path, limit)
	}
	return r.Data, err
}

// Getenv looks up a variable that the container's commands start with.
func (c *Container) Getenv(name string) (string, bool) {
	for _, variable := range environment() {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

// Git runs a git query in the container.
func (c *Container) Git(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return host.GitRunner(c.git).Git(ctx, dir, args...)
}

func (c *Container) git(ctx context.Context, args, env []string) ([]byte, error) {
	deadline, _ := ctx.Deadline() // host sets one
	r, err := c.call(request{
		Op: "run", Path: "/", Argv: append([]string{"git"}, args...), Env: env, Quiet: true,
		Seconds: max(time.Until(deadline), time.Millisecond).Seconds(), Limit: maxRead,
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %s", host.ErrUnavailable, err.Error()) // a missing git must not pass for a missing file
	case r.Status != 0:
		return nil, fmt.Errorf("%w: %.200s", exitStatus(r.Status), r.Note)
	case len(r.Data) == maxRead:
		return nil, host.ErrTooMany
	}
	return r.Data, nil
}

type exitStatus int

func (s exitStatus) ExitCode() int { return int(s) }
func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }
