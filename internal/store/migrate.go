package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
)

// Migrations run in the order of their names. A released one never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

func migrate(ctx context.Context, db *sql.DB) error {
	steps, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	const current = `SELECT COALESCE(MAX(version), 0) FROM migrations`
	var version int
	if db.QueryRowContext(ctx, current).Scan(&version) == nil && version == len(steps) {
		return nil
	}

	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // a no-op after Commit
	if _, err := tx.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY)`); err != nil {
		return err
	}
	if err := tx.QueryRowContext(ctx, current).Scan(&version); err != nil {
		return err
	}
	if version > len(steps) {
		return fmt.Errorf("its format is version %d, and this Handrail knows versions up to %d: upgrade Handrail", version, len(steps))
	}
	for _, step := range steps[version:] {
		script, err := migrations.ReadFile("migrations/" + step.Name())
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, string(script)); err != nil {
			return fmt.Errorf("migration %s: %w", step.Name(), err)
		}
		version++
		if _, err := tx.ExecContext(ctx, `INSERT INTO migrations VALUES ($1)`, version); err != nil {
			return err
		}
	}
	return tx.Commit()
}
