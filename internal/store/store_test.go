package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/handrail/handrail/internal/pgtest"
	_ "github.com/handrail/handrail/internal/seeded"
)

// A database gives a new handle on itself at each call, as a process or a replica would have.
type database func() (*Store, error)

func (d database) open(t *testing.T) *Store {
	t.Helper()
	s, err := d()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// TestDatabases runs one suite on every engine.
func TestDatabases(t *testing.T) {
	suite := map[string]func(*testing.T, database){
		"updates are serial":              testUpdatesAreSerial,
		"a failed update changes nothing": testFailedUpdate,
		"reads match a model":             testModel,
		"a shared counter is exact":       testSharedCounter,
		"counters in either order":        testCountersInEitherOrder,
		"odd names and text":              testOddText,
		"evidence":                        testEvidence,
		"expiry":                          testExpiry,
		"memory":                          testMemoryEntries,
		"memory in either order":          testMemoryInEitherOrder,
		"an outage's trial":               testOutageTrial,
		"a newer format":                  testNewerFormat,
	}
	run := func(t *testing.T, fresh func(*testing.T) database) {
		for name, test := range suite {
			t.Run(name, func(t *testing.T) { test(t, fresh(t)) })
		}
	}
	t.Run("scratch", func(t *testing.T) {
		run(t, func(t *testing.T) database {
			return sync.OnceValues(func() (*Store, error) { return Open(t.Context(), Scratch) })
		})
	})
	t.Run("sqlite", func(t *testing.T) {
		run(t, func(t *testing.T) database {
			path := filepath.Join(t.TempDir(), "odd ?#% name.db")
			return func() (*Store, error) { return Open(t.Context(), path) }
		})
	})
	t.Run("postgres", func(t *testing.T) {
		server := pgtest.Start(t)
		fresh := func(t *testing.T) database {
			url := server.Database()
			return func() (*Store, error) { return Connect(t.Context(), url) }
		}
		run(t, fresh)
		t.Run("sessions share no lock", func(t *testing.T) { testNoSharedLock(t, fresh(t)) })
		t.Run("a busy session stops no other", func(t *testing.T) { testBusySessionStopsNoOther(t, fresh(t)) })
	})
}

func update(t *testing.T, s *Store, id string, change func(*Session)) {
	t.Helper()
	if err := s.Update(t.Context(), id, func(tx *Session) error { change(tx); return nil }); err != nil {
		t.Error(err)
	}
}

// race runs work many times at once, on several handles that are opened at once too.
func race(t *testing.T, db database, work func(s *Store, n int)) (runs int) {
	const handles, goroutines, each = 4, 4, 10
	var wg sync.WaitGroup
	for h := range handles {
		open := sync.OnceValues(db)
		for g := range goroutines {
			wg.Go(func() {
				s, err := open()
				if err != nil {
					t.Error(err)
					return
				}
				t.Cleanup(func() { s.Close() })
				for i := range each {
					work(s, (h*goroutines+g)*each+i)
				}
			})
		}
	}
	wg.Wait()
	return handles * goroutines * each
}

func testUpdatesAreSerial(t *testing.T, db database) {
	runs := race(t, db, func(s *Store, i int) {
		// An update that fails must not take those beside it along.
		_ = s.Update(t.Context(), "s", func(tx *Session) error {
			tx.SetState(Header{}, -1000)
			if i%2 == 0 {
				tx.FactNames("any")
			}
			return errors.New("no")
		})
		update(t, s, "s", func(tx *Session) {
			var n int
			h, _ := tx.State(&n)
			tx.SetState(h, n+1)
		})
	})
	var n int
	if db.open(t).View(t.Context(), "s").State(&n); n != runs {
		t.Errorf("counted to %d, want %d", n, runs)
	}
}

func testFailedUpdate(t *testing.T, db database) {
	s := db.open(t)
	for name, fail := range map[string]func(*Session, context.CancelFunc) error{
		"caller":  func(*Session, context.CancelFunc) error { return errors.New("no") },
		"context": func(_ *Session, cancel context.CancelFunc) error { cancel(); return nil },
		"panic":   func(tx *Session, _ context.CancelFunc) error { tx.Chain(0, 1); panic("no") },
		"query": func(tx *Session, _ context.CancelFunc) error {
			tx.AddEvidence(Entry{Seq: 1})
			tx.AddEvidence(Entry{Seq: 1})
			tx.Chain(0, 1)
			return nil
		},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		err := errors.New("panicked")
		func() {
			defer func() { _ = recover() }()
			err = s.Update(ctx, "s", func(tx *Session) error {
				tx.SetState(Header{}, 1)
				return fail(tx, cancel)
			})
		}()
		cancel()
		view := s.View(t.Context(), "s")
		if _, found := view.State(nil); err == nil || found || len(view.Headers()) > 0 || view.Err() != nil {
			t.Errorf("a failure of the %s left state behind, or gave no error: %v, %v", name, err, view.Err())
		}
	}
}

// testModel holds the caches of two handles to a plain map.
func testModel(t *testing.T, db database) {
	handles, run := []*Store{db.open(t), db.open(t)}, 0
	rapid.Check(t, func(rt *rapid.T) {
		run++
		id, model := fmt.Sprint(run), map[string]int{}
		agree := func(s *Session, model map[string]int) {
			switch rapid.IntRange(0, 2).Draw(rt, "read") {
			case 0:
				var want []int
				for _, name := range slices.Sorted(maps.Keys(model)) {
					want = append(want, model[name])
				}
				if got := Facts[int](s, "k"); !slices.Equal(got, want) {
					rt.Fatalf("Facts = %v, want %v (%v)", got, want, s.Err())
				}
			case 1:
				var got int
				name := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(rt, "name")
				if s.Fact("k", name, &got); got != model[name] {
					rt.Fatalf("Fact = %v, want %v (%v)", got, model[name], s.Err())
				}
			}
		}
		for range 6 {
			next := maps.Clone(model)
			if rapid.SampledFrom(handles).Draw(rt, "writer").Update(t.Context(), id, func(tx *Session) error {
				for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "forget"}), 0, 3).Draw(rt, "writes") {
					if name == "forget" {
						tx.Forget()
						clear(next)
					} else {
						next[name] = rapid.IntRange(1, 9).Draw(rt, "value")
						tx.SetFact("k", name, next[name])
					}
					agree(tx, next)
				}
				if rapid.Bool().Draw(rt, "fails") {
					return errors.New("no")
				}
				return nil
			}) == nil {
				model = next
			}
			agree(rapid.SampledFrom(handles).Draw(rt, "reader").View(t.Context(), id), model)
		}
	})
}

func testSharedCounter(t *testing.T, db database) {
	const most = 50.5
	now := time.Now()
	race(t, db, func(s *Store, i int) {
		update(t, s, fmt.Sprint("session", i), func(tx *Session) {
			if tx.Charged("refunds", "", now) < most {
				tx.SetCharge("refunds", fmt.Sprint(i), 0.5, now, now.Add(time.Hour))
			}
		})
	})
	if got := db.open(t).View(t.Context(), "").Charged("refunds", "", now); got != most {
		t.Errorf("charged %v, want %v", got, most)
	}
}

func testNoSharedLock(t *testing.T, db database) {
	s, now := db.open(t), time.Now()
	work := func(tx *Session) {
		tx.SetState(Header{}, 1)
		tx.AddEvidence(Entry{Seq: 1})
		tx.SetApproval(tx.ID(), now, now.Add(time.Hour), 1)
		tx.SetNote(tx.ID(), now, now.Add(time.Hour), 1)
		tx.Chain(0, 1)
	}
	update(t, s, "expired", func(tx *Session) {
		tx.SetApproval("old", now, now, 1)
		tx.SetNote("old", now.Add(-time.Hour), now, 1)
	})
	update(t, s, "outer", func(tx *Session) {
		work(tx)
		update(t, s, "inner", work)
	})
}

func testOddText(t *testing.T, db database) {
	writer, reader := db.open(t), db.open(t)
	var long strings.Builder
	for i := range 3000 {
		fmt.Fprint(&long, i*i*7919%1000)
	}
	names := []string{"", "a\x00b", "a\x00c", "\xff", "\xfe", `'; DROP TABLE facts; --`, "$1 %_\\", long.String()}
	update(t, writer, "s\x00", func(tx *Session) {
		for i, name := range names {
			tx.SetFact("k", name, i)
			tx.AddText("t", int64(i), name, i, "x"+name, fmt.Sprint("folded", i))
			tx.SetLabel(name+"id", name+"path", 1, i)
		}
	})
	view := reader.View(t.Context(), "s\x00")
	for i, name := range names {
		got, texts := -1, Texts[int](view, "t", fmt.Sprint("ded", i), 9)
		view.Fact("k", name, &got)
		if labels := Labels[int](view, name+"path", -1); got != i || len(texts) != 1 || texts[0].About != i || !slices.Equal(labels, []int{i}) {
			t.Errorf("%.20q: fact %d, texts %.20v, labels %v (%v)", name, got, texts, labels, view.Err())
		}
	}
	if latest := LatestTexts[int](view, "t", 2); len(latest) != 2 || latest[0].About != len(names)-1 || !view.HasLabels() {
		t.Errorf("the latest texts are %.20v", latest)
	}
}

func testEvidence(t *testing.T, db database) {
	s, expires := db.open(t), time.Unix(1e9, 0)
	for seq := range int64(3) {
		for _, id := range []string{"a", "B"} {
			update(t, s, id, func(tx *Session) {
				tx.AddEvidence(Entry{Seq: seq + 1, Hash: fmt.Sprint("hash", seq), Body: fmt.Sprint(id, "100%", seq)})
				tx.SetState(Header{Seq: seq + 1, Expires: expires}, 1)
				tx.SetFact("user", id, true)
			})
		}
	}
	view := s.View(t.Context(), "a")
	if all := view.EvidenceAfter(0, 9); len(all) != 6 || all[5].Session != "B" || len(view.EvidenceBefore(math.MaxInt64, Search{Text: "0%2"}, 9)) != 2 ||
		len(view.EvidenceBefore(6, Search{Session: "B"}, 9)) != 2 || len(view.EvidenceBefore(9, Search{Objections: true}, 9)) != 0 {
		t.Errorf("the evidence is %v (%v)", all, view.Err())
	}
	update(t, s, "a", func(tx *Session) {
		tx.Forget()
		tx.CutChain(Header{Seq: 3})
	})
	if err := s.Compact(t.Context()); err != nil {
		t.Fatal(err)
	}
	counts := []int{len(view.Chain(0, 9)), len(view.Headers()), len(view.LatestHeaders(9)), len(view.HeadersExpired(time.Now(), 9)), len(view.HeadersWithFact("user", "B"))}
	if !slices.Equal(counts, []int{1, 2, 1, 1, 1}) {
		t.Errorf("after erasing one session, the counts are %v (%v)", counts, view.Err())
	}
}

func testExpiry(t *testing.T, db database) {
	writer, now := db.open(t), time.Now()
	update(t, writer, "s", func(tx *Session) {
		tx.SetApproval("a", now, now.Add(time.Minute), 1)
		tx.SetNote("n", now, now.Add(time.Minute), 1)
		tx.SetRule("/p", "r", 1)
		tx.SetKeys("ring")
	})
	view := db.open(t).View(t.Context(), "")
	for at, want := range map[time.Time]bool{now: true, now.Add(time.Hour): false} {
		if view.Approval("a", at, new(int)) != want || view.Note("n", at, new(int)) != want {
			t.Errorf("at %v, found is not %v (%v)", at, want, view.Err())
		}
	}
	if len(Rules[int](view, "/p")) != 1 || len(Rules[int](view, "")) != 1 || len(Rules[int](view, "/q")) != 0 || view.Keys() != "ring" {
		t.Errorf("the rule or the keys are lost (%v)", view.Err())
	}
}

func testNewerFormat(t *testing.T, db database) {
	first := db.open(t)
	update(t, first, "", func(tx *Session) { tx.exec(`INSERT INTO migrations VALUES (999)`) })
	if s, err := db(); s != first && (err == nil || !strings.Contains(err.Error(), "upgrade Handrail")) {
		t.Errorf("got %v", err)
	}
}

func TestDamagedFileIsNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	if err := os.WriteFile(path, []byte(strings.Repeat("not a database ", 99)), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}

func TestErrorsKeepThePasswordOut(t *testing.T) {
	server := pgtest.Start(t)
	for _, url := range []string{"postgres://u:hunter2@x:port/db", "mysql://u:hunter2@x/db", strings.Replace(server.Database(), "handrail@", "nobody:hunter2@", 1)} {
		if _, err := Connect(t.Context(), url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}
