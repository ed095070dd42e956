package store

import (
	"context"
	"time"
)

// SetApproval records a question that waits for a person, and drops those that have expired.
func (s *Session) SetApproval(id string, now, expires time.Time, v any) {
	s.write(`DELETE FROM approvals WHERE id IN (SELECT id FROM approvals WHERE expires <= $1`+unlessBusy+`)`, now.Unix())
	s.write(`INSERT INTO approvals VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET expires = excluded.expires, body = excluded.body`, id, s.id, expires.Unix(), s.encode(v))
}

// DeleteApproval removes a question that no longer waits.
func (s *Session) DeleteApproval(id string) {
	s.write(`DELETE FROM approvals WHERE id = $1 AND session = $2`, id, s.id)
}

// Approval reads a question of any session into v, and reports whether it still waits.
func (s *Session) Approval(id string, now time.Time, v any) bool {
	return s.get(v, `SELECT body FROM approvals WHERE id = $1 AND expires > $2`, id, now.Unix())
}

// Approvals returns the waiting questions of all sessions, oldest first.
func Approvals[T any](ctx context.Context, s *Store, now time.Time) ([]T, error) {
	view := s.View(ctx, "")
	all := documents[T](view, `SELECT body FROM approvals WHERE expires > $1 ORDER BY expires, id`, now.Unix())
	return all, view.Err()
}
