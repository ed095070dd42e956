package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/handrail/handrail/host"
)

func onFile(path string) database {
	return func() (*Store, error) { return Open(context.Background(), path) }
}

// hold keeps a session's update open until release is called.
func hold(t *testing.T, s *Store, id string) (release func()) {
	var wg sync.WaitGroup
	held, released := make(chan struct{}), make(chan struct{})
	wg.Go(func() { update(t, s, id, func(tx *Session) { tx.State(nil); close(held); <-released }) })
	<-held
	return func() { close(released); wg.Wait() }
}

// queue starts many updates of a held session. They must last until giveUp is called, and end once it has run unblock.
func queue(t *testing.T, s *Store, id string) (giveUp func(unblock func())) {
	var wg sync.WaitGroup
	ctx, cancel := context.WithCancel(t.Context())
	for range 2 * connections {
		wg.Go(func() {
			if err := s.Update(ctx, id, func(*Session) error { return nil }); !errors.Is(err, context.Canceled) {
				t.Errorf("a queued update ended with %v", err)
			}
		})
	}
	time.Sleep(100 * time.Millisecond)
	return func(unblock func()) { cancel(); unblock(); wg.Wait() }
}

func TestAnotherProcessesLockStopsNoReader(t *testing.T) {
	db := onFile(filepath.Join(t.TempDir(), "a.db"))
	s := db.open(t)
	defer hold(t, db.open(t), "s")()
	defer queue(t, s, "s")(func() {})
	view := s.View(t.Context(), "s")
	if view.Headers(); view.Err() != nil {
		t.Error(view.Err())
	}
}

func testBusySessionStopsNoOther(t *testing.T, db database) {
	s := db.open(t)
	release := hold(t, db.open(t), "busy")
	giveUp := queue(t, s, "busy")
	update(t, s, "other", func(tx *Session) { tx.SetState(Header{}, 1) })
	giveUp(release) // the first in the queue waits within the database
}

func testCountersInEitherOrder(t *testing.T, db database) {
	now := time.Now()
	runs := race(t, db, func(s *Store, i int) {
		update(t, s, fmt.Sprint("session", i), func(tx *Session) {
			for j := range 2 {
				tx.SetCharge(fmt.Sprint("counter", (i+j)%2), fmt.Sprint(i), 1, now, now.Add(time.Hour))
			}
		})
	})
	if got := db.open(t).View(t.Context(), "").Charged("counter0", "", now); got != float64(runs) {
		t.Errorf("charged %v, want %v", got, runs)
	}
}

func TestAgentsCannotUnlockTheFile(t *testing.T) {
	const variable = "STORE_TEST_PASSER_BY"
	if path := os.Getenv(variable); path != "" {
		onFile(path).open(t)
		return
	}
	path := filepath.Join(t.TempDir(), "a.db")
	s := onFile(path).open(t)
	update(t, s, "s", func(tx *Session) { tx.SetState(Header{}, 1) })
	for _, name := range []string{path, path + "-shm"} {
		_, _ = host.Local().ReadFile(name, 1) // as when an action runs it as a script
	}
	passerBy := exec.Command(os.Args[0], "-test.run="+t.Name())
	passerBy.Env = append(os.Environ(), variable+"="+path)
	if out, err := passerBy.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if _, err := os.Stat(path + "-wal"); err != nil {
		t.Errorf("another process removed the journal that this one writes to: %v", err)
	}
}
