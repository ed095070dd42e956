package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"time"
)

// A Session reads and writes one session's documents. It is for one goroutine.
//
// The first error sticks: later calls do nothing, and [Session.Err] reports it.
type Session struct {
	ctx    context.Context
	engine engine
	id     string
	err    error

	// writes wait for the next read that could see them, or for the commit.
	writes          []statement
	writable, wrote bool

	// The rest is the engine's to set.
	lent  bool
	cache *cache
	conn  *sql.Conn
	// begun is set once the database has something to undo.
	begun bool
}

// Err returns the first error that the session met.
func (s *Session) Err() error { return explain(s.err) }

// Context returns the context of the view or the update.
func (s *Session) Context() context.Context { return s.ctx }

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

type sessionRow struct {
	Header
	state string
}

// State reads the session's header, and its snapshot into v. It reports whether
// there is a snapshot: an erased session keeps only its header.
func (s *Session) State(v any) (h Header, found bool) {
	row := s.row()
	return row.Header, s.document(row.state, v)
}

// Snapshot is like [Session.State], but decodes a snapshot only when it has changed, as most decisions leave it alone.
func Snapshot[T interface{ Clone() T }](s *Session) (h Header, v T, found bool) {
	type decoded struct {
		state string
		v     T
	}
	s.connected(func() {
		k, row := key{table: "snapshots", session: s.id}, s.row()
		last, _ := s.cache.values[k].(decoded)
		if last.state != row.state {
			last = decoded{state: row.state}
			if s.document(row.state, &last.v) {
				s.cache.set(k, last, len(row.state))
			}
		}
		h, v, found = row.Header, last.v.Clone(), row.state != "" && s.err == nil
	})
	return h, v, found
}

func (s *Session) row() sessionRow {
	row := cached(s, key{table: "sessions", session: s.id}, func() (row sessionRow, size int) {
		s.peek(`SELECT expires, seq, hash, state FROM sessions WHERE id = $1`, []any{s.id}, func(rows *sql.Rows) error {
			return rows.Scan(unixTime{&row.Expires}, &row.Seq, &row.Hash, &row.state)
		})
		if row.state == "" && s.err == nil {
			s.cache.set(s.allCached(), true, 0)
		}
		return row, len(row.state)
	})
	row.ID = s.id
	return row
}

// allCached marks a session that had no snapshot, and so no facts, when the cache first saw it.
func (s *Session) allCached() key { return key{table: "whole", session: s.id} }

// SetState replaces the session's header and snapshot.
func (s *Session) SetState(h Header, v any) {
	const always, renewed = `UPDATE sessions SET seq = $2, hash = $3, state = $4 WHERE id = $1`, `INSERT INTO sessions VALUES ($1, $5, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET expires = excluded.expires, seq = excluded.seq, hash = excluded.hash, state = excluded.state`
	k, row := key{table: "sessions", session: s.id}, sessionRow{h, s.encode(v)}
	row.Expires = time.Unix(h.Expires.Unix(), 0)
	// Setting the expiry rewrites its index, even if it is the same.
	if old, _ := s.cache.values[k].(sessionRow); old.state != "" && old.Expires.Equal(row.Expires) {
		s.write(always, s.id, h.Seq, h.Hash, row.state)
	} else {
		s.write(renewed, s.id, h.Seq, h.Hash, row.state, h.Expires.Unix())
	}
	s.writes[len(s.writes)-1].row = s.id
	s.cache.set(k, row, len(row.state))
}

// Fact reads a named document into v, and reports whether it exists.
func (s *Session) Fact(kind, name string, v any) bool {
	name = indexable(name)
	return s.document(cached(s, key{"facts", s.id, kind, name}, func() (value string, size int) {
		if s.cache.values[s.allCached()] != nil {
			return "", 0
		}
		s.peek(`SELECT value FROM facts WHERE session = $1 AND kind = $2 AND name = $3`, []any{s.id, kind, name},
			func(rows *sql.Rows) error { return rows.Scan(&value) })
		return value, len(value)
	}), v)
}

// SetFact adds or replaces a named document.
func (s *Session) SetFact(kind, name string, v any) {
	name, value := indexable(name), s.encode(v)
	s.write(`INSERT INTO facts VALUES ($1, $2, $3, $4) ON CONFLICT (session, kind, name) DO UPDATE SET value = excluded.value`,
		s.id, kind, name, value)
	s.cache.set(key{"facts", s.id, kind, name}, value, len(value))
	s.cache.forget(key{table: "all facts", session: s.id, kind: kind})
}

// Facts returns all of a session's documents of one kind. The caller must not change them.
func Facts[T any](s *Session, kind string) []T {
	return cached(s, key{table: "all facts", session: s.id, kind: kind}, func() ([]T, int) {
		const typicalSize = 200
		all := documents[T](s, `SELECT value FROM facts WHERE session = $1 AND kind = $2 ORDER BY name`, s.id, kind)
		return all, typicalSize * len(all)
	})
}

// FactNames returns the names of a session's documents of one kind.
func (s *Session) FactNames(kind string) (names []string) {
	s.each(`SELECT name FROM facts WHERE session = $1 AND kind = $2 ORDER BY name`, []any{s.id, kind}, func(rows *sql.Rows) error {
		names = append(names, "")
		return rows.Scan(&names[len(names)-1])
	})
	return names
}

// document decodes text into v, unless v is nil, and reports whether there was any.
func (s *Session) document(text string, v any) bool {
	if text != "" && v != nil && s.err == nil {
		s.err = decode([]byte(text), v)
	}
	return text != "" && s.err == nil
}

// indexable shortens a name that is too long for one of PostgreSQL's indexes.
func indexable(name string) string {
	const longest = 1024
	if len(name) <= longest {
		return name
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
}
