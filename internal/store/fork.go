package store

// StateOf reads another session's snapshot into v, and reports whether it has one.
func (s *Session) StateOf(other string, v any) bool {
	return s.get(v, `SELECT state FROM sessions WHERE id = $1 AND state <> ''`, other)
}

// CopyFacts gives a new session another's documents of one kind.
func (s *Session) CopyFacts(from, kind string) {
	s.exec(`INSERT INTO facts SELECT CAST($1 AS TEXT), kind, name, value FROM facts WHERE session = $2 AND kind = $3`, s.id, from, kind)
}

// CopyTexts gives a new session another's texts of one kind, up to a sequence number.
func (s *Session) CopyTexts(from, kind string, upTo int64) {
	s.exec(`INSERT INTO texts SELECT CAST($1 AS TEXT), kind, seq, tag, about, folded, body FROM texts WHERE session = $2 AND kind = $3 AND seq <= $4`,
		s.id, from, kind, upTo)
}
