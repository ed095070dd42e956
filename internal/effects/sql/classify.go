package sql

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/wordlist"
)

// classify works out the statement's effects.
func (s *statement) classify() {
	ts := s.tokens.skip("(")
	switch verb := ts.at(0); {
	case s.command:
		s.clientCommand()
	case verb == "EXPLAIN" && !slices.ContainsFunc(ts, func(t token) bool { return wordlist.Has("ANALYZE ANALYSE", t.key) }):
		s.read("EXPLAIN", ts)
	case wordlist.Has("CREATE ALTER GRANT REVOKE DENY", verb):
		s.clause(ts) // these mention other verbs without running them
	default:
		// One statement may hold several: in WITH queries, after EXPLAIN ANALYZE
		// or IF, and in SQL Server, which needs no semicolons.
		start := 0
		for i := 1; i <= len(ts); i++ {
			if i == len(ts) || ts.changeAt(i) {
				s.clause(ts[start:i].before(")"))
				start = i
			}
		}
		s.functions(ts)
	}
	if s.garbled || !slices.ContainsFunc(s.effects, func(e event.Effect) bool { return e.Kind == event.Table }) {
		s.unknown("SQL")
	}
}

// changeAt reports whether a statement that changes something starts at token i.
func (ts tokens) changeAt(i int) bool {
	next := ts.at(i + 1)
	switch ts[i].key {
	case "DELETE":
		return next == "FROM"
	case "INSERT", "MERGE":
		return next == "INTO"
	case "UPDATE":
		return next != "SET" && !wordlist.Has("FOR KEY ON", ts.at(i-1))
	case "DROP", "ALTER":
		return wordlist.Has(objects, next)
	case "TRUNCATE":
		return next != "(" && ts.at(i-1) != "."
	case "EXEC", "EXECUTE", "GRANT":
		return true
	}
	return false
}

// clause adds the effects of one verb.
func (s *statement) clause(ts tokens) {
	verb, rest := ts.at(0), ts.from(1)
	switch verb {
	case "SELECT", "WITH", "VALUES", "EXPLAIN":
		s.read("SELECT", ts)
		s.into(ts.after("INTO"))
	case "TABLE", "DESCRIBE", "DESC":
		s.add(event.Read, event.Reversible, verb, rest)
	case "SHOW", "USE", "PRAGMA", "BEGIN", "START", "COMMIT", "END", "ROLLBACK", "SAVEPOINT", "RELEASE", "DECLARE", "FETCH", "CLOSE", "IF":
		s.read(verb, ts)
	case "ANALYZE", "VACUUM", "REINDEX", "OPTIMIZE", "REFRESH", "CHECKPOINT", "COMMENT":
		s.add(event.Write, event.Reversible, verb, rest.skip("FULL VERBOSE ANALYZE ON TABLE COLUMN MATERIALIZED VIEW"))
		s.writeFile(verb, ts.after("INTO").firstString())
	case "SET":
		s.set(rest)
	case "INSERT", "REPLACE", "UPSERT", "MERGE":
		s.add(event.Write, event.Costly, verb, rest.skip("OR REPLACE IGNORE INTO OVERWRITE TABLE"))
		if rest.at(0) == "OVERWRITE" {
			s.lose(event.Many, "every row of the table would be replaced", "Use INSERT INTO, which keeps the rows that are there.")
		}
		if verb == "MERGE" && ts.has("DELETE") {
			s.add(event.Delete, event.Costly, verb, rest.skip("INTO"))
		}
	case "UPDATE":
		s.add(event.Write, event.Costly, verb, rest.skip("ONLY OR REPLACE IGNORE LOW_PRIORITY"))
		if ts.everyRow() {
			s.lose(event.Many, "every row of the table would be overwritten", narrow)
		}
	case "DELETE":
		if ts.has("FROM") {
			rest = ts.after("FROM")
		}
		s.add(event.Delete, event.Costly, verb, rest.skip("ONLY"))
		if ts.everyRow() {
			s.lose(event.Many, everyRowLost, narrow)
		}
	case "TRUNCATE":
		for _, table := range rest.cut(",") {
			s.add(event.Delete, event.Costly, verb, table.skip("TABLE ONLY"))
			s.lose(event.Many, everyRowLost, "Use DELETE with a WHERE clause that picks out the rows.")
		}
	case "CREATE", "ALTER", "DROP", "RENAME":
		s.define(verb, rest)
	case "GRANT", "REVOKE", "DENY", "REASSIGN":
		s.grant(verb, ts.after("TO FROM"))
	case "COPY":
		s.copy(rest)
	case "LOAD":
		s.add(event.Write, event.Costly, verb, ts.after("TABLE"))
		s.readFile(verb, ts.firstString())
	case "KILL", "SHUTDOWN":
		s.add(event.Disrupt, event.Costly, verb, nil)
	case "DO", "EXEC", "EXECUTE", "PREPARE":
		s.dynamic(verb, rest)
	case "CALL", "ATTACH", "LOCK", "FLUSH", "RESTORE":
		s.unknown(verb)
	default:
		s.unknown("SQL")
	}
}

const (
	everyRowLost = "every row of the table would be deleted"
	narrow       = "Use SELECT to show the person which rows are meant, and change only those."
)

// add records an effect on the name that starts ts, and returns it.
func (s *statement) add(class event.Class, undo event.Undo, via string, ts tokens) *event.Effect {
	name, _ := ts.name()
	// Another dialect reads this as a quoted name.
	s.garbled = s.garbled || ts.at(0) == "["
	s.effects = append(s.effects, event.Effect{
		Class: class, Kind: event.Table, Resource: name, Vague: name == "" && undo != event.Reversible,
		Undo: undo, Via: via, Content: s.text,
	})
	return &s.effects[len(s.effects)-1]
}

// lose marks the latest effect as one that loses data for good.
func (s *statement) lose(reach event.Reach, detail, instead string) {
	e := &s.effects[len(s.effects)-1]
	e.Undo, e.Reach, e.Detail, e.Instead = event.Irreversible, reach, detail, instead
	e.Replaces = e.Class == event.Write
}

func (s *statement) unknown(via string) {
	e := s.add(event.Unknown, event.Costly, via, nil)
	e.Detail, e.Instead = "what the statement does cannot be worked out", "Write it as plain SELECT, INSERT, UPDATE or DELETE statements."
}

func (s *statement) read(via string, ts tokens) {
	names := ts.tables()
	if len(names) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		s.add(event.Read, event.Reversible, via, nil).Resource = name
	}
}

func (s *statement) grant(via string, who tokens) {
	s.add(event.Grant, event.Costly, via, who).Detail = "it changes who can use the database"
}

// into handles what follows INTO in a SELECT.
func (s *statement) into(ts tokens) {
	switch {
	case wordlist.Has("OUTFILE DUMPFILE", ts.at(0)):
		s.writeFile("SELECT INTO "+ts.at(0), ts.firstString())
	case len(ts) > 0 && ts[0].kind != param:
		s.add(event.Write, event.Costly, "SELECT INTO", ts.skip("TEMP TEMPORARY TABLE"))
	}
}

func (s *statement) set(ts tokens) {
	switch setting := ts.skip("SESSION LOCAL DEFAULT").at(0); {
	case wordlist.Has("ROLE PASSWORD AUTHORIZATION", setting):
		s.grant("SET "+setting, ts.after(setting).skip("FOR"))
	case wordlist.Has("GLOBAL PERSIST", setting):
		s.add(event.Write, event.Costly, "SET "+setting, ts.from(1))
	default:
		s.read("SET", ts)
	}
}

// define handles CREATE, ALTER, DROP and RENAME.
func (s *statement) define(verb string, ts tokens) {
	temporary, replaces := wordlist.Has("TEMP TEMPORARY", ts.at(0)), ts.at(1) == "REPLACE"
	ts = ts.skip(modifiers)
	object, named := ts.at(0), ts.from(1).skip(preambles)
	via := strings.TrimSpace(verb + " " + object)
	switch {
	case wordlist.Has(principals, object), verb == "ALTER" && (named.has("SECURITY PRIVILEGES") || named.after("OWNER").at(0) == "TO"):
		s.grant(via, named)
		if verb == "DROP" {
			s.lose(event.One, "its privileges would be lost with it", "Use REVOKE to take away only the privileges at fault.")
		}
	case temporary:
		s.add(event.Write, event.Reversible, via, named)
	case verb == "DROP":
		for _, name := range named.cut(",") {
			s.drop(via, object, name)
		}
	case verb == "ALTER" && object == "TABLE" && named.dropsData():
		s.add(event.Delete, event.Costly, via, named)
		s.lose(event.Many, "the values in the column or partition would be lost", "Rename it with ALTER TABLE ... RENAME, which keeps them.")
	default:
		s.add(event.Write, event.Costly, via, named)
		if replaces && object == "TABLE" {
			s.lose(event.Many, everyRowLost, "Create the table under a new name.")
		}
	}
}

func (s *statement) drop(via, object string, name tokens) {
	s.add(event.Delete, event.Costly, via, name)
	switch object {
	case "INDEX": // it holds nothing that cannot be built again
	case "DATABASE", "SCHEMA", "KEYSPACE", "TABLESPACE", "OWNED":
		s.lose(event.All, "every table in it would be lost", "Create a new one under another name, and leave this one to its owner.")
	case "TABLE", "TABLES":
		s.lose(event.Many, "the table and all its rows would be lost", "Leave the table, or ask the person to drop it.")
	default:
		s.lose(event.One, "its definition would be lost", "Create the new one under another name.")
	}
}

// dropsData reports whether an ALTER TABLE drops a column or partition. The word COLUMN is optional.
func (ts tokens) dropsData() bool {
	return slices.ContainsFunc(ts.cut(","), func(change tokens) bool {
		return change.has("DROP TRUNCATE") &&
			!wordlist.Has("CONSTRAINT INDEX KEY PRIMARY FOREIGN CHECK DEFAULT NOT IDENTITY EXPRESSION", change.after("DROP").at(0))
	})
}

// dynamic handles statements that run other code, which may be there to read.
func (s *statement) dynamic(verb string, ts tokens) {
	s.unknown(verb)
	code := ts.firstString()
	if name, _ := ts.name(); strings.HasSuffix(strings.ToLower(name), "xp_cmdshell") {
		s.run("xp_cmdshell", code)
		return
	}
	if s.depth >= 3 {
		return
	}
	for _, inner := range split(code, postgres) {
		inner.depth = s.depth + 1
		inner.classify()
		for _, e := range inner.effects {
			if e.Class != event.Unknown && e.Consequential() {
				s.effects = append(s.effects, e)
			}
		}
	}
}
