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
	return len(p.resultText()) <= maxResult && writeFile(filepath.Join(string(b), name), p.raw, 0o600) == nil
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
	names, err := b.files()
	for _, name := range names {
		own := strings.HasPrefix(name, digest(p.session))
		if !own && p.stage != sessionStart {
			continue
		}
		file := filepath.Join(string(b), name)
		if err := deliverFile(ctx, guard, file); err != nil && own {
			return fmt.Errorf("an earlier event, kept in %s, is still not recorded: %w", file, err)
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
