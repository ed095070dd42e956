package store

import (
	"context"
	"database/sql"
	"time"
)

// Outage returns how many steps in a row a model has failed, and when it last failed or was tried.
func (s *Store) Outage(ctx context.Context, model string) (failures int, last time.Time, err error) {
	view := s.View(ctx, "")
	var millis int64
	view.each(`SELECT failures, last_try FROM outages WHERE model = $1`, []any{model}, func(rows *sql.Rows) error {
		return rows.Scan(&failures, &millis)
	})
	return failures, time.UnixMilli(millis), view.Err()
}

// ClaimTrial moves that time from last to now, and reports false if another caller moved it first.
func (s *Store) ClaimTrial(ctx context.Context, model string, last, now time.Time) (bool, error) {
	result, err := s.db.ExecContext(ctx, `UPDATE outages SET last_try = $1 WHERE model = $2 AND last_try = $3`,
		now.UnixMilli(), model, last.UnixMilli())
	if err != nil {
		return false, err
	}
	changed, err := result.RowsAffected()
	return changed > 0, err
}

// AddFailure counts a step that a model failed.
func (s *Store) AddFailure(ctx context.Context, model string, now time.Time) error {
	_, err := s.db.ExecContext(ctx, `INSERT INTO outages VALUES ($1, 1, $2)
		ON CONFLICT (model) DO UPDATE SET failures = outages.failures + 1, last_try = excluded.last_try`, model, now.UnixMilli())
	return err
}

// EndOutage forgets a model's failures.
func (s *Store) EndOutage(ctx context.Context, model string) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM outages WHERE model = $1`, model)
	return err
}
