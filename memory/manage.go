package memory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/handrail/handrail/criteria"
)

// The methods in this file carry out a person's commands, in any mode. An ID may be
// shortened to any prefix that only one entry has. Nothing that an agent says may lead to them.

// ErrNoEntry is returned for an ID that no entry has.
var ErrNoEntry = errors.New("memory has no such entry")

// List returns the entries of every scope.
func (m *Memory) List(ctx context.Context) ([]Entry, error) { return m.store.Entries(ctx, "") }

// Get returns the entry with an ID.
func (m *Memory) Get(ctx context.Context, id string) (Entry, error) {
	if id == "" || strings.Trim(id, "0123456789abcdef") != "" {
		return Entry{}, fmt.Errorf("%w: %.40q", ErrNoEntry, id)
	}
	found, err := m.store.Entries(ctx, id)
	switch {
	case err != nil:
		return Entry{}, err
	case len(found) == 0:
		return Entry{}, fmt.Errorf("%w: %.40q", ErrNoEntry, id)
	case len(found) > 1:
		return Entry{}, fmt.Errorf("%d entries have an ID that begins with %q: give more of it", len(found), id)
	}
	return found[0], nil
}

// Pin puts an entry's [Entry.Current] checks in force, and closes it to sessions, feedback and eviction.
func (m *Memory) Pin(ctx context.Context, id string) (Entry, error) {
	return m.edit(ctx, id, ByPin, func(e *Entry) error {
		e.Status, e.Checks, e.Proposals, e.Approvals = Pinned, e.Current(), nil, nil
		return nil
	})
}

// Unpin makes a pinned entry a settled one.
func (m *Memory) Unpin(ctx context.Context, id string) (Entry, error) {
	return m.edit(ctx, id, ByUnpin, func(e *Entry) error {
		if e.Status != Pinned {
			return fmt.Errorf("the entry is %s, not pinned", e.Status)
		}
		e.Status = Settled
		return nil
	})
}

// Forget removes an entry with its history. That kind of action is then learned afresh.
func (m *Memory) Forget(ctx context.Context, id string) (Entry, error) {
	e, err := m.Get(ctx, id)
	if err != nil {
		return e, err
	}
	return e, m.store.DeleteEntry(ctx, e.ID)
}

// ForgetCheck takes one of an entry's [Entry.Current] checks away, so that no session can bring it back.
func (m *Memory) ForgetCheck(ctx context.Context, id string, check criteria.Check) (Entry, error) {
	return m.edit(ctx, id, ByForget, func(e *Entry) error {
		if !check.In(e.Current()) {
			return fmt.Errorf("the entry has no check %q", check)
		}
		e.expire(check.String())
		return nil
	})
}

// Rollback restores the state that a revision left, as a new revision. Waiting proposals are dropped.
func (m *Memory) Rollback(ctx context.Context, id string, number int) (Entry, error) {
	return m.edit(ctx, id, ByRollback, func(e *Entry) error {
		r, err := e.Revision(number)
		e.State, e.Proposals, e.Approvals = r.State, nil, nil
		return err
	})
}

func (m *Memory) edit(ctx context.Context, id string, origin Origin, change func(*Entry) error) (Entry, error) {
	entry, err := m.Get(ctx, id)
	if err != nil {
		return entry, err
	}
	err = m.store.UpdateEntries(ctx, []Entry{entry}, m.cfg.Limit, func(_ int, e *Entry) (bool, error) {
		if err := change(e); err != nil {
			return false, err
		}
		e.revise(origin, "", nil)
		entry = *e
		return true, nil
	})
	return entry, err
}

// Touched reports whether a session had a hand in any of the entry's kept revisions.
func (e *Entry) Touched(session string) bool {
	mark := Mark(session)
	return slices.ContainsFunc(e.Revisions, func(r Revision) bool { return r.Session == mark })
}
