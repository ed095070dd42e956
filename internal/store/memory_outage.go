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
func (s *Store) ClaimTrial(ctx context.Context, model string, last, now time.Time) (claimed bool, _ error) {
	err := s.Update(ctx, "outage "+model, func(tx *Session) error {
		if claimed = tx.get(new(int), `SELECT 1 FROM outages WHERE model = $1 AND last_try = $2`, model, last.UnixMilli()); claimed {
			tx.write(`UPDATE outages SET last_try = $1 WHERE model = $2`, now.UnixMilli(), model)
		}
		return nil
	})
	return claimed && err == nil, err
}

// AddFailure counts a step that a model failed.
func (s *Store) AddFailure(ctx context.Context, model string, now time.Time) error {
	return s.Update(ctx, "outage "+model, func(tx *Session) error {
		tx.write(`INSERT INTO outages VALUES ($1, 1, $2)
			ON CONFLICT (model) DO UPDATE SET failures = outages.failures + 1, last_try = excluded.last_try`, model, now.UnixMilli())
		return nil
	})
}

// EndOutage forgets a model's failures.
func (s *Store) EndOutage(ctx context.Context, model string) error {
	return s.Update(ctx, "outage "+model, func(tx *Session) error {
		tx.write(`DELETE FROM outages WHERE model = $1`, model)
		return nil
	})
}
