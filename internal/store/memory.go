package store

import (
	"context"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/memory"
)

// Entry returns the remembered entry with exactly this key, or nil.
func (s *Store) Entry(ctx context.Context, scope string, key memory.Key) (*memory.Entry, error) {
	view, entry := s.View(ctx, ""), new(memory.Entry)
	if !view.get(entry, `SELECT body FROM memory WHERE scope = $1 AND class = $2 AND sentence = $3 AND command = $4`,
		scope, string(key.Class), key.Sentence, key.Command) {
		return nil, view.Err()
	}
	return entry, nil
}

// Entries returns a scope's remembered entries for one class of effect.
func (s *Store) Entries(ctx context.Context, scope string, class event.Class) ([]memory.Entry, error) {
	view := s.View(ctx, "")
	all := documents[memory.Entry](view, `SELECT body FROM memory WHERE scope = $1 AND class = $2 ORDER BY sentence, command`, scope, string(class))
	return all, view.Err()
}

// PutEntry adds a remembered entry, or replaces the one with the same scope and key.
func (s *Store) PutEntry(ctx context.Context, e memory.Entry) error {
	return s.Update(ctx, "", func(tx *Session) error {
		tx.exec(`INSERT INTO memory VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (scope, class, sentence, command) DO UPDATE SET body = excluded.body`,
			e.Scope, string(e.Key.Class), e.Key.Sentence, e.Key.Command, tx.encode(e))
		return nil
	})
}
