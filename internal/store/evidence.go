package store

import "database/sql"

// An Entry is one link of a session's evidence chain.
type Entry struct {
	Seq        int64
	Hash, Body string
}

// AddEvidence appends an entry to the session's chain.
func (s *Session) AddEvidence(e Entry) {
	s.exec(`INSERT INTO evidence VALUES ($1, $2, $3, $4)`, s.id, e.Seq, e.Hash, e.Body)
}

// Evidence returns the session's chain, oldest first.
func (s *Session) Evidence() (chain []Entry) {
	s.each(`SELECT seq, hash, body FROM evidence WHERE session = $1 ORDER BY seq`, []any{s.id}, func(rows *sql.Rows) error {
		var e Entry
		err := rows.Scan(&e.Seq, &e.Hash, &e.Body)
		chain = append(chain, e)
		return err
	})
	return chain
}
