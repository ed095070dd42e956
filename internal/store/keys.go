package store

import "database/sql"

// Keys returns the signing keys that replicas share, or "".
func (s *Session) Keys() (ring string) {
	s.each(`SELECT ring FROM keyring`, nil, func(rows *sql.Rows) error { return rows.Scan(&ring) })
	return ring
}

// SetKeys replaces those keys.
func (s *Session) SetKeys(ring string) {
	s.exec(`INSERT INTO keyring VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET ring = excluded.ring`, ring)
}
