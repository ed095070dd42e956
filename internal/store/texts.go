package store

import (
	"database/sql"
	"strings"
)

// A Text is something that a session was told or has read, with a document that describes it.
type Text[T any] struct {
	Seq   int64
	About T
	Body  string
}

// AddText records a text. [Texts] searches it by its folded form, and [TaggedTexts] by its tag.
func (s *Session) AddText(kind string, seq int64, tag string, about any, body, folded string) {
	// A database's text is valid UTF-8 without NUL; a tool's output need not be.
	body = strings.ToValidUTF8(strings.ReplaceAll(body, "\x00", " "), "\uFFFD")
	s.write(`INSERT INTO texts VALUES ($1, $2, $3, $4, $5, $6, $7)`, s.id, kind, seq, tag, s.encode(about), folded, body)
	s.cache.forget(key{table: "texts", session: s.id, kind: kind})
	s.cache.size += len(body) // it is held until it is written
}

// Texts returns the newest texts of one kind whose folded form contains needle, newest first.
func Texts[T any](s *Session, kind, needle string, limit int) []Text[T] {
	return texts[T](s, `SELECT seq, about, body FROM texts
		WHERE session = $1 AND kind = $2 AND folded LIKE '%' || $3 || '%' ORDER BY seq DESC LIMIT $4`, s.id, kind, needle, limit)
}

// LatestTexts is like [Texts] with no needle. It is for one limit to a kind, and the caller must not change what it returns.
func LatestTexts[T any](s *Session, kind string, limit int) []Text[T] {
	return cached(s, key{table: "texts", session: s.id, kind: kind}, func() (all []Text[T], size int) {
		all = texts[T](s, `SELECT seq, about, body FROM texts WHERE session = $1 AND kind = $2 ORDER BY seq DESC LIMIT $3`, s.id, kind, limit)
		for _, t := range all {
			size += len(t.Body)
		}
		return all, size
	})
}

// FirstTexts is like [Texts], but returns the oldest, oldest first.
func FirstTexts[T any](s *Session, kind, needle string, limit int) []Text[T] {
	return texts[T](s, `SELECT seq, about, body FROM texts
		WHERE session = $1 AND kind = $2 AND folded LIKE '%' || $3 || '%' ORDER BY seq LIMIT $4`, s.id, kind, needle, limit)
}

// TaggedTexts returns the newest texts of one kind that have a tag, newest first.
func TaggedTexts[T any](s *Session, kind, tag string, limit int) []Text[T] {
	return texts[T](s, `SELECT seq, about, body FROM texts WHERE session = $1 AND kind = $2 AND tag = $3 ORDER BY seq DESC LIMIT $4`, s.id, kind, tag, limit)
}

func texts[T any](s *Session, query string, args ...any) (all []Text[T]) {
	s.each(query, args, func(rows *sql.Rows) error {
		var t Text[T]
		var about sql.RawBytes
		if err := rows.Scan(&t.Seq, &about, &t.Body); err != nil {
			return err
		}
		err := decode(about, &t.About)
		all = append(all, t)
		return err
	})
	return all
}
