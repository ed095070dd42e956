package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/handrail/handrail/internal/locked"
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
		source = fmt.Sprintf("file:%s?_txlock=immediate&_pragma=journal_mode(wal)&_pragma=synchronous(full)",
			(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath())
	}
	db, err := sql.Open("sqlite", source)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	err = patiently(func() error { return migrate(ctx, db, sqliteSchema) })
	e := &lite{db: db, path: path, scratch: path == Scratch, prepared: map[string]*sql.Stmt{}}
	if err == nil {
		e.conn, err = db.Conn(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if !e.scratch {
		e.unlist = []func(){locked.Add(path), locked.Add(path + "-shm")}
	}
	return e, nil
}

var errCheckpoint = errors.New("another process is using the journal, which may still hold what was removed; try again")

// patiently repeats try while another process is in its way. SQLite's own wait would keep
// all callers from the connection, heed no context, and look too seldom to get past a busy server.
func patiently(try func() error) error {
	for began := time.Now(); ; {
		err := try()
		waited := time.Since(began)
		if sqliteCode(err) != sqlite3.SQLITE_BUSY && !errors.Is(err, errCheckpoint) || waited > lockWait {
			return err
		}
		time.Sleep(rand.N(min(time.Millisecond+waited/4, 10*time.Millisecond)))
	}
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
	for _, st := range latest(all) {
		if err := e.exec(st.query, st.args...); err != nil {
			return err
		}
	}
	return nil
}

func (e *lite) query(_ *Session, st statement, scan func(*sql.Rows) error) error {
	// A reader waits only for a process that is recovering the journal or removing it, and before the first row.
	err := patiently(func() error {
		stmt, err := e.statement(st.query)
		if err != nil {
			return err
		}
		rows, err := stmt.Query(st.args...) //nolint:rowserrcheck // eachRow checks
		if err != nil {
			return err
		}
		return eachRow(rows, scan)
	})
	switch sqliteCode(err) {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_NOMEM:
		// SQLite may have rolled the batch back, and would then commit the rest of it write by write.
		return e.endOn(err)
	}
	return err
}

// lock has nothing to do, since SQLite has one writer.
func (*lite) lock(*Session, string) {}

func (e *lite) compact(context.Context) error {
	e.acquire()
	defer e.release()
	e.commit()
	if err := patiently(func() error { return e.exec(`VACUUM`) }); err != nil {
		return err
	}
	return e.query(nil, statement{query: `PRAGMA wal_checkpoint(TRUNCATE)`}, func(rows *sql.Rows) error {
		var busy, pages, moved int
		if err := rows.Scan(&busy, &pages, &moved); err != nil || busy == 0 {
			return err
		}
		return errCheckpoint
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
	for _, unlist := range e.unlist {
		defer unlist()
	}
	for _, stmt := range e.prepared {
		stmt.Close()
	}
	return errors.Join(e.conn.Close(), e.db.Close())
}

var errClosed = errors.New("it is closed")
