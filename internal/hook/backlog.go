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

	"github.com/handrail/handrail/internal/door"
)

// A backlog is a folder of prompts and results that the guard could not record when they
// came. No call of their session is judged until it has. The empty backlog keeps nothing.
type backlog string

const (
	// longestWait is how long an event is kept for a guard that stays broken.
	longestWait = 7 * 24 * time.Hour
	// lost ends the name of the empty file that stands for a session's deleted events.
	lost = "-lost"
)

var errLost = errors.New("an earlier event of this session could not be recorded for 7 days and was deleted, so what the agent has read is unknown: start a new session")

func (b backlog) path(name string) string { return filepath.Join(string(b), name) }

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
	return len(p.resultText()) <= longest && b.seal(name, p.raw) == nil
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

// expire deletes what has waited too long, and leaves a mark that blocks its session while that could be resumed.
// It runs after each fault. What it fails to do is tried again then.
func (b backlog) expire() {
	names, _ := b.files()
	for _, name := range names {
		info, err := os.Stat(b.path(name))
		if err != nil {
			continue
		}
		session, _, _ := strings.Cut(name, "-")
		switch age, mark := time.Since(info.ModTime()), session+lost; {
		case name == mark && age > sessionMemory,
			name != mark && age > longestWait && os.WriteFile(b.path(mark), nil, 0o600) == nil:
			_ = os.Remove(b.path(name))
		}
	}
}

// deliver records what waits for a payload's session. A new session also clears the others' away.
func (b backlog) deliver(ctx context.Context, guard door.Guard, p *payload) error {
	if p.stage == sessionStart {
		_ = b.recordAll(ctx, guard) // another session's fault must not block this one
	}
	return b.record(ctx, guard, digest(p.session))
}

func (b backlog) recordAll(ctx context.Context, guard door.Guard) error {
	defer b.expire()
	return b.record(ctx, guard, "")
}

// record records the files whose names have a prefix. A session's stop at its first failure, so that they stay in order.
func (b backlog) record(ctx context.Context, guard door.Guard, prefix string) error {
	names, err := b.files()
	stuck := ""
	for _, name := range names {
		session, _, _ := strings.Cut(name, "-")
		if name == prefix+lost {
			return errLost
		}
		if !strings.HasPrefix(name, prefix) || session == stuck || isMark(name) {
			continue
		}
		if failure := b.deliverFile(ctx, guard, name); failure != nil {
			stuck, err = session, errors.Join(err, fmt.Errorf("an earlier event, kept in %s, is still not recorded: %w", b.path(name), failure))
		}
	}
	return err
}

func isMark(name string) bool { return strings.HasSuffix(name, lost) }

func (b backlog) deliverFile(ctx context.Context, guard door.Guard, name string) error {
	data, err := b.unseal(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // another hook was faster
	} else if err != nil {
		return err
	}
	p, err := parse(Agent(strings.TrimPrefix(filepath.Ext(name), ".")), data)
	if err != nil {
		return err
	}
	if _, err := p.handle(ctx, guard); err != nil {
		return err
	}
	return os.RemoveAll(b.path(name))
}

// Unrecorded counts the events that wait to be recorded.
func Unrecorded(home string) (int, error) {
	names, err := backlogIn(home).files()
	return len(slices.DeleteFunc(names, isMark)), err
}

// Record gives the guard all events that wait, so that none lies where erasure does not reach.
func Record(ctx context.Context, guard door.Guard, home string) error {
	return backlogIn(home).recordAll(ctx, guard)
}
