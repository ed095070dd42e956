package permission

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"modernc.org/sqlite"

	"github.com/handrail/handrail/internal/effects/sql"
)

const (
	maxStatement = 1 << 20
	// maxAccesses stops nested WITH queries from expanding without end.
	maxAccesses = 20_000
)

// A resolver finds the columns that a statement touches by having SQLite compile
// it, never run it, against empty tables. SQLite resolves aliases, subqueries
// and *, and tells its authorizer of each column.
type resolver struct {
	schema Columns

	mu      sync.Mutex
	conn    connection
	created map[string]bool
}

type connection interface {
	driver.Conn
	driver.ExecerContext
	sqlite.AuthorizerRegisterer
}

// resolve returns the columns that statement uses. With an error, there may be more.
func (r *resolver) resolve(ctx context.Context, statement string) (Role, error) {
	if len(statement) > maxStatement {
		return Role{}, errors.New("it is over 1 MiB long")
	}
	words, ok := sql.Words(statement)
	if !ok {
		return Role{}, errors.New("databases differ on which parts of it are names, strings and comments")
	}
	used, err := r.compile(ctx, statement)
	// The authorizer is not told of the columns that these compare.
	if err == nil && (slices.Contains(words, "NATURAL") || slices.Contains(words, "USING")) {
		err = errors.New("it has a NATURAL or USING join")
	}
	// This deletes the rows that it collides with, of which the authorizer is not told either.
	if slices.Equal(words[:min(3, len(words))], []string{"UPDATE", "OR", "REPLACE"}) {
		err = errors.New("it may replace other rows")
	}
	return used, err
}

func (r *resolver) compile(ctx context.Context, statement string) (Role, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.createTables(ctx, strings.ToLower(statement)); err != nil {
		return Role{}, err
	}
	rec := recorder{schema: r.schema, used: Role{Read: Columns{}, Write: Columns{}}}
	if err := r.conn.RegisterAuthorizer(rec.authorize); err != nil {
		return Role{}, err
	}
	compiled, err := r.conn.Prepare(statement)
	if err == nil {
		err = compiled.Close()
	}
	if rec.refusal != nil {
		err = rec.refusal
	} else if err != nil {
		err = errors.New(strings.TrimSuffix(strings.TrimPrefix(err.Error(), "SQL logic error: "), " (1)"))
	}
	return rec.used, errors.Join(err, r.conn.RegisterAuthorizer(nil))
}

// createTables creates only the tables that text mentions, since a process may judge just one statement.
func (r *resolver) createTables(ctx context.Context, text string) error {
	if r.conn == nil {
		if err := r.open(ctx); err != nil {
			return err
		}
	}
	for table, columns := range r.schema {
		if r.created[table] || !strings.Contains(text, table) {
			continue
		}
		quoted := make([]string, len(columns))
		for i, column := range columns {
			quoted[i] = quote(column)
		}
		// Without a constraint of its own, INSERT ... SELECT * copies a table's rows unreported.
		create := fmt.Sprintf("CREATE TABLE public.%s (%s, CHECK (%d))", quote(table), strings.Join(quoted, ", "), len(r.created)+1)
		if _, err := r.conn.ExecContext(ctx, create, nil); err != nil {
			return err
		}
		r.created[table] = true
	}
	return nil
}

func (r *resolver) open(ctx context.Context) error {
	// By default SQLite would take a quoted name that it does not know for a string.
	opened, err := new(sqlite.Driver).Open("file::memory:?_dqs=0")
	if err != nil {
		return err
	}
	conn := opened.(connection)
	// Under this name, both "t" and PostgreSQL's "public.t" resolve.
	if _, err := conn.ExecContext(ctx, "ATTACH ':memory:' AS public", nil); err != nil {
		return errors.Join(err, conn.Close())
	}
	r.conn, r.created = conn, map[string]bool{}
	runtime.AddCleanup(r, func(c connection) { c.Close() }, conn)
	return nil
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// A recorder notes what SQLite reports while it compiles one statement.
type recorder struct {
	schema   Columns
	used     Role
	accesses int
	refusal  error
}

func (rec *recorder) authorize(action sqlite.AuthorizerActionCode, table, column, _, _ string) sqlite.AuthorizerReturnCode {
	table, column = strings.ToLower(table), strings.ToLower(column)
	internal := strings.HasPrefix(table, "sqlite_") || strings.HasPrefix(table, "pragma_")
	switch rec.accesses++; {
	case rec.accesses > maxAccesses:
		rec.refusal = errors.New("it is too complex")
	case internal:
		rec.refusal = errors.New("it uses the database's own structure")
	case action == sqlite.AuthRead && column == "" && rec.schema[table] == nil:
		// the rows of a WITH query
	case action == sqlite.AuthRead:
		rec.used.Read[table] = append(rec.used.Read[table], column)
	case action == sqlite.AuthUpdate:
		rec.used.Write[table] = append(rec.used.Write[table], column)
	case action == sqlite.AuthInsert, action == sqlite.AuthDelete:
		rec.used.Write[table] = append(rec.used.Write[table], rec.schema[table]...)
	case action == sqlite.AuthSelect, action == sqlite.AuthFunction, action == sqlite.AuthRecursive,
		action == sqlite.AuthTransaction, action == sqlite.AuthSavepoint:
	default:
		// Refusing also keeps a PRAGMA, which acts while it is compiled, from acting.
		rec.refusal = errors.New("it does more than read and write rows")
	}
	if rec.refusal != nil {
		return sqlite.AuthorizerDeny
	}
	return sqlite.AuthorizerOK
}
