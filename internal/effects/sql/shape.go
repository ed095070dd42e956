package sql

import "slices"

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
		return oneOf(tail.at(0), "( VALUES SELECT SET DEFAULT USING AS WITH")
	case "UPDATE":
		_, tail := ts.after("SET").name()
		return len(tail) > 0 && tail[0].text[0] == '='
	case "DELETE":
		return ts.find("FROM") <= 2 && ts.has("FROM") && ts.after("FROM").namesTable() && (rest.at(0) == "FROM" || ts.has("JOIN"))
	case "TRUNCATE":
		_, tail := rest.skip("TABLE ONLY").name()
		return len(rest) > 0 && (len(tail) == 0 || oneOf(tail.at(0), ", CASCADE RESTART"))
	case "CREATE", "ALTER", "DROP":
		rest = rest.skip(modifiers)
		name, tail := rest.from(1).skip(preambles).name()
		return oneOf(rest.at(0), objects) && name != "" && (len(tail) == 0 || tail[0].kind != word ||
			oneOf(tail.at(0), "AS ON ADD DROP ALTER RENAME MODIFY SET CASCADE RESTRICT WITH OWNER IDENTIFIED PASSWORD SUPERUSER LOGIN ENABLE DISABLE"))
	case "GRANT", "REVOKE":
		return oneOf(rest.at(0), "ALL SELECT INSERT UPDATE DELETE USAGE EXECUTE CREATE CONNECT") && ts.has("ON")
	case "COPY":
		target := ts.after("TO FROM")
		return len(target) > 0 && (target[0].kind == str || oneOf(target.at(0), "PROGRAM STDIN STDOUT"))
	case "SHOW":
		return len(ts) == 2 && oneOf(rest.at(0), "TABLES DATABASES SCHEMAS GRANTS") || rest.at(0) == "CREATE"
	case "CALL":
		return rest.at(1) == "(" && ts.at(len(ts)-1) == ")"
	case "DO":
		return len(rest) > 0 && rest[0].text[0] == '$' && rest[0].kind == str
	case "PRAGMA":
		return len(rest) == 1 || oneOf(rest.at(1), "( =")
	}
	return false
}

const determiners = "A AN THE MY YOUR OUR THIS THAT THESE THOSE"

// prose reports whether a list of columns reads as words in a sentence.
func (ts tokens) prose() bool {
	return slices.ContainsFunc(ts.skip("DISTINCT ALL TOP").cut(","), func(item tokens) bool {
		plain := !slices.ContainsFunc(item, func(t token) bool { return t.kind != word })
		return plain && (len(item) > 2 || len(item) == 2 && oneOf(item.at(0), determiners))
	})
}

// namesTable reports whether ts is a table with at most an alias, then a clause or the end.
func (ts tokens) namesTable() bool {
	if oneOf(ts.at(0), "( [") {
		return true
	}
	name, rest := ts.skip("ONLY").name()
	alias := rest.skip("AS").before(clauses)
	return name != "" && (len(alias) == 0 || len(alias) == 1 && !oneOf(ts.at(0), determiners))
}
