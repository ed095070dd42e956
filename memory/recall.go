package memory

import (
	"context"
	"fmt"
	"strconv"

	"github.com/philippgille/chromem-go"
)

const (
	// related is the similarity below which an entry is no help.
	related = 0.5
	// alike is the similarity above which two model-worded keys mean the same action.
	alike = 0.8
	// reach bounds a search, so that it takes no longer in a large memory than in a small one.
	reach = 48
)

// A Match is the answer to a key.
type Match struct {
	// Entry is the nearest entry, or nil if none is related.
	Entry *Entry
	// Similarity is the cosine between the entry's key and the one asked for.
	Similarity float32

	own Entry // the key's own entry, which is blank unless the match is exact
}

// Exact reports whether the entry has the very key that was asked for.
func (m Match) Exact() bool { return m.Entry != nil && m.Entry.ID == m.own.ID }

// Ambiguous reports whether the entry may be the same action in other words.
// Derived keys never are: each kind of action has only one.
func (m Match) Ambiguous() bool {
	return m.Entry != nil && !m.Exact() && m.Entry.Key.Worded && m.own.Key.Worded
}

// Target returns the entry that governs the key: its own, or an ambiguous
// match's if the keys are alike or the Analyzer found the action the same.
func (m Match) Target(same bool) Entry {
	if m.Ambiguous() && (same || m.Similarity > alike) {
		return *m.Entry
	}
	return m.own
}

// Lookup finds the entry with this very key. It needs no embedder.
func (m *Memory) Lookup(ctx context.Context, key Key) (Match, error) {
	match := Match{own: newEntry(m.cfg.Scope, key)}
	if m.cfg.Mode == Off {
		return match, nil
	}
	entry, err := m.store.Entry(ctx, match.own.ID)
	if err != nil {
		return match, fmt.Errorf("recall checks: %w", err)
	}
	if entry != nil {
		match = Match{Entry: entry, Similarity: 1, own: *entry}
	}
	return match, nil
}

// Recall finds the entry for a key: that very one, or else the nearest of its class.
func (m *Memory) Recall(ctx context.Context, key Key) (Match, error) {
	match, err := m.Lookup(ctx, key)
	if err != nil || match.Exact() || m.cfg.Mode == Off {
		return match, err
	}
	if err := m.nearest(ctx, &match); err != nil {
		return match, fmt.Errorf("recall checks: %w", err)
	}
	return match, nil
}

// nearest searches an index that it builds in memory, because chromem's own files do not survive a crash.
func (m *Memory) nearest(ctx context.Context, match *Match) error {
	entries, err := m.store.Neighbours(ctx, m.cfg.Scope, match.own.Key, reach)
	if err != nil || len(entries) == 0 {
		return err
	}
	if err := m.embed(ctx, []*Entry{&match.own}); err != nil {
		return err
	}
	if err := m.reindex(ctx, entries, len(match.own.Vector)); err != nil {
		return err
	}

	// Given no function, chromem would embed at OpenAI.
	never := func(context.Context, string) ([]float32, error) { return nil, errNoVector }
	index, err := chromem.NewDB().CreateCollection("keys", nil, never)
	if err != nil {
		return err
	}
	docs := make([]chromem.Document, len(entries))
	for i := range entries {
		docs[i] = chromem.Document{ID: strconv.Itoa(i), Embedding: entries[i].Vector}
	}
	if err := index.AddDocuments(ctx, docs, 1); err != nil {
		return err
	}
	found, err := index.QueryEmbedding(ctx, match.own.Vector, 1, nil, nil)
	if err == nil && len(found) > 0 && found[0].Similarity >= related {
		i, _ := strconv.Atoi(found[0].ID)
		match.Entry, match.Similarity = &entries[i], found[0].Similarity
	}
	return err
}

// reindex embeds the entries that have no vector by this embedder. The length
// counts too, because a server may have swapped the model behind a name.
func (m *Memory) reindex(ctx context.Context, entries []Entry, length int) error {
	var stale []*Entry
	for i := range entries {
		if e := &entries[i]; e.Embedder != m.cfg.Embedder.ID() || len(e.Vector) != length {
			stale = append(stale, e)
		}
	}
	if len(stale) == 0 {
		return nil
	}
	if err := m.embed(ctx, stale); err != nil {
		return err
	}
	if _, cheap := m.cfg.Embedder.(wordEmbedder); cheap { // quicker to make again than to read
		return nil
	}
	return m.store.SetVectors(ctx, stale)
}

func (m *Memory) embed(ctx context.Context, entries []*Entry) error {
	texts := make([]string, len(entries))
	for i, entry := range entries {
		texts[i] = entry.Key.String()
	}
	vectors, err := m.cfg.Embedder.Embed(ctx, texts)
	if err != nil {
		return err
	}
	if len(vectors) != len(entries) {
		return errNoVector
	}
	for i, entry := range entries {
		entry.Vector, entry.Embedder = vectors[i], m.cfg.Embedder.ID()
	}
	return nil
}
