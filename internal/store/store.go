// Package store keeps sessions, evidence, approvals and memory in a database.
//
// It stores documents and knows nothing of what they mean. Its queries keep to
// the SQL that SQLite and PostgreSQL share.
package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"
)

// lockWait is how long a call waits for another process's transaction.
const lockWait = 10 * time.Second

// A Store is an open database. It is safe for concurrent use.
type Store struct{ engine engine }

// An engine is what differs between the databases.
type engine interface {
	// view and update lend a session a connection and a cache while they run their function.
	view(s *Session, read func())
	update(s *Session, change func() error) error

	// These need that loan.
	query(s *Session, st statement, scan func(*sql.Rows) error) error
	// flush carries out the writes that wait.
	flush(s *Session) error
	// lock keeps other updates from using a name until this one ends.
	lock(s *Session, name string)

	compact(context.Context) error
	close() error
	// needsClose reports whether a process should not just exit.
	needsClose() bool
}

type statement struct {
	query string
	args  []any
	// row, if set, names the one row that the query overwrites.
	row string
}

// latest drops the writes that a later one overwrites.
func latest(writes []statement) []statement {
	seen, kept := map[[2]string]bool{}, len(writes)
	for _, st := range slices.Backward(writes) {
		if what := [2]string{st.query, st.row}; st.row != "" {
			if seen[what] {
				continue
			}
			seen[what] = true
		}
		kept--
		writes[kept] = st
	}
	return writes[kept:]
}

// View reads a session without locking it. The caller must check [Session.Err].
func (s *Store) View(ctx context.Context, id string) *Session {
	return &Session{ctx: ctx, engine: s.engine, id: id}
}

// Update runs change in one transaction, which is durable when Update returns
// nil. Updates of a session are serial across goroutines, processes and
// replicas. Nothing is stored if ctx has ended by the time that change returns.
func (s *Store) Update(ctx context.Context, id string, change func(*Session) error) error {
	session := &Session{ctx: ctx, engine: s.engine, id: id, writable: true}
	var refusal error
	err := s.engine.update(session, func() error {
		if session.ok() {
			refusal = change(session)
		}
		if !session.ok() {
			refusal = nil // it may have been drawn from a read that failed
			return session.err
		}
		return refusal
	})
	if refusal != nil {
		return refusal
	}
	session.err = err
	return session.Err()
}

// Compact rewrites the database, so that what was removed cannot be recovered from its files.
func (s *Store) Compact(ctx context.Context) error { return explain(s.engine.compact(ctx)) }

// Close closes the database.
func (s *Store) Close() error { return s.engine.close() }

// Leave is a quicker Close for a process that is about to exit. It may leave files open.
func (s *Store) Leave() error {
	if s.engine.needsClose() {
		return s.Close()
	}
	return nil
}

func eachRow(rows *sql.Rows, scan func(*sql.Rows) error) (err error) {
	defer rows.Close()
	for err == nil && rows.Next() {
		err = scan(rows)
	}
	return errors.Join(err, rows.Err())
}
