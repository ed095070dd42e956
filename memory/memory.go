// Package memory remembers which checks suit which kind of action. It holds checks, never verdicts.
//
// A session can only propose checks. They settle when independent sessions
// agree or a person does, and from then on only a person can take one away.
package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/handrail/handrail/criteria"
)

// ErrFull is returned for a new entry when memory is at its limit, and every entry is protected.
var ErrFull = errors.New("memory is full of settled checks: raise memory.limit, or forget some")

// A Store keeps entries across restarts.
type Store interface {
	// Entry returns the entry with an ID, or nil.
	Entry(ctx context.Context, id string) (*Entry, error)
	// Entries returns the entries whose IDs begin with a prefix, in order of scope and key.
	Entries(ctx context.Context, prefix string) ([]Entry, error)
	// HasEntries reports whether a scope has any.
	HasEntries(ctx context.Context, scope string) (bool, error)
	// Neighbours returns, with their vectors, the entries of a scope and class that are
	// within reach places of a key in the order of sentences or in that of commands.
	Neighbours(ctx context.Context, scope string, key Key, reach int) ([]Entry, error)
	// UpdateEntries calls change, in one transaction, on the stored entry with each blank's ID, or else on
	// the blank, and stores those that it changed. To keep within limit it drops the least recently
	// changed of the other entries that are not protected, or fails with [ErrFull].
	UpdateEntries(ctx context.Context, blanks []Entry, limit int, change func(i int, e *Entry) (changed bool, err error)) error
	// SetVectors stores the entries' vectors, and nothing else.
	SetVectors(ctx context.Context, entries []*Entry) error
	// DeleteEntry removes an entry with its history.
	DeleteEntry(ctx context.Context, id string) error
}

// Options say what a [Memory] is about.
type Options struct {
	Config
	// Scope identifies the criteria. Nothing is recalled from another.
	Scope string
	// Embedder may be nil, for one that compares wording and needs no network.
	Embedder Embedder
	// Runnable, if set, reports why a bound check cannot run. Imported checks must pass it.
	Runnable func(criteria.Check) error
}

// A Memory recalls and learns checks in one scope, and lets a person manage every scope. It is safe for concurrent use.
type Memory struct {
	store Store
	cfg   Options
}

// New returns a memory. It does not touch the store.
func New(store Store, opts Options) *Memory {
	opts.Mode, opts.Limit = cmp.Or(opts.Mode, Adapting), cmp.Or(opts.Limit, defaultLimit)
	if opts.Embedder == nil {
		opts.Embedder = wordEmbedder{}
	}
	return &Memory{store, opts}
}

// Scope identifies the criteria in force.
func (m *Memory) Scope() string { return m.cfg.Scope }

// Blank reports whether there is nothing to recall, which is quicker to find out than a key is to make.
func (m *Memory) Blank(ctx context.Context) (bool, error) {
	if m.cfg.Mode == Off {
		return true, nil
	}
	found, err := m.store.HasEntries(ctx, m.cfg.Scope)
	return !found, err
}

// learn makes a change that only an adapting memory takes.
func (m *Memory) learn(ctx context.Context, blank Entry, change func(*Entry) (changed bool)) error {
	if m.cfg.Mode != Adapting {
		return nil
	}
	err := m.store.UpdateEntries(ctx, []Entry{blank}, m.cfg.Limit, func(_ int, e *Entry) (bool, error) { return change(e), nil })
	if err != nil {
		return fmt.Errorf("remember checks: %w", err)
	}
	return nil
}
