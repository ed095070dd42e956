package store

import "time"

// Note reads a note into v, and reports whether there is one.
func (s *Session) Note(name string, now time.Time, v any) bool {
	return s.get(v, `SELECT value FROM notes WHERE name = $1 AND expires > $2`, indexable(name), now.Unix())
}

// SetNote adds or replaces a note, and drops a few that have expired.
func (s *Session) SetNote(name string, now, expires time.Time, v any) {
	s.write(`INSERT INTO notes VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET expires = excluded.expires, value = excluded.value`,
		indexable(name), expires.Unix(), s.encode(v))
	s.write(`DELETE FROM notes WHERE name IN (SELECT name FROM notes WHERE expires <= $1 LIMIT 8`+unlessBusy+`)`, now.Unix())
}
