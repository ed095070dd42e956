package store

import (
	"database/sql"
	"strings"
	"time"
)

// An Entry is one link of a session's evidence chain.
type Entry struct {
	// N orders the entries of all sessions.
	N          int64
	Session    string
	Seq        int64
	Hash, Body string
}

// AddEvidence appends an entry to the session's chain.
func (s *Session) AddEvidence(e Entry) {
	s.write(`INSERT INTO evidence (session, seq, hash, body) VALUES ($1, $2, $3, $4)`, s.id, e.Seq, e.Hash, e.Body)
}

// Chain returns up to limit entries of the session's chain that come after seq.
func (s *Session) Chain(seq int64, limit int) []Entry {
	return s.entries(`SELECT n, session, seq, hash, body FROM evidence WHERE session = $1 AND seq > $2 ORDER BY seq LIMIT $3`, s.id, seq, limit)
}

// A Search narrows the evidence down. The zero Search finds all.
type Search struct {
	Session string
	// Text is the start of the hash, or is in the body.
	Text string
	// Objections asks for the entries that give reasons.
	Objections bool
}

// EvidenceBefore returns, newest first, up to limit of the entries that come before n.
func (s *Session) EvidenceBefore(n int64, search Search, limit int) []Entry {
	query := `SELECT n, session, seq, hash, body FROM evidence WHERE n < $1 AND (hash LIKE $2 || '%' ESCAPE '^' OR body LIKE '%' || $2 || '%' ESCAPE '^')`
	if search.Session != "" {
		return s.entries(query+` AND session = $4 ORDER BY seq DESC LIMIT $3`, n, likeLiteral(search.Text), limit, search.Session)
	}
	if search.Objections {
		query += ` AND body LIKE '%"reasons":%'`
	}
	return s.entries(query+` ORDER BY n DESC LIMIT $3`, n, likeLiteral(search.Text), limit)
}

// EvidenceAfter returns, oldest first, up to limit entries of any session that come after n.
func (s *Session) EvidenceAfter(n int64, limit int) []Entry {
	return s.entries(`SELECT n, session, seq, hash, body FROM evidence WHERE n > $1 ORDER BY n LIMIT $2`, n, limit)
}

func likeLiteral(text string) string {
	return strings.NewReplacer("^", "^^", "%", "^%", "_", "^_").Replace(text)
}

func (s *Session) entries(query string, args ...any) (all []Entry) {
	s.each(query, args, func(rows *sql.Rows) error {
		var e Entry
		err := rows.Scan(&e.N, &e.Session, &e.Seq, &e.Hash, &e.Body)
		all = append(all, e)
		return err
	})
	return all
}

// Headers returns the header of every session, and an empty one for any that has evidence but no header.
func (s *Session) Headers() []Header {
	return s.headers(`SELECT id, expires, seq, hash FROM sessions
		UNION SELECT DISTINCT session, 0, 0, '' FROM evidence WHERE session NOT IN (SELECT id FROM sessions) ORDER BY 1`)
}

// HeadersWithFact returns the headers of the sessions that have a named document.
func (s *Session) HeadersWithFact(kind, name string) []Header {
	return s.headers(`SELECT id, expires, seq, hash FROM sessions JOIN facts ON session = id AND kind = $1 AND name = $2 ORDER BY id`, kind, name)
}

// HeadersExpired returns the headers of up to limit sessions that expired before a time and are not yet erased.
func (s *Session) HeadersExpired(before time.Time, limit int) []Header {
	return s.headers(`SELECT id, expires, seq, hash FROM sessions WHERE expires < $1 AND state <> '' LIMIT $2`, before.Unix(), limit)
}

// LatestHeaders returns the headers of the sessions that expire last and are not erased.
func (s *Session) LatestHeaders(limit int) []Header {
	return s.headers(`SELECT id, expires, seq, hash FROM sessions WHERE state <> '' ORDER BY expires DESC LIMIT $1`, limit)
}

func (s *Session) headers(query string, args ...any) (all []Header) {
	s.each(query, args, func(rows *sql.Rows) error {
		var h Header
		err := rows.Scan(&h.ID, unixTime{&h.Expires}, &h.Seq, &h.Hash)
		all = append(all, h)
		return err
	})
	return all
}

// CutChain removes all of the session's evidence but its newest entry, which h describes.
func (s *Session) CutChain(h Header) {
	s.exec(`DELETE FROM evidence WHERE session = $1 AND seq < $2`, s.id, h.Seq)
	s.exec(`UPDATE sessions SET seq = $2, hash = $3 WHERE id = $1`, s.id, h.Seq, h.Hash)
}

// Forget removes everything about the session but its header and its evidence.
func (s *Session) Forget() {
	s.exec(`UPDATE sessions SET state = '' WHERE id = $1`, s.id)
	s.exec(`DELETE FROM facts WHERE session = $1`, s.id)
	s.exec(`DELETE FROM texts WHERE session = $1`, s.id)
	s.exec(`DELETE FROM approvals WHERE session = $1`, s.id)
}
