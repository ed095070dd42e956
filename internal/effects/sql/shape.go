package sql

import (
	"slices"

	"github.com/handrail/handrail/internal/wordlist"
)

const (
	// objects are the things that CREATE, ALTER and DROP apply to.
	objects = "TABLE TABLES DATABASE SCHEMA KEYSPACE TABLESPACE OWNED INDEX VIEW TRIGGER FUNCTION PROCEDURE SEQUENCE TYPE EXTENSION " + principals
	// principals are the objects that decide who has access.
	principals = "USER ROLE LOGIN GROUP POLICY"
	// modifiers may come between such a verb and its object.
	modifiers = "OR REPLACE TEMP TEMPORARY GLOBAL LOCAL UNLOGGED UNIQUE MATERIALIZED VIRTUAL FOREIGN EXTERNAL"
	// preambles may come between the object and its name.
	preambles = "IF NOT EXISTS ONLY CONCURRENTLY BY"
	clauses   = "WHERE JOIN INNER LEFT RIGHT FULL CROSS NATURAL GROUP ORDER LIMIT UNION EXCEPT INTERSECT HAVING USING RETURNING INTO FOR WITH , ) ("
)

// wellFormed reports whether a statement opens as SQL does and prose does not.
func (ts tokens) wellFormed() bool {
	ts = ts.skip("( EXPLAIN ANALYZE")
	rest := ts.from(1)
	switch ts.at(0) {
	case "SELECT":
		if !ts.has("FROM") {
			return len(rest) == 1 && rest[0].kind != word || rest.at(1) == "("
		}
		list := rest.before("FROM")
		return (list.has("* ( AS CASE") || !list.prose()) && ts.after("FROM").namesTable()
	case "WITH":
		return ts.after("AS").skip("NOT MATERIALIZED").at(0) == "("
	case "INSERT", "REPLACE", "MERGE":
		_, tail := ts.after("INTO").name()
		return wordlist.Has("( VALUES SELECT SET DEFAULT USING AS WITH", tail.at(0))
	case "UPDATE":
		_, tail := ts.after("SET").name()
		return len(tail) > 0 && tail[0].text[0] == '='
	case "DELETE":
		return ts.find("FROM") <= 2 && ts.has("FROM") && ts.after("FROM").namesTable() && (rest.at(0) == "FROM" || ts.has("JOIN"))
	case "TRUNCATE":
		_, tail := rest.skip("TABLE ONLY").name()
		return len(rest) > 0 && (len(tail) == 0 || wordlist.Has(", CASCADE RESTART", tail.at(0)))
	case "CREATE", "ALTER", "DROP":
		rest = rest.skip(modifiers)
		name, tail := rest.from(1).skip(preambles).name()
		return wordlist.Has(objects, rest.at(0)) && name != "" && (len(tail) == 0 || tail[0].kind != word ||
			wordlist.Has("AS ON ADD DROP ALTER RENAME MODIFY SET CASCADE RESTRICT WITH OWNER IDENTIFIED PASSWORD SUPERUSER LOGIN ENABLE DISABLE", tail.at(0)))
	case "GRANT", "REVOKE":
		return wordlist.Has("ALL SELECT INSERT UPDATE DELETE USAGE EXECUTE CREATE CONNECT", rest.at(0)) && ts.has("ON")
	case "COPY":
		target := ts.after("TO FROM")
		return len(target) > 0 && (target[0].kind == str || wordlist.Has("PROGRAM STDIN STDOUT", target.at(0)))
	case "SHOW":
		return len(ts) == 2 && wordlist.Has("TABLES DATABASES SCHEMAS GRANTS", rest.at(0)) || rest.at(0) == "CREATE"
	case "CALL":
		return rest.at(1) == "(" && ts.at(len(ts)-1) == ")"
	case "DO":
		return len(rest) > 0 && rest[0].text[0] == '$' && rest[0].kind == str
	case "PRAGMA":
		return len(rest) == 1 || wordlist.Has("( =", rest.at(1))
	}
	return false
}

const determiners = "A AN THE MY YOUR OUR THIS THAT THESE THOSE"

// prose reports whether a list of columns reads as words in a sentence.
func (ts tokens) prose() bool {
	return slices.ContainsFunc(ts.skip("DISTINCT ALL TOP").cut(","), func(item tokens) bool {
		plain := !slices.ContainsFunc(item, func(t token) bool { return t.kind != word })
		return plain && (len(item) > 2 || len(item) == 2 && wordlist.Has(determiners, item.at(0)))
	})
}

// namesTable reports whether ts is a table with at most an alias, then a clause or the end.
func (ts tokens) namesTable() bool {
	if wordlist.Has("( [", ts.at(0)) {
		return true
	}
	name, rest := ts.skip("ONLY").name()
	alias := rest.skip("AS").before(clauses)
	return name != "" && (len(alias) == 0 || len(alias) == 1 && !wordlist.Has(determiners, ts.at(0)))
}
