package store

import (
	"fmt"
	"slices"
	"time"
)

// Charged returns the total of a counter's live charges, leaving out one. In an
// update, it keeps the other sessions that share the counter from asking until the commit.
func (s *Session) Charged(counter, except string, now time.Time) (total float64) {
	if s.writable {
		s.engine.lock(s, "counter "+counter)
	}
	s.get(&total, `SELECT CAST(COALESCE(SUM(amount), 0) AS TEXT) FROM charges WHERE counter = $1 AND id <> $2 AND expires > $3`, counter, except, now.Unix())
	return total
}

// SetCharge adds or replaces a charge, and drops those of its counter that have expired.
func (s *Session) SetCharge(counter, id string, amount float64, now, expires time.Time) {
	s.write(`INSERT INTO charges VALUES ($1, $2, $3, $4) ON CONFLICT (counter, id) DO UPDATE SET amount = excluded.amount, expires = excluded.expires`,
		counter, id, amount, expires.Unix())
	s.write(`DELETE FROM charges WHERE counter = $1 AND id IN (SELECT id FROM charges WHERE counter = $1 AND expires <= $2`+unlessBusy+`)`, counter, now.Unix())
}

// SetRule saves a rule for a project.
func (s *Session) SetRule(project, id string, v any) {
	s.exec(`INSERT INTO rules VALUES ($1, $2, $3) ON CONFLICT (project, id) DO UPDATE SET body = excluded.body`, project, id, s.encode(v))
}

// DeleteRule removes a rule from whichever project has it.
func (s *Session) DeleteRule(id string) { s.exec(`DELETE FROM rules WHERE id = $1`, id) }

// Rules returns the rules of a project, or of all if it is empty.
func Rules[T any](s *Session, project string) []T {
	return documents[T](s, `SELECT body FROM rules WHERE project = $1 OR $1 = '' ORDER BY project, id`, project)
}

// SetLabel adds or replaces the label of a file, which can be found by its path or its size.
func (s *Session) SetLabel(id, path string, size int64, v any) {
	s.exec(`INSERT INTO labels VALUES ($1, $2, $3, $4) ON CONFLICT (id) DO UPDATE SET path = excluded.path, size = excluded.size, body = excluded.body`,
		indexable(id), indexable(path), size, s.encode(v))
}

// DeleteLabel removes a label.
func (s *Session) DeleteLabel(id string) { s.exec(`DELETE FROM labels WHERE id = $1`, indexable(id)) }

// HasLabels reports whether any file is labelled.
func (s *Session) HasLabels() bool {
	return cached(s, key{table: "labels"}, func() (bool, int) { return s.get(new(int), `SELECT 1 FROM labels LIMIT 1`), 0 })
}

// Labels returns the labels with a path or a size, or all of them if the path is empty. One with both comes twice.
func Labels[T any](s *Session, path string, size int64) []T {
	if path == "" {
		return documents[T](s, `SELECT body FROM labels ORDER BY path, id`)
	}
	by := func(column string, value any) []T {
		return cached(s, key{table: "labels", kind: column, name: fmt.Sprint(value)}, func() (all []T, _ int) {
			s.peek(`SELECT body FROM labels WHERE `+column+` = $1`, []any{value}, collect(&all))
			return all, len(path)
		})
	}
	return slices.Concat(by("path", indexable(path)), by("size", size))
}
