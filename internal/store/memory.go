package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/handrail/handrail/memory"
)

const selectEntry = `SELECT body FROM memory WHERE id = $1`

// Entry returns the remembered entry with an ID, or nil.
func (s *Store) Entry(ctx context.Context, id string) (*memory.Entry, error) {
	view, entry := s.View(ctx, ""), new(memory.Entry)
	if !view.get(entry, selectEntry, id) {
		return nil, view.Err()
	}
	return entry, nil
}

// Entries returns the remembered entries whose IDs begin with a prefix.
func (s *Store) Entries(ctx context.Context, prefix string) ([]memory.Entry, error) {
	view := s.View(ctx, "")
	all := documents[memory.Entry](view, `SELECT body FROM memory WHERE id >= $1 AND id < $2 ORDER BY scope, class, sentence, command`,
		prefix, prefix+"g") // IDs are hexadecimal
	return all, view.Err()
}

// HasEntries reports whether anything is remembered in a scope.
func (s *Store) HasEntries(ctx context.Context, scope string) (bool, error) {
	view := s.View(ctx, "")
	found := cached(view, key{table: "memory", kind: scope}, func() (bool, int) {
		return view.get(new(int), `SELECT 1 FROM memory WHERE scope = $1 LIMIT 1`, scope), 0
	})
	return found, view.Err()
}

// Neighbours returns the entries on either side of a key, by sentence and by command.
func (s *Store) Neighbours(ctx context.Context, scope string, near memory.Key, reach int) (all []memory.Entry, _ error) {
	side := func(columns, relation, order string) string {
		return fmt.Sprintf(`SELECT id FROM (SELECT id FROM memory WHERE scope = $1 AND class = $2 AND %s %s ORDER BY %s LIMIT $5) AS side`,
			columns, relation, order)
	}
	query := `SELECT body, embedder, vector FROM memory WHERE id IN (` +
		side("(sentence, command)", ">= ($3, $4)", "sentence, command") + ` UNION ` +
		side("(sentence, command)", "< ($3, $4)", "sentence DESC, command DESC") + ` UNION ` +
		side("(command, sentence)", ">= ($4, $3)", "command, sentence") + ` UNION ` +
		side("(command, sentence)", "< ($4, $3)", "command DESC, sentence DESC") + `)`
	view := s.View(ctx, "")
	view.each(query, []any{scope, string(near.Class), near.Sentence, near.Command, reach}, func(rows *sql.Rows) error {
		var e memory.Entry
		var body, vector []byte
		err := errors.Join(rows.Scan(&body, &e.Embedder, &vector), json.Unmarshal(body, &e), json.Unmarshal(vector, &e.Vector))
		all = append(all, e)
		return err
	})
	return all, view.Err()
}

// UpdateEntries changes remembered entries in one transaction, as [memory.Store] describes.
func (s *Store) UpdateEntries(ctx context.Context, blanks []memory.Entry, limit int, change func(int, *memory.Entry) (bool, error)) error {
	var ids []string
	for _, blank := range blanks {
		ids = append(ids, blank.ID)
	}
	return s.onEntries(ctx, ids, func(tx *Session) error {
		now, added := time.Now().UnixMicro(), 0
		for i, blank := range blanks {
			var e memory.Entry
			stored := tx.get(&e, selectEntry, blank.ID)
			if !stored {
				e = memory.Entry{ID: blank.ID, Scope: blank.Scope, Key: blank.Key, State: memory.State{Status: memory.Proposed}}
			}
			changed, err := change(i, &e)
			if err != nil {
				return err
			}
			if !changed {
				continue
			}
			if !stored {
				added++
			}
			tx.putEntry(&e, now)
		}
		return tx.evict(added, limit, now)
	})
}

// onEntries is an update that has some entries to itself.
func (s *Store) onEntries(ctx context.Context, ids []string, change func(*Session) error) error {
	// A lock covers the IDs that begin alike, since PostgreSQL has room for only so many.
	// They are taken in one order, so that two updates cannot wait for each other.
	var names []string
	for _, id := range ids {
		names = append(names, fmt.Sprintf("memory %.2s", id))
	}
	if names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) == 0 {
		return nil
	}
	return s.Update(ctx, names[0], func(tx *Session) error {
		for _, name := range names[1:] {
			tx.engine.lock(tx, name)
		}
		return change(tx)
	})
}

func (s *Session) putEntry(e *memory.Entry, now int64) {
	protected := 0
	if e.Protected() {
		protected = 1
	}
	s.exec(`INSERT INTO memory (id, scope, class, sentence, command, protected, changed, body) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (id) DO UPDATE SET protected = excluded.protected, changed = excluded.changed, body = excluded.body`,
		e.ID, e.Scope, string(e.Key.Class), e.Key.Sentence, e.Key.Command, protected, now, s.encode(e))
}

// evict makes room for the entries that were added just now.
func (s *Session) evict(added, limit int, now int64) error {
	excess := func() (count int) {
		s.get(&count, `SELECT COUNT(*) FROM memory`)
		return count - limit
	}
	if added == 0 {
		return nil
	}
	if n := excess(); n > 0 {
		s.exec(`DELETE FROM memory WHERE id IN (SELECT id FROM memory WHERE protected = 0 AND changed <> $1 ORDER BY changed LIMIT $2`+unlessBusy+`)`, now, n)
		if excess() > 0 {
			return memory.ErrFull
		}
	}
	return nil
}

// SetVectors stores the entries' vectors.
func (s *Store) SetVectors(ctx context.Context, entries []*memory.Entry) error {
	var ids []string
	for _, e := range entries {
		ids = append(ids, e.ID)
	}
	return s.onEntries(ctx, ids, func(tx *Session) error {
		for _, e := range entries {
			tx.exec(`UPDATE memory SET embedder = $1, vector = $2 WHERE id = $3`, e.Embedder, tx.encode(e.Vector), e.ID)
		}
		return nil
	})
}

// DeleteEntry removes a remembered entry.
func (s *Store) DeleteEntry(ctx context.Context, id string) error {
	return s.onEntries(ctx, []string{id}, func(tx *Session) error {
		tx.exec(`DELETE FROM memory WHERE id = $1`, id)
		return nil
	})
}
