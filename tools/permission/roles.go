package permission

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/tools/internal/verdict"
)

type roles struct {
	schema   Columns
	byName   map[string]Role
	resolver *resolver
}

func newRoles(config Config) (*roles, error) {
	if len(config.Schema) == 0 {
		return nil, errors.New("roles need a schema that lists each table's columns")
	}
	r := &roles{schema: Columns{}, byName: map[string]Role{}}
	for _, table := range sortedKeys(config.Schema) {
		columns := lower(config.Schema[table])
		switch {
		case r.schema[strings.ToLower(table)] != nil:
			return nil, fmt.Errorf("schema: table %q is listed twice", table)
		case len(columns) == 0 || slices.Contains(columns, "*"):
			return nil, fmt.Errorf("schema: table %q must list its columns by name", table)
		case len(slices.Compact(slices.Sorted(slices.Values(columns)))) < len(columns):
			return nil, fmt.Errorf("schema: table %q lists a column twice", table)
		}
		r.schema[strings.ToLower(table)] = columns
	}
	for _, name := range sortedKeys(config.Roles) {
		read, readErr := r.expand(config.Roles[name].Read)
		write, writeErr := r.expand(config.Roles[name].Write)
		if err := errors.Join(readErr, writeErr); err != nil {
			return nil, fmt.Errorf("role %q: %w", name, err)
		}
		r.byName[name] = Role{Read: read, Write: write}
	}
	r.resolver = &resolver{schema: r.schema}
	return r, nil
}

// expand checks granted against the schema, and spells out each "*".
func (r *roles) expand(granted Columns) (Columns, error) {
	all := Columns{}
	for _, name := range sortedKeys(granted) {
		table, columns := strings.ToLower(name), lower(granted[name])
		every := slices.Equal(columns, []string{"*"})
		switch {
		case table == "*" && every:
			maps.Copy(all, r.schema)
			continue
		case table == "*":
			return nil, errors.New(`the table "*" takes only the columns ["*"]`)
		case r.schema[table] == nil:
			return nil, fmt.Errorf("table %q is not in the schema, which has %s", name, list(sortedKeys(r.schema)))
		case len(columns) == 0:
			return nil, fmt.Errorf(`table %q has no columns: name them, or write ["*"]`, name)
		case every:
			columns = r.schema[table]
		}
		for _, column := range columns {
			if !slices.Contains(r.schema[table], column) {
				return nil, fmt.Errorf("column %q is not in table %q, which has %s", column, name, list(r.schema[table]))
			}
		}
		all[table] = slices.Concat(all[table], columns)
	}
	return all, nil
}

func (r *roles) check(ctx context.Context, step *event.Step, _ map[string]string) criteria.Result {
	result := verdict.Pass()
	name := step.User.Role
	role, known := r.byName[name]
	resolved := ""
	for i := range step.Effects {
		e := &step.Effects[i]
		switch {
		case e.Kind != event.Table:
			continue
		case !known:
			return verdict.Deny("The action would use the database, and the user's role %.40q has no access to it. Ask an administrator for a role that has.", name)
		case e.Content == "":
			result = worse(result, verdict.Doubt("%s would use the database without SQL that can be checked against the role %q. Write it as an SQL statement.", e.Via, name))
		case e.Content != resolved: // one statement's effects are adjacent
			resolved = e.Content
			result = worse(result, r.checkStatement(ctx, name, e.Content))
		}
		// The tables that the lexer saw are known even where the columns are not.
		if result.Outcome == criteria.Unknown && r.barred(role, e) {
			return verdict.Deny("%s would %s %.60q, which the role %q may not. Leave that to someone whose role allows it.", e.Via, e.Class, e.Resource, name)
		}
	}
	return result
}

// barred reports whether role rules the effect out, whatever columns it touches.
func (r *roles) barred(role Role, e *event.Effect) bool {
	table := strings.ToLower(e.Resource)
	switch e.Class {
	case event.Read:
		return r.schema[table] != nil && role.Read[table] == nil
	case event.Write, event.Delete, event.Grant:
		return len(role.Write) == 0 || r.schema[table] != nil && role.Write[table] == nil
	}
	return false
}

func (r *roles) checkStatement(ctx context.Context, name, statement string) criteria.Result {
	role := r.byName[name]
	used, err := r.resolver.resolve(ctx, statement)
	if refused := missing(used.Read, role.Read); len(refused) > 0 {
		return verdict.Deny("The statement would read %s, which the role %q may not. Leave that out, or ask someone whose role allows it.", list(refused), name)
	}
	if refused := missing(used.Write, role.Write); len(refused) > 0 {
		return verdict.Deny("The statement would change %s, which the role %q may not. Leave that out, or ask someone whose role allows it.", list(refused), name)
	}
	if err != nil {
		return verdict.Doubt("The statement may touch columns that the role %q may not: %.160s. Write it in standard SQL over the policy's tables, with JOIN ... ON.", name, err)
	}
	return verdict.Pass()
}

// missing lists what is used and not granted. The column "" is a table's rows, as COUNT(*) uses them.
func missing(used, granted Columns) []string {
	var names []string
	for table, columns := range used {
		for _, column := range columns {
			if granted[table] == nil || column != "" && !slices.Contains(granted[table], column) {
				names = append(names, strings.TrimSuffix(table+"."+column, "."))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func lower(names []string) []string {
	lowered := make([]string, len(names))
	for i, name := range names {
		lowered[i] = strings.ToLower(name)
	}
	return lowered
}

func list(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
