package audit

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/handrail/handrail/internal/keyring"
	"github.com/handrail/handrail/internal/store"
)

// A Trail is the evidence of all sessions.
type Trail struct {
	Store *store.Store
	Keys  *keyring.Ring
}

// Open opens the keys and the store, making them on first use. They are in the
// PostgreSQL database at url, or if that is empty, in home.
func Open(ctx context.Context, home, url string) (t Trail, err error) {
	if url == "" {
		if t.Keys, err = keyring.Load(home); err == nil {
			t.Store, err = store.Open(ctx, filepath.Join(home, "handrail.db"))
		}
		return t, err
	}
	if t.Store, err = store.Connect(ctx, url); err != nil {
		return t, err
	}
	if ring := t.Store.View(ctx, "").Keys(); ring != "" {
		t.Keys, err = keyring.Parse([]byte(ring))
	} else {
		t.Keys, err = t.changeKeys(ctx, func(r *keyring.Ring) *keyring.Ring { return r })
	}
	if err != nil {
		return t, errors.Join(err, t.Store.Close())
	}
	return t, nil
}

// RotateShared is [keyring.Rotate] for the keys in a database.
func (t Trail) RotateShared(ctx context.Context, revoke bool) (*keyring.Ring, error) {
	return t.changeKeys(ctx, func(r *keyring.Ring) *keyring.Ring { return r.Rotated(revoke) })
}

func (t Trail) changeKeys(ctx context.Context, change func(*keyring.Ring) *keyring.Ring) (ring *keyring.Ring, _ error) {
	err := t.Store.Update(ctx, "keys", func(db *store.Session) (err error) {
		if stored := db.Keys(); stored == "" {
			ring = keyring.New()
		} else if ring, err = keyring.Parse([]byte(stored)); err != nil {
			return err
		}
		ring = change(ring)
		db.SetKeys(ring.Encode())
		return nil
	})
	return ring, err
}
