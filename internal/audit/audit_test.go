package audit

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/keyring"
	"github.com/handrail/handrail/internal/store"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

type fixture struct {
	Trail
	t    *testing.T
	home string
	raw  *sql.DB
}

// newFixture has four entries each in kim's expired session "old", kim's live one "new", and lee's expired one "other".
func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, home: t.TempDir()}
	var err error
	if f.Trail, err = Open(t.Context(), f.home, ""); err != nil {
		t.Fatal(err)
	}
	if f.raw, err = sql.Open("sqlite", filepath.Join(f.home, "handrail.db")); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.raw.Close(); f.Store.Close() })
	for i := range 4 {
		verdict := []event.Verdict{event.Allow, event.Deny}[i%2]
		f.add("old", "kim", -48*time.Hour, verdict)
		f.add("new", "kim", time.Hour, verdict)
		f.add("other", "lee", -time.Hour, verdict)
	}
	return f
}

func (f *fixture) add(session, user string, expires time.Duration, verdict event.Verdict) {
	if err := f.Store.Update(f.t.Context(), session, func(db *store.Session) error {
		h, _ := db.State(nil)
		h.Expires = now.Add(expires)
		r := &Record{Time: now, Kind: Decision, User: UserOf(f.Keys, user), Tool: "evidence-of-" + user, Verdict: &verdict}
		if verdict != event.Allow {
			r.Reasons = []event.Reason{{Rule: "scope"}}
		}
		err := Append(db, &h, r)
		db.SetFact(UserFact, UserOf(f.Keys, user), true)
		db.SetState(h, "state-of-"+session)
		return err
	}); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) exec(query string, args ...any) {
	if _, err := f.raw.Exec(query, args...); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) checkpoint() *Checkpoint {
	c, err := f.Checkpoint(f.t.Context())
	if err != nil {
		f.t.Fatal(err)
	}
	return c
}

func (f *fixture) problems(c *Checkpoint) (all string) {
	r, err := f.Verify(f.t.Context(), c)
	if err != nil {
		f.t.Fatal(err)
	}
	for _, fault := range r.Faults {
		all += fault.Session + ": " + fault.Problem
	}
	return all
}

// rehash covers up tampering as well as someone without the keys can.
func (f *fixture) rehash() {
	var head gate.Head
	for _, e := range f.Store.View(f.t.Context(), "old").Chain(0, 100) {
		head = head.Next([]byte(e.Body))
		f.exec(`UPDATE evidence SET hash = $1 WHERE n = $2`, head.Hash, e.N)
	}
	f.exec(`UPDATE sessions SET seq = $1, hash = $2 WHERE id = 'old'`, head.Seq, head.Hash)
}

func TestVerify(t *testing.T) {
	const edit = `UPDATE evidence SET body = replace(body, 'deny', 'allow') WHERE session = 'old' AND seq = 2`
	for name, tt := range map[string]struct {
		sql            string
		rehash         bool
		alone, against string
	}{
		"untouched":     {`SELECT 1`, false, "", ""},
		"edited":        {edit, false, "entry 2 was edited", "entry 2 was edited"},
		"removed":       {`DELETE FROM evidence WHERE session = 'old' AND seq = 2`, false, "entry 2 was removed", "entry 2 was removed"},
		"start removed": {`DELETE FROM evidence WHERE session = 'old' AND seq < 3`, false, "entry 1 was removed", "entry 1 was removed"},
		"reordered": {
			`UPDATE evidence SET seq = -seq WHERE session = 'old' AND seq IN (2, 3); UPDATE evidence SET seq = 5 + seq WHERE seq < 0`,
			false, "entry 2 was edited or moved", "entry 2 was edited or moved",
		},
		"tail cut":            {`DELETE FROM evidence WHERE session = 'old' AND seq = 4`, false, "tail was cut", "tail was cut"},
		"tail cut, concealed": {`DELETE FROM evidence WHERE session = 'old' AND seq = 4`, true, "", "tail was cut"},
		"edited, concealed":   {edit, true, "", "rewritten"},
		"session removed":     {`DELETE FROM evidence WHERE session = 'old'; DELETE FROM sessions WHERE id = 'old'`, false, "", "it is gone"},
		"unsigned erasure": {
			`DELETE FROM evidence WHERE session = 'old' AND seq < 4;
			UPDATE evidence SET body = '{"kind":"erasure","cut":{"seq":3,"hash":""}}' WHERE session = 'old'`, false, "entry 1 was removed", "entry 1 was removed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			c := f.checkpoint()
			f.add("new", "kim", time.Hour, event.Allow)
			if f.exec(tt.sql); tt.rehash {
				f.rehash()
			}
			for _, with := range []struct {
				c    *Checkpoint
				want string
			}{{nil, tt.alone}, {c, tt.against}} {
				if got := f.problems(with.c); !strings.Contains(got, with.want) || (got == "") != (with.want == "") {
					t.Errorf("with checkpoint %t: got %q, want %q", with.c != nil, got, with.want)
				}
			}
		})
	}
}

func TestCheckpointIsSigned(t *testing.T) {
	f := newFixture(t)
	c := f.checkpoint()
	var err error
	if f.Keys, err = keyring.Rotate(f.home, false); err != nil || f.problems(c) != "" {
		t.Fatalf("after rotating the keys: %v", err)
	}
	delete(c.Heads, "old")
	if _, err := f.Verify(t.Context(), c); err == nil {
		t.Error("an altered checkpoint was accepted")
	}
}

func TestEraseAndPrune(t *testing.T) {
	f := newFixture(t)
	c := f.checkpoint()
	stored := func(text string) bool {
		names, _ := filepath.Glob(filepath.Join(f.home, "handrail.db*"))
		for _, name := range names {
			if data, _ := os.ReadFile(name); bytes.Contains(data, []byte(text)) {
				return true
			}
		}
		return false
	}
	erased, err := f.Erase(t.Context(), " Kim", now)
	if err != nil || erased.Sessions != 2 || len(erased.Live) != 1 {
		t.Fatalf("%+v, %v", erased, err)
	}
	if stored("evidence-of-kim") || stored("state-of-old") || !stored("state-of-new") || !stored("evidence-of-lee") {
		t.Error("erased too little or too much")
	}
	f.add("new", "kim", time.Hour, event.Allow)
	f.add("old", "lee", -48*time.Hour, event.Allow)
	if erased, err = f.Prune(t.Context(), 24*time.Hour, now, 100); err != nil || erased.Sessions != 1 {
		t.Fatalf("%+v, %v", erased, err)
	}
	if got := f.problems(c); got != "" {
		t.Error(got)
	}
}

func TestLatestThenAfter(t *testing.T) {
	f := newFixture(t)
	filter := Filter{User: "kim", Tool: "evidence-*", Verdicts: []event.Verdict{event.Deny}}
	entries, end, err := f.Latest(t.Context(), filter, 3)
	if err != nil || len(entries) != 3 || entries[0].Seq != 2 || entries[2].Session != "new" {
		t.Fatalf("%+v, %v", entries, err)
	}
	f.add("other", "lee", 0, event.Deny)
	f.add("new", "kim", 0, event.Deny)
	if entries, _, err = f.After(t.Context(), filter, end); err != nil || len(entries) != 1 || entries[0].Seq != 5 {
		t.Errorf("%+v, %v", entries, err)
	}
}
