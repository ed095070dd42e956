package store

import (
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestUpdatesAreSerial(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd ?#% name.db")
	const handles, each = 8, 20
	var wg sync.WaitGroup
	for range handles {
		wg.Go(func() {
			s, err := Open(t.Context(), path)
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
			for range each {
				if err := s.Update(t.Context(), "s", func(tx *Session) error {
					var n int
					h, _ := tx.State(&n)
					tx.SetState(h, n+1)
					return nil
				}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	var n int
	if mustOpen(t, path).View(t.Context(), "s").State(&n); n != handles*each {
		t.Errorf("counted to %d, want %d", n, handles*each)
	}
}

func TestFailedUpdateChangesNothing(t *testing.T) {
	s := mustOpen(t, Scratch)
	for name, fail := range map[string]func(*Session) error{
		"caller": func(*Session) error { return errors.New("no") },
		"query": func(tx *Session) error {
			tx.AddEvidence(Entry{Seq: 1})
			tx.AddEvidence(Entry{Seq: 1})
			return nil
		},
	} {
		err := s.Update(t.Context(), "s", func(tx *Session) error {
			tx.SetState(Header{}, 1)
			return fail(tx)
		})
		if _, found := s.View(t.Context(), "s").State(nil); err == nil || found {
			t.Errorf("a failure of the %s left state behind, or gave no error: %v", name, err)
		}
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	if _, err := mustOpen(t, path).db.Exec(`INSERT INTO migrations VALUES (999)`); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), "upgrade Handrail") {
		t.Errorf("got %v", err)
	}
}

func mustOpen(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}
