package store

import (
	"database/sql"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var errNotDocument = errors.New("a stored document is damaged")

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

func decode(data []byte, v any) error {
	// The error could quote the document, and so is left out.
	if json.Unmarshal(data, v) != nil {
		return errNotDocument
	}
	return nil
}

func (s *Session) get(v any, query string, args ...any) (found bool) {
	s.each(query, args, func(rows *sql.Rows) error {
		found = true
		return scanDocument(rows, v)
	})
	return found && s.err == nil
}

func documents[T any](s *Session, query string, args ...any) (all []T) {
	s.each(query, args, collect(&all))
	return all
}

func collect[T any](all *[]T) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		var v T
		err := scanDocument(rows, &v)
		*all = append(*all, v)
		return err
	}
}

func scanDocument(rows *sql.Rows, v any) error {
	var data sql.RawBytes
	if err := rows.Scan(&data); err != nil {
		return err
	}
	return decode(data, v)
}

// A unixTime scans a column of seconds.
type unixTime struct{ into *time.Time }

func (t unixTime) Scan(column any) error {
	var seconds sql.NullInt64
	err := seconds.Scan(column)
	*t.into = time.Unix(seconds.Int64, 0)
	return err
}

// each runs a query, after the writes that wait.
func (s *Session) each(query string, args []any, scan func(*sql.Rows) error) {
	s.connected(func() {
		s.flush()
		s.peek(query, args, scan)
	})
}

// peek is like each for a row that no waiting write touches: one that would be in the cache if any did.
func (s *Session) peek(query string, args []any, scan func(*sql.Rows) error) {
	if s.ok() {
		s.err = s.engine.query(s, statement{query: query, args: args}, scan)
	}
}

// exec is a write that may change anything.
func (s *Session) exec(query string, args ...any) {
	s.write(query, args...)
	s.flush()
	s.cache.clear()
}

// write is a write that can wait. The caller keeps the cache true.
func (s *Session) write(query string, args ...any) {
	if !s.writable {
		panic("store: write outside Update")
	}
	s.writes, s.wrote = append(s.writes, statement{query: query, args: args}), true
}

func (s *Session) flush() {
	if s.ok() {
		s.err = s.engine.flush(s)
	}
}

func (s *Session) connected(read func()) {
	if s.lent {
		read()
	} else if s.ok() {
		s.engine.view(s, read)
	}
}
