package hook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/handrail/handrail/internal/atomicfile"
	"github.com/handrail/handrail/internal/door"
)

// A backlog is a folder of prompts and results that the guard could not record when they
// came. No call of their session is judged until it has. The empty backlog keeps nothing.
type backlog string

func backlogIn(home string) backlog {
	if home == "" {
		return ""
	}
	return backlog(filepath.Join(home, "hooks", "unrecorded"))
}

// keep saves a payload for later, and reports whether it did.
func (b backlog) keep(p *payload) bool {
	if b == "" || p.host == "" || !slices.Contains([]stage{prompt, result, subagentStop}, p.stage) {
		return false
	}
	name := fmt.Sprintf("%s-%019d-%d.%s", digest(p.session), time.Now().UnixNano(), os.Getpid(), p.host)
	// A server may never take a longer one, which would block its session for good.
	const longest = 8 << 20
	return len(p.resultText()) <= longest && atomicfile.Replace(filepath.Join(string(b), name), p.raw, 0o600) == nil
}

// files returns the names of what waits, each session's in order.
func (b backlog) files() ([]string, error) {
	if b == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(string(b))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") { // those are being written
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// deliver records what waits for a payload's session. A new session also
// clears the others' away, since a payload's secrets are not masked.
func (b backlog) deliver(ctx context.Context, guard door.Guard, p *payload) error {
	if p.stage == sessionStart {
		_ = b.record(ctx, guard, "") // another session's fault must not block this one
	}
	return b.record(ctx, guard, digest(p.session))
}

// record records the files whose names have a prefix. A session's stop at its first failure, so that they stay in order.
func (b backlog) record(ctx context.Context, guard door.Guard, prefix string) error {
	names, err := b.files()
	stuck := ""
	for _, name := range names {
		session, _, _ := strings.Cut(name, "-")
		if !strings.HasPrefix(name, prefix) || session == stuck {
			continue
		}
		file := filepath.Join(string(b), name)
		if failure := deliverFile(ctx, guard, file); failure != nil {
			stuck, err = session, errors.Join(err, fmt.Errorf("an earlier event, kept in %s, is still not recorded: %w", file, failure))
		}
	}
	return err
}

func deliverFile(ctx context.Context, guard door.Guard, file string) error {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // another hook was faster
	} else if err != nil {
		return err
	}
	p, err := parse(Agent(strings.TrimPrefix(filepath.Ext(file), ".")), data)
	if err != nil {
		return err
	}
	if _, err := p.handle(ctx, guard); err != nil {
		return err
	}
	return os.RemoveAll(file)
}

// Unrecorded counts the events that wait to be recorded.
func Unrecorded(home string) (int, error) {
	names, err := backlogIn(home).files()
	return len(names), err
}

// Record gives the guard all events that wait, so that none lies unmasked where erasure does not reach.
func Record(ctx context.Context, guard door.Guard, home string) error {
	return backlogIn(home).record(ctx, guard, "")
}
