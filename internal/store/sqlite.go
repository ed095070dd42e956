package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

// Scratch is the path of a store that lives in memory.
const Scratch = ":memory:"

// Open opens the SQLite database at path, creating and migrating it as needed.
func Open(ctx context.Context, path string) (*Store, error) {
	e, err := openSQLite(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, explain(err))
	}
	return &Store{e}, nil
}

func openSQLite(ctx context.Context, path string) (*lite, error) {
	source := path
	if path != Scratch {
		// SQLite would create the file readable by all, and gives its journals the same mode.
		f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			err = f.Close()
		}
		if err != nil && !errors.Is(err, os.ErrExist) {
			return nil, err
		}
		source = fmt.Sprintf("file:%s?_txlock=immediate&_pragma=busy_timeout(%d)&_pragma=journal_mode(wal)&_pragma=synchronous(full)",
			(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath(), lockWait.Milliseconds())
	}
	db, err := sql.Open("sqlite", source)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	// Switching a new file to WAL does not wait for other processes that are doing the same.
	for deadline := time.Now().Add(lockWait); ; time.Sleep(5 * time.Millisecond) {
		if err = migrate(ctx, db, sqliteSchema); sqliteCode(err) != sqlite3.SQLITE_BUSY || time.Now().After(deadline) {
			break
		}
	}
	e := &lite{db: db, path: path, scratch: path == Scratch, prepared: map[string]*sql.Stmt{}}
	if err == nil {
		e.conn, err = db.Conn(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return e, nil
}

// statement returns a query compiled. What runs it passes no context: the
// statements are short, and watching one costs a goroutine for each.
func (e *lite) statement(query string) (stmt *sql.Stmt, err error) {
	if stmt = e.prepared[query]; stmt == nil {
		if stmt, err = e.conn.PrepareContext(context.Background(), query); err == nil {
			e.prepared[query] = stmt
		}
	}
	return stmt, err
}

func (e *lite) exec(query string, args ...any) error {
	stmt, err := e.statement(query)
	if err == nil {
		_, err = stmt.Exec(args...)
	}
	return err
}

func (e *lite) execAll(all []statement) error {
	for _, st := range all {
		if err := e.exec(st.query, st.args...); err != nil {
			return err
		}
	}
	return nil
}

func (e *lite) query(_ *Session, st statement, scan func(*sql.Rows) error) error {
	stmt, err := e.statement(st.query)
	if err != nil {
		return err
	}
	rows, err := stmt.Query(st.args...) //nolint:rowserrcheck // eachRow checks
	if err != nil {
		return err
	}
	return eachRow(rows, scan)
}

// lock has nothing to do, since SQLite has one writer.
func (*lite) lock(*Session, string) {}

func (e *lite) compact(context.Context) error {
	e.acquire()
	defer e.release()
	e.commit()
	if err := e.exec(`VACUUM`); err != nil {
		return err
	}
	return e.query(nil, statement{query: `PRAGMA wal_checkpoint(TRUNCATE)`}, func(rows *sql.Rows) error {
		var busy, pages, moved int
		if err := rows.Scan(&busy, &pages, &moved); err != nil || busy == 0 {
			return err
		}
		return errors.New("another process is using the journal, which may still hold what was removed; try again")
	})
}

// needsClose lets the log of writes grow over several short-lived processes. Closing folds
// it into the database and removes it, which costs three syncs; leaving it costs the next
// process a read of it. What it holds is durable either way.
func (e *lite) needsClose() bool {
	const longest = 400 << 10
	log, err := os.Stat(e.path + "-wal")
	return err == nil && log.Size() > longest
}

func (e *lite) close() error {
	e.acquire()
	defer e.release()
	if e.commit(); errors.Is(e.broken, errClosed) {
		return nil
	}
	e.broken = errClosed
	for _, stmt := range e.prepared {
		stmt.Close()
	}
	return errors.Join(e.conn.Close(), e.db.Close())
}

var errClosed = errors.New("it is closed")
