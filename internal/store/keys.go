package store

import "database/sql"

// Keys returns the signing keys that replicas share, or "".
func (s *Session) Keys() string {
	// Every event starts here, so it saves round trips to bring along what is asked next.
	const query = `SELECT ring, EXISTS (SELECT 1 FROM labels), expires, COALESCE(seq, 0), COALESCE(hash, ''), COALESCE(state, '')
		FROM keyring LEFT JOIN sessions ON sessions.id = $1`
	return cached(s, key{table: "keyring"}, func() (ring string, size int) {
		s.each(query, []any{s.id}, func(rows *sql.Rows) error {
			var row sessionRow
			var labelled bool
			if err := rows.Scan(&ring, &labelled, unixTime{&row.Expires}, &row.Seq, &row.Hash, &row.state); err != nil {
				return err
			}
			s.cache.set(key{table: "labels"}, labelled, 0)
			s.cache.set(key{table: "sessions", session: s.id}, row, len(row.state))
			return nil
		})
		return ring, len(ring)
	})
}

// SetKeys replaces those keys.
func (s *Session) SetKeys(ring string) {
	s.exec(`INSERT INTO keyring VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET ring = excluded.ring`, ring)
}

// Token returns a token that replicas share, or "".
func (s *Session) Token(name string) (value string) {
	s.each(`SELECT value FROM tokens WHERE name = $1`, []any{name}, func(rows *sql.Rows) error { return rows.Scan(&value) })
	return value
}

// SetToken adds or replaces such a token.
func (s *Session) SetToken(name, value string) {
	s.write(`INSERT INTO tokens VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, value)
}
