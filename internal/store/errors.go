package store

import (
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// explain says what a person can do about a failure of the store.
func explain(err error) error {
	var advice string
	switch sqliteCode(err) {
	case sqlite3.SQLITE_BUSY:
		advice = "; another process has kept it locked"
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		advice = "; see whether its disk is full"
	case sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN:
		advice = "; the file and its folder must be writable"
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		advice = "; it is damaged: restore it from a backup, or move it away to start afresh"
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("store: %w%s", err, advice)
}

func sqliteCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return sqlite3.SQLITE_OK
}
