// Package store keeps sessions, evidence, approvals and memory in a database.
//
// It stores documents and knows nothing of what they mean. Its queries keep to
// the SQL that SQLite and PostgreSQL share.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Scratch is the path of a store that lives in memory.
const Scratch = ":memory:"

// lockWait is how long a call waits for another process's transaction.
const lockWait = 10 * time.Second

// A Store is an open database. It is safe for concurrent use.
type Store struct {
	db *sql.DB

	updates  atomic.Int64
	prepared sync.Map // query → *sql.Stmt, or nil until it is prepared
}

// Open opens the database at path, creating and migrating it as needed.
func Open(ctx context.Context, path string) (*Store, error) {
	s, err := open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open store %s: %w", path, err)
	}
	return s, nil
}

func open(ctx context.Context, path string) (*Store, error) {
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
	// SQLite has one writer, and queueing here is fairer than its polling for the lock.
	db.SetMaxOpenConns(1)
	// Switching a new file to WAL does not wait for other processes that are doing the same.
	for deadline := time.Now().Add(lockWait); ; time.Sleep(5 * time.Millisecond) {
		if err = migrate(ctx, db); !isBusy(err) || time.Now().After(deadline) {
			break
		}
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Store{db: db}, nil
}

func isBusy(err error) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code()&0xff == sqlite3.SQLITE_BUSY
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }
