package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// connections is the most that one process opens.
	connections = 16
	// patience bounds a query or an update, so that a database that has gone silent gives an error.
	patience = 3 * lockWait
)

// Connect opens the PostgreSQL database at a URL, creating and migrating its tables as needed.
func Connect(ctx context.Context, url string) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// The parser's error quotes the URL, and cannot always find the password in it.
		return nil, errors.New("the database URL is not of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE?OPTIONS, or names a file that cannot be read")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = lockWait
	}
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	if err = db.PingContext(ctx); err == nil {
		err = migrate(ctx, db, postgresSchema)
	}
	if err != nil {
		return nil, errors.Join(explain(err), db.Close())
	}
	return &Store{postgres{db, &turns{queues: map[string]*turn{}}}}, nil
}

// postgres keeps nothing between calls, so that any replica can take the next.
type postgres struct {
	db    *sql.DB
	turns *turns
}

func (postgres) view(s *Session, read func()) {
	if s.cache == nil {
		s.cache = new(cache)
	}
	s.lent = true
	read()
	s.lent = false
}

// update sends writes in runs, each with the next read or the commit, to save round trips.
func (e postgres) update(s *Session, change func() error) (err error) {
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	// Queueing in the database would let one session take every connection.
	leave, err := e.turns.take(ctx, s.id)
	if err != nil {
		return err
	}
	defer leave()
	if s.conn, err = e.db.Conn(ctx); err != nil {
		return err
	}
	defer s.conn.Close()
	defer func() {
		if s.begun {
			// If this fails, the connection is gone, and the transaction with it.
			_ = e.send(s, statement{query: `ROLLBACK`})
		}
	}()
	s.ctx, s.lent, s.cache = ctx, true, new(cache)
	// The lock is a statement of its own, so those after it see what its last holder wrote.
	s.writes = []statement{{query: `BEGIN ISOLATION LEVEL READ COMMITTED`}, {
		query: `SELECT set_config('lock_timeout', $1, true), set_config('idle_in_transaction_session_timeout', $2, true)`,
		args:  []any{fmt.Sprint(lockWait.Milliseconds()), fmt.Sprint(patience.Milliseconds())},
	}}
	e.lock(s, s.id)
	if s.ok() {
		err = change()
	}
	if err != nil || s.err != nil {
		return errors.Join(err, s.err)
	}
	if err = e.send(s, append(s.writes, statement{query: `COMMIT`})...); err == nil {
		s.begun = false
	}
	return err
}

func (postgres) lock(s *Session, name string) {
	s.write(`SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, name)
	s.flush()
}

func (e postgres) flush(s *Session) error {
	writes := s.writes
	if s.writes = nil; len(writes) == 0 {
		return nil
	}
	s.begun = true
	return e.send(s, writes...)
}

func (postgres) send(s *Session, all ...statement) error {
	var batch pgx.Batch
	for _, st := range latest(all) {
		st = st.forPostgres()
		batch.Queue(st.query, st.args...)
	}
	// Giving up on a commit would leave its outcome unknown.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), patience)
	defer cancel()
	return s.conn.Raw(func(conn any) error { return conn.(*stdlib.Conn).Conn().SendBatch(ctx, &batch).Close() })
}

func (e postgres) query(s *Session, st statement, scan func(*sql.Rows) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), patience)
	defer cancel()
	run := e.db.QueryContext
	if s.conn != nil {
		run = s.conn.QueryContext
	}
	st = st.forPostgres()
	rows, err := run(ctx, st.query, st.args...) //nolint:rowserrcheck // eachRow checks
	if err != nil {
		return err
	}
	return eachRow(rows, scan)
}

// unlessBusy ends a query for rows to clear away: another transaction that has one is not waited for.
const unlessBusy = ` /* unless busy */`

func (st statement) forPostgres() statement {
	st.query = strings.Replace(st.query, unlessBusy, ` FOR UPDATE SKIP LOCKED`, 1)
	for i, arg := range st.args {
		// PostgreSQL's text is valid UTF-8 without NUL; a file's name need not be.
		if text, ok := arg.(string); ok && (!utf8.ValidString(text) || strings.Contains(text, "\x00")) {
			st.args = slices.Clone(st.args)
			st.args[i] = strconv.QuoteToASCII(text)
		}
	}
	return st
}

// compact frees the space of removed rows for reuse. Rewriting the tables would stop every replica.
func (e postgres) compact(ctx context.Context) error {
	_, err := e.db.ExecContext(ctx, `VACUUM sessions, facts, texts, evidence, approvals`)
	return err
}

func (postgres) needsClose() bool { return true }

func (e postgres) close() error { return e.db.Close() }
