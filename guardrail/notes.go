package guardrail

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/store"
	"github.com/handrail/handrail/internal/store/dialogue"
)

// Note decodes a note into v, and reports whether there is one.
//
// Notes let the code that feeds a guard keep a little state of its own, as JSON,
// where all processes and replicas see it. They play no part in a decision.
func (g *Guard) Note(ctx context.Context, key string, v any) (found bool, err error) {
	db := g.store.View(ctx, "")
	return db.Note(key, g.now(), v), db.Err()
}

// SetNote keeps a note for a time. Erasure does not reach notes, so they should hold nothing private.
func (g *Guard) SetNote(ctx context.Context, key string, v any, ttl time.Duration) error {
	return g.store.Update(ctx, "note "+key, func(db *store.Session) error {
		db.SetNote(key, g.now(), g.now().Add(ttl), v)
		return nil
	})
}

func (k keeper) Keep(ctx context.Context, notes dialogue.Notes) error {
	return k.guard.store.Update(ctx, "note "+newID(), func(db *store.Session) error {
		setNotes(db, notes, k.guard.now())
		return nil
	})
}

// notesKey carries notes through [Guard.Check], whose signature is public, to its commit.
type notesKey struct{}

func (k keeper) Check(ctx context.Context, action event.Event, ifAllowed dialogue.Notes) (event.Decision, error) {
	return k.guard.Check(context.WithValue(ctx, notesKey{}, ifAllowed), action)
}

// keepNotes writes the notes that wait for a decision.
func (s *session) keepNotes(ctx context.Context, d *event.Decision) {
	if notes, ok := ctx.Value(notesKey{}).(dialogue.Notes); ok && d.Verdict == event.Allow {
		setNotes(s.Session, notes, s.now)
	}
}

func setNotes(db *store.Session, notes dialogue.Notes, now time.Time) {
	for _, key := range slices.Sorted(maps.Keys(notes)) { // in one order, so that two writers cannot deadlock
		db.SetNote(key, now, now.Add(dialogue.Remembered), notes[key])
	}
}
