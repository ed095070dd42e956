package audit

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/store"
)

const erasurePurpose = "handrail erasure v1"

// Erased says what an erasure did.
type Erased struct {
	Sessions int
	// Live lists the sessions whose evidence is gone but whose state had to stay.
	Live []store.Header
}

// Erase removes the evidence of a user's sessions, and the state of those that have expired.
func (t Trail) Erase(ctx context.Context, user string, now time.Time) (Erased, error) {
	db := t.Store.View(ctx, "")
	headers := db.HeadersWithFact(UserFact, UserOf(t.Keys, user))
	if err := db.Err(); err != nil || len(headers) == 0 {
		return Erased{}, err
	}
	erased, err := t.erase(ctx, headers, now, true)
	if err != nil {
		return erased, err
	}
	return erased, t.Store.Compact(ctx)
}

// Prune removes the evidence and state of up to limit sessions that expired longer ago than age.
func (t Trail) Prune(ctx context.Context, age time.Duration, now time.Time, limit int) (Erased, error) {
	db := t.Store.View(ctx, "")
	headers := db.HeadersExpired(now.Add(-age), limit)
	if err := db.Err(); err != nil {
		return Erased{}, err
	}
	return t.erase(ctx, headers, now, false)
}

// erase replaces each chain with one signed entry that says where it ended, so
// that it still verifies, and a removal by anyone else still shows.
func (t Trail) erase(ctx context.Context, headers []store.Header, now time.Time, evenLive bool) (erased Erased, _ error) {
	for _, listed := range headers {
		err := t.Store.Update(ctx, listed.ID, func(db *store.Session) error {
			h, _ := db.State(nil) // a request may have renewed it since
			if live := h.Expires.After(now); !live {
				db.Forget()
			} else if erased.Live = append(erased.Live, h); !evenLive {
				return nil
			}
			erased.Sessions++
			if h.Seq == 0 {
				return nil
			}
			r := &Record{Time: now.UTC(), Kind: Erasure, Cut: headOf(h)}
			r.Signature = t.Keys.Sign(erasurePurpose, erasureMessage(h.ID, r.Cut))
			err := Append(db, &h, r)
			db.CutChain(h)
			return err
		})
		if err != nil {
			return erased, err
		}
	}
	return erased, nil
}

func erasureMessage(session string, cut gate.Head) []byte {
	return fmt.Appendf(nil, "%d %s %s", cut.Seq, cut.Hash, session)
}

// cutBy returns the head before an entry, if the entry is a signed erasure of all up to it.
func (t Trail) cutBy(e store.Entry) (gate.Head, bool) {
	var r Record
	signed := json.Unmarshal([]byte(e.Body), &r) == nil && r.Kind == Erasure && r.Cut.Seq == e.Seq-1 &&
		t.Keys.Signed(erasurePurpose, erasureMessage(e.Session, r.Cut), r.Signature)
	return r.Cut, signed
}
