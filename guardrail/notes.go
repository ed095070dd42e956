package guardrail

import (
	"context"
	"time"

	"github.com/handrail/handrail/internal/store"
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
