// Package memory remembers which checks suit which kind of action. It holds checks, never verdicts.
package memory

import (
	"context"
	"fmt"
	"strconv"

	"github.com/philippgille/chromem-go"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
)

const (
	// related is the similarity below which an entry is no help.
	related = 0.5
	// alike is the similarity above which two model-worded keys mean the same action.
	alike = 0.8
)

// An Entry is what is remembered about one kind of action.
type Entry struct {
	// Scope identifies the criteria under which the checks were written.
	Scope  string           `json:"scope"`
	Key    Key              `json:"key"`
	Checks []criteria.Check `json:"checks"`
	// Vector is the key's embedding, by the embedder with the ID Embedder.
	Vector   []float32 `json:"vector"`
	Embedder string    `json:"embedder"`
}

// A Store keeps entries across restarts.
type Store interface {
	// Entry returns the entry with exactly this key, or nil.
	Entry(ctx context.Context, scope string, key Key) (*Entry, error)
	// Entries returns a scope's entries for one class of effect.
	Entries(ctx context.Context, scope string, class event.Class) ([]Entry, error)
	// PutEntry adds an entry, or replaces the one with the same scope and key.
	PutEntry(ctx context.Context, entry Entry) error
}

// An Embedder turns texts into vectors, one for each.
type Embedder interface {
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	// ID differs between embedders whose vectors cannot be compared.
	ID() string
}

// A Memory is the entries of one scope. It is safe for concurrent use.
type Memory struct {
	store    Store
	embedder Embedder
	scope    string
}

// New returns the memory of a scope. A nil embedder means one that compares wording and needs no network.
func New(store Store, embedder Embedder, scope string) *Memory {
	if embedder == nil {
		embedder = wordEmbedder{}
	}
	return &Memory{store, embedder, scope}
}

// A Match is the answer to a key.
type Match struct {
	// Entry is the nearest entry, or nil if none is related.
	Entry *Entry
	// Similarity is the cosine between the entry's key and the one asked for.
	Similarity float32

	own Entry // where the key's own checks would go
}

// Exact reports whether the entry has the very key that was asked for.
func (m Match) Exact() bool { return m.Entry != nil && m.Entry.Key == m.own.Key }

// Ambiguous reports whether the entry may be the same action in other words.
// Derived keys never are: each kind of action has only one.
func (m Match) Ambiguous() bool {
	return m.Entry != nil && !m.Exact() && m.Entry.Key.Worded && m.own.Key.Worded
}

// Recall finds the entry for a key: that very one, or else the nearest of its class.
func (m *Memory) Recall(ctx context.Context, key Key) (Match, error) {
	entry, err := m.store.Entry(ctx, m.scope, key)
	if err != nil {
		return Match{}, fmt.Errorf("recall checks: %w", err)
	}
	if entry != nil {
		return Match{Entry: entry, Similarity: 1, own: *entry}, nil
	}
	match, err := m.nearest(ctx, key)
	if err != nil {
		return Match{}, fmt.Errorf("recall checks: %w", err)
	}
	return match, nil
}

// nearest searches an index that it builds in memory, because chromem's own files do not survive a crash.
func (m *Memory) nearest(ctx context.Context, key Key) (Match, error) {
	entries, err := m.store.Entries(ctx, m.scope, key.Class)
	if err != nil {
		return Match{}, err
	}
	match := Match{own: Entry{Scope: m.scope, Key: key}}
	stale := []*Entry{&match.own}
	for i := range entries {
		if entries[i].Embedder != m.embedder.ID() {
			stale = append(stale, &entries[i])
		}
	}
	if err := m.embed(ctx, stale); err != nil {
		return Match{}, err
	}

	var docs []chromem.Document
	for i, entry := range entries {
		if len(entry.Vector) == len(match.own.Vector) { // a server may have swapped the model behind a name
			docs = append(docs, chromem.Document{ID: strconv.Itoa(i), Embedding: entry.Vector})
		}
	}
	if len(docs) == 0 {
		return match, nil
	}
	// Given no function, chromem would embed at OpenAI.
	never := func(context.Context, string) ([]float32, error) { return nil, errNoVector }
	index, err := chromem.NewDB().CreateCollection("keys", nil, never)
	if err != nil {
		return Match{}, err
	}
	if err := index.AddDocuments(ctx, docs, 1); err != nil {
		return Match{}, err
	}
	found, err := index.QueryEmbedding(ctx, match.own.Vector, 1, nil, nil)
	if err != nil {
		return Match{}, err
	}
	if len(found) > 0 && found[0].Similarity >= related {
		i, _ := strconv.Atoi(found[0].ID)
		match.Entry, match.Similarity = &entries[i], found[0].Similarity
	}
	return match, nil
}

func (m *Memory) embed(ctx context.Context, entries []*Entry) error {
	texts := make([]string, len(entries))
	for i, entry := range entries {
		texts[i] = entry.Key.String()
	}
	vectors, err := m.embedder.Embed(ctx, texts)
	if err != nil {
		return err
	}
	if len(vectors) != len(entries) {
		return errNoVector
	}
	for i, entry := range entries {
		entry.Vector, entry.Embedder = vectors[i], m.embedder.ID()
	}
	return nil
}

// Remember stores the checks for the key that gave match. They overwrite an ambiguous
// match's entry if the keys are alike, or the Analyzer found the action the same.
func (m *Memory) Remember(ctx context.Context, match Match, checks []criteria.Check, same bool) error {
	entry := match.own
	if match.Ambiguous() && (same || match.Similarity > alike) {
		entry = *match.Entry
	}
	entry.Checks = checks
	if err := m.store.PutEntry(ctx, entry); err != nil {
		return fmt.Errorf("remember checks: %w", err)
	}
	return nil
}
