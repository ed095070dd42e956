package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/store"
)

const checkpointPurpose = "handrail checkpoint v1"

// A Checkpoint lists the head of every chain. Kept elsewhere, it shows a chain
// that was later cut short or rewritten, which the chain alone cannot.
type Checkpoint struct {
	Time      time.Time            `json:"time"`
	Heads     map[string]gate.Head `json:"heads"`
	Signature []byte               `json:"signature,omitempty"`
}

func (c Checkpoint) message() ([]byte, error) {
	c.Signature = nil
	return json.Marshal(c, json.Deterministic(true))
}

// Checkpoint signs the current heads.
func (t Trail) Checkpoint(ctx context.Context) (*Checkpoint, error) {
	c, db := &Checkpoint{Time: time.Now().UTC(), Heads: map[string]gate.Head{}}, t.Store.View(ctx, "")
	for _, h := range db.Headers() {
		if h.Seq > 0 {
			c.Heads[h.ID] = headOf(h)
		}
	}
	message, err := c.message()
	c.Signature = t.Keys.Sign(checkpointPurpose, message)
	return c, errors.Join(db.Err(), err)
}

// A Report is what verifying found.
type Report struct {
	Sessions int   `json:"sessions"`
	Entries  int64 `json:"entries"`
	// Erased counts the entries that signed erasures account for.
	Erased int64   `json:"erased"`
	Faults []Fault `json:"faults"`
}

// A Fault is the first thing wrong with a session's chain.
type Fault struct {
	Session string `json:"session"`
	Problem string `json:"problem"`
}

// Verify checks every chain, and holds them to a checkpoint if there is one.
func (t Trail) Verify(ctx context.Context, c *Checkpoint) (Report, error) {
	var r Report
	promised := map[string]gate.Head{}
	if c != nil {
		if message, err := c.message(); err != nil || !t.Keys.Signed(checkpointPurpose, message, c.Signature) {
			return r, errors.New("the checkpoint was altered, or was not signed by this guard's keys")
		}
		maps.Copy(promised, c.Heads)
	}
	all := t.Store.View(ctx, "")
	for _, h := range all.Headers() {
		db := t.Store.View(ctx, h.ID)
		r.Sessions++
		if problem := t.verifyChain(db, h, promised[h.ID], &r); db.Err() != nil {
			return r, db.Err()
		} else if problem != "" {
			r.Faults = append(r.Faults, Fault{h.ID, problem})
		}
		delete(promised, h.ID)
	}
	for _, session := range slices.Sorted(maps.Keys(promised)) {
		r.Faults = append(r.Faults, Fault{session, "the checkpoint lists it, but it is gone"})
	}
	return r, all.Err()
}

// verifyChain walks one chain. Entries that a running guard adds after h was read are checked too.
func (t Trail) verifyChain(db *store.Session, h store.Header, promised gate.Head, r *Report) (problem string) {
	var head gate.Head
	for rows := db.Chain(-1, page); len(rows) > 0; rows = db.Chain(head.Seq, page) {
		for _, e := range rows {
			if e.Seq != head.Seq+1 {
				cut, ok := t.cutBy(e)
				if !ok {
					return fmt.Sprintf("entry %d was removed", head.Seq+1)
				}
				if cut.Seq == promised.Seq && cut != promised {
					return fmt.Sprintf("entry %d is not the one in the checkpoint: the chain was rewritten", cut.Seq)
				}
				r.Erased += cut.Seq - head.Seq
				head = cut
			}
			r.Entries++
			switch head = head.Next([]byte(e.Body)); {
			case head.Hash != e.Hash || !ofSession(e):
				return fmt.Sprintf("entry %d was edited or moved", e.Seq)
			case head.Seq == promised.Seq && head != promised:
				return fmt.Sprintf("entry %d is not the one in the checkpoint: the chain was rewritten", e.Seq)
			case head.Seq == h.Seq && head.Hash != h.Hash:
				return fmt.Sprintf("entry %d is not the one that the session recorded: the chain was rewritten", e.Seq)
			}
		}
	}
	switch want := max(h.Seq, promised.Seq); {
	case head.Seq < want:
		return fmt.Sprintf("the chain ends at entry %d, but had %d: its tail was cut", head.Seq, want)
	case head.Seq > 0 && h.Expires.Unix() == 0:
		return "it has evidence, but the session itself was removed"
	}
	return ""
}

// ofSession reports whether a chain's first record names the session that it is filed under. The hashes tie the rest to it.
func ofSession(e store.Entry) bool {
	var r struct {
		Session string `json:"session"`
	}
	return e.Seq > 1 || json.Unmarshal([]byte(e.Body), &r) == nil && r.Session == strings.ToValidUTF8(e.Session, "\uFFFD")
}
