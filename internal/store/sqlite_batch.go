package store

import (
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// lite is SQLite, on one connection at which callers take turns.
//
// Updates that arrive together share a transaction, and so the cost of syncing
// it. Each is a savepoint within it, and none returns before the commit.
type lite struct {
	db      *sql.DB
	path    string
	scratch bool
	unlist  []func()

	// waiting counts the callers that queue for mu, which guards all that follows.
	waiting  atomic.Int32
	mu       sync.Mutex
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	// batch is the open transaction, if there is one.
	batch *batch
	// cache is true for as long as no other process writes, which moves version.
	cache   cache
	version int64
	broken  error
}

type batch struct {
	began time.Time
	// writes are those of the updates that have succeeded, and that SQLite has yet to see.
	writes []statement
	done   chan struct{}
	err    error
}

const (
	// longestBatch bounds how long an update waits for others to join it.
	longestBatch = 4 * time.Millisecond
	// scratchWrites is how many writes a store in memory gathers, having no commit to wait for.
	scratchWrites = 256
	largestCache  = 8 << 20
)

func (e *lite) acquire() {
	e.waiting.Add(1)
	e.mu.Lock()
	e.waiting.Add(-1)
}

// release ends a turn. The last in the queue commits for all.
func (e *lite) release() {
	defer e.mu.Unlock()
	full := e.cache.size > largestCache
	switch b := e.batch; {
	case b == nil:
	case full, e.scratch && len(b.writes) > scratchWrites:
		e.commit()
	case !e.scratch && (e.waiting.Load() == 0 || time.Since(b.began) > longestBatch):
		e.commit()
	}
	if full {
		e.cache.clear()
	}
}

func (e *lite) view(s *Session, read func()) {
	e.acquire()
	defer e.release()
	// A view looks once for what others wrote, so it sees at least all that came before it.
	if s.err = e.broken; s.err == nil && s.cache == nil && e.batch == nil {
		s.err = e.refresh()
	}
	if s.err == nil {
		s.lent, s.cache = true, &e.cache
		read()
		s.lent = false
	}
}

// refresh empties the cache if another process has written.
func (e *lite) refresh() error {
	if e.scratch {
		return nil
	}
	before := e.version
	err := e.query(nil, statement{query: `PRAGMA data_version`}, func(rows *sql.Rows) error { return rows.Scan(&e.version) })
	if e.version != before {
		e.cache.clear()
	}
	return err
}

func (e *lite) update(s *Session, change func() error) error {
	var b *batch
	var err error
	_ = patiently(func() error {
		if b, err = e.join(s, change); b == nil {
			return err // change has not run
		}
		return nil
	})
	if err != nil || e.scratch {
		return err
	}
	<-b.done
	return b.err
}

// join makes a change within the open batch.
func (e *lite) join(s *Session, change func() error) (b *batch, err error) {
	e.acquire()
	defer e.release()
	if !s.ok() {
		return nil, s.err
	}
	if err := e.begin(); err != nil {
		return nil, err
	}
	b, s.lent, s.cache = e.batch, true, &e.cache
	err = errPanicked
	defer func() {
		if err != nil && s.wrote && e.batch == b {
			e.undo(s)
		}
	}()
	if err = change(); err == nil && s.begun {
		err = e.exec(`RELEASE change`)
	}
	if err == nil {
		b.writes = append(b.writes, s.writes...)
	}
	return b, err
}

var errPanicked = errors.New("the update panicked")

func (e *lite) begin() error {
	if e.batch != nil || e.broken != nil {
		return e.broken
	}
	if err := e.exec(`BEGIN IMMEDIATE`); err != nil {
		return err
	}
	e.batch = &batch{began: time.Now(), done: make(chan struct{})}
	return e.endOn(e.refresh())
}

func (e *lite) flush(s *Session) error {
	if err := e.drain(); err != nil || len(s.writes) == 0 {
		return err
	}
	if !s.begun {
		if err := e.exec(`SAVEPOINT change`); err != nil {
			return err
		}
		s.begun = true
	}
	writes := s.writes
	s.writes = nil
	return e.execAll(writes)
}

// drain carries out the batch's writes.
func (e *lite) drain() error {
	if e.batch == nil {
		return nil
	}
	writes := e.batch.writes
	e.batch.writes = nil
	return e.endOn(e.execAll(writes))
}

// undo takes one update out of the batch, and out of the cache.
func (e *lite) undo(s *Session) {
	if e.drain() == nil && s.begun {
		// This fails if SQLite has given up the whole transaction, as it does on a full disk.
		_ = e.endOn(errors.Join(e.exec(`ROLLBACK TO change`), e.exec(`RELEASE change`)))
	}
	e.cache.clear()
}

func (e *lite) commit() {
	if e.batch != nil && e.drain() == nil && e.endOn(e.exec(`COMMIT`)) == nil {
		close(e.batch.done)
		e.batch = nil
	}
}

// endOn fails the whole batch if there is an error, which it returns.
func (e *lite) endOn(err error) error {
	if err == nil || e.batch == nil {
		return err
	}
	_ = e.exec(`ROLLBACK`) // SQLite may have done so already
	e.batch.err = err
	close(e.batch.done)
	e.batch = nil
	e.cache.clear()
	if e.scratch {
		e.broken = err // updates that have returned are lost
	}
	return err
}
