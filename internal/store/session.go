package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Session reads and writes one session's documents. It is for one goroutine.
//
// The first error sticks: later calls do nothing, and [Session.Err] reports it.
type Session struct {
	ctx   context.Context
	store *Store
	tx    *sql.Tx // nil outside Update
	id    string
	err   error
}

// View reads a session without locking it. The caller must check [Session.Err].
func (s *Store) View(ctx context.Context, id string) *Session {
	return &Session{ctx: ctx, store: s, id: id}
}

// Update runs change in one transaction, which is durable when Update returns
// nil. Updates of a session are serial across goroutines and processes.
func (s *Store) Update(ctx context.Context, id string, change func(*Session) error) error {
	s.prepare(ctx)
	// database/sql discards the connection of a cancelled transaction, and a scratch store with it.
	tx, err := s.db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return fmt.Errorf("store: %w", err)
	}
	defer tx.Rollback() //nolint:errcheck // a no-op after Commit
	session := &Session{ctx: ctx, store: s, tx: tx, id: id}
	if err := change(session); err != nil && session.err == nil {
		return err
	}
	if session.ok() {
		session.err = tx.Commit()
	}
	return session.Err()
}

// Err returns the first error that the session met.
func (s *Session) Err() error {
	if s.err != nil {
		return fmt.Errorf("store: %w", s.err)
	}
	return nil
}

// ID returns the session's identifier.
func (s *Session) ID() string { return s.id }

// A Header is what the store itself knows of a session.
type Header struct {
	ID string
	// Expires is when the session stops being live.
	Expires time.Time
	// Seq and Hash are the head of its evidence chain.
	Seq  int64
	Hash string
}

// State reads the session's header, and its snapshot into v. It reports whether
// there is a snapshot: an erased session keeps only its header.
func (s *Session) State(v any) (h Header, found bool) {
	h.ID = s.id
	s.each(`SELECT expires, seq, hash, state FROM sessions WHERE id = $1`, []any{s.id}, func(rows *sql.Rows) error {
		var expires int64
		var state sql.RawBytes
		err := rows.Scan(&expires, &h.Seq, &h.Hash, &state)
		h.Expires = time.Unix(expires, 0)
		if found = len(state) > 0; err != nil || !found || v == nil {
			return err
		}
		return json.Unmarshal(state, v)
	})
	return h, found && s.err == nil
}

// SetState replaces the session's header and snapshot.
func (s *Session) SetState(h Header, v any) {
	s.exec(`INSERT INTO sessions VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (id) DO UPDATE SET expires = excluded.expires, seq = excluded.seq, hash = excluded.hash, state = excluded.state`,
		s.id, h.Expires.Unix(), h.Seq, h.Hash, s.encode(v))
}

// Fact reads a named document into v, and reports whether it exists.
func (s *Session) Fact(kind, name string, v any) bool {
	return s.get(v, `SELECT value FROM facts WHERE session = $1 AND kind = $2 AND name = $3`, s.id, kind, name)
}

// SetFact adds or replaces a named document.
func (s *Session) SetFact(kind, name string, v any) {
	s.exec(`INSERT INTO facts VALUES ($1, $2, $3, $4) ON CONFLICT (session, kind, name) DO UPDATE SET value = excluded.value`,
		s.id, kind, name, s.encode(v))
}

// Facts returns all of a session's documents of one kind.
func Facts[T any](s *Session, kind string) []T {
	return documents[T](s, `SELECT value FROM facts WHERE session = $1 AND kind = $2 ORDER BY name`, s.id, kind)
}

// FactNames returns the names of a session's documents of one kind.
func (s *Session) FactNames(kind string) (names []string) {
	s.each(`SELECT name FROM facts WHERE session = $1 AND kind = $2 ORDER BY name`, []any{s.id, kind}, func(rows *sql.Rows) error {
		names = append(names, "")
		return rows.Scan(&names[len(names)-1])
	})
	return names
}

func (s *Session) ok() bool {
	if s.err == nil {
		s.err = s.ctx.Err()
	}
	return s.err == nil
}

func (s *Session) encode(v any) string {
	if !s.ok() {
		return ""
	}
	var data []byte
	data, s.err = json.Marshal(v, jsontext.AllowInvalidUTF8(true))
	return string(data)
}

func (s *Session) get(v any, query string, args ...any) (found bool) {
	s.each(query, args, func(rows *sql.Rows) error {
		found = true
		return scanDocument(rows, v)
	})
	return found && s.err == nil
}

func documents[T any](s *Session, query string, args ...any) (all []T) {
	s.each(query, args, func(rows *sql.Rows) error {
		var v T
		err := scanDocument(rows, &v)
		all = append(all, v)
		return err
	})
	return all
}

func scanDocument(rows *sql.Rows, v any) error {
	var data sql.RawBytes
	if err := rows.Scan(&data); err != nil {
		return err
	}
	return json.Unmarshal(data, v)
}

func (s *Session) each(query string, args []any, scan func(*sql.Rows) error) {
	if !s.ok() {
		return
	}
	rows, err := s.query(query, args)
	if err != nil {
		s.err = err
		return
	}
	for err == nil && rows.Next() {
		err = scan(rows)
	}
	s.err = errors.Join(err, rows.Err(), rows.Close())
}

func (s *Session) exec(query string, args ...any) {
	if s.tx == nil {
		panic("store: write outside Update")
	}
	s.each(query, args, func(*sql.Rows) error { return nil })
}

func (s *Session) query(query string, args []any) (*sql.Rows, error) {
	// The statements are short, and watching the context costs a goroutine for each.
	ctx := context.WithoutCancel(s.ctx)
	known, _ := s.store.prepared.LoadOrStore(query, nil)
	stmt, _ := known.(*sql.Stmt)
	switch {
	case stmt != nil && s.tx != nil:
		return s.tx.StmtContext(ctx, stmt).QueryContext(ctx, args...)
	case stmt != nil:
		return stmt.QueryContext(ctx, args...)
	case s.tx != nil:
		return s.tx.QueryContext(ctx, query, args...)
	}
	return s.store.db.QueryContext(ctx, query, args...)
}

// prepare now and then compiles the queries seen so far. A process that makes
// one decision gains nothing from it, and it cannot be done in a transaction,
// which holds the only connection.
func (s *Store) prepare(ctx context.Context) {
	if s.updates.Add(1)%16 != 0 {
		return
	}
	for query, stmt := range s.prepared.Range {
		if stmt != nil {
			continue
		}
		// A query that fails here fails again, and is reported, when it runs.
		if stmt, err := s.db.PrepareContext(ctx, query.(string)); err == nil {
			s.prepared.Store(query, stmt)
		}
	}
}
