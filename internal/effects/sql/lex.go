package sql

import (
	"strings"

	"github.com/DataDog/go-sqllexer"

	"github.com/handrail/handrail/event"
)

type dialect = sqllexer.DBMSType

const (
	postgres = sqllexer.DBMSPostgres
	mysql    = sqllexer.DBMSMySQL
	// bracketed covers SQL Server and SQLite, which quote [names] and have no escapes.
	bracketed = sqllexer.DBMSSQLServer
)

// dialectsFor returns the dialects that may read text differently.
func dialectsFor(text string) []dialect {
	if strings.ContainsAny(text, "\\#`[") || strings.Contains(text, "/*") || strings.Contains(text, "--") {
		return []dialect{postgres, mysql, bracketed}
	}
	return []dialect{postgres}
}

type kind uint8

const (
	symbol kind = iota
	word
	quoted // an identifier in quotes
	str
	number
	param
	blank  // space or a comment
	broken // an unclosed string or comment, or a character foreign to the dialect
)

type token struct {
	kind kind
	text string
	// key is what grammar matches on: a word in upper case, or a symbol.
	key string
}

// A statement is one dialect's reading of part of the text.
type statement struct {
	text       string
	start, end int
	tokens     tokens
	// command is set on a client's own one-line command, such as \dt or .tables.
	command bool
	garbled bool
	depth   int // how many strings of code enclose it
	effects []event.Effect
}

// split cuts text into statements.
func split(text string, d dialect) []statement {
	var all []statement
	var s statement
	flush := func() {
		if s.end > s.start {
			s.text = text[s.start:s.end]
			all = append(all, s)
		}
		s = statement{}
	}
	sc := scanner{text: text, dialect: d, spare: 4*len(text) + 1024}
	for sc.pos < len(text) {
		start, rest := sc.pos, text[sc.pos:]
		if line := clientCommand(rest, len(s.tokens) == 0, d); line != "" {
			flush()
			s = statement{start: start, end: start + len(line), command: true}
			flush()
			sc.seek(start + len(line))
			continue
		}
		switch t := sc.next(len(s.tokens) == 0); {
		case t.kind == blank:
		case t.key == ";", t.key == "GO" && start > 0 && text[start-1] == '\n' && firstLine(rest) == t.text:
			flush()
		default:
			if len(s.tokens) == 0 {
				s.start = start
			}
			s.end = sc.pos
			s.garbled = s.garbled || t.kind == broken
			s.tokens = append(s.tokens, t)
		}
	}
	flush()
	return all
}

// clientCommand returns the command of psql, mysql or sqlite3 that starts rest, if any.
func clientCommand(rest string, atStart bool, d dialect) string {
	if rest[0] == '\\' && (atStart || d == postgres) || atStart && rest[0] == '.' {
		if !strings.HasPrefix(rest, `\!`) {
			rest = rest[:indexOrEnd(rest, ";\n")]
		}
		return firstLine(rest)
	}
	return ""
}

func firstLine(text string) string { return text[:indexOrEnd(text, "\r\n")] }

func indexOrEnd(text, chars string) int {
	if i := strings.IndexAny(text, chars); i >= 0 {
		return i
	}
	return len(text)
}

// A scanner corrects the lexer where it is looser than a database: it was made
// to tidy logs, and lets a name or operator run on into a comment or a quote.
type scanner struct {
	text    string
	dialect dialect
	pos     int
	lexer   *sqllexer.Lexer
	// spare is how many more bytes may be scanned twice, which keeps the time linear.
	spare int
}

func (sc *scanner) seek(pos int) { sc.pos, sc.lexer = pos, nil }

func (sc *scanner) next(atStart bool) token {
	if sc.lexer == nil {
		sc.lexer = sqllexer.New(sc.text[sc.pos:], sqllexer.WithDBMS(sc.dialect))
	}
	rest := sc.text[sc.pos:]
	raw := sc.lexer.Scan()
	k, n := sc.correct(raw, rest, atStart)
	if sc.spare -= max(0, len(raw.Value)-n); sc.spare < 0 {
		k, n = broken, len(rest)
	}
	if sc.pos += n; rest[:n] != raw.Value {
		sc.seek(sc.pos)
	}
	t := token{kind: k, text: rest[:n]}
	if k == word || k == symbol {
		t.key = strings.ToUpper(t.text)
	}
	return t
}

// correct returns the kind and length of the token that starts rest.
func (sc *scanner) correct(raw *sqllexer.Token, rest string, atStart bool) (kind, int) {
	v := raw.Value
	switch {
	case strings.HasPrefix(rest, "/*"):
		return sc.blockComment(rest)
	case sc.dialect == mysql && strings.HasPrefix(rest, "*/"):
		return blank, 2 // the end of a comment that runs
	case sc.dialect == bracketed && rest[0] == '`':
		if end := strings.IndexByte(rest[1:], '`'); end >= 0 {
			return quoted, end + 2
		}
	case sc.dialect == postgres && (strings.HasPrefix(rest, "E'") || strings.HasPrefix(rest, "e'")):
		return str, 1 + len(sqllexer.New(rest[1:]).Scan().Value)
	case rest[0] == '\f' || rest[0] == '\v':
		return blank, 1
	}
	switch raw.Type {
	case sqllexer.SPACE:
		return blank, len(v)
	case sqllexer.COMMENT:
		if sc.dialect == postgres {
			return blank, len(firstLine(v))
		}
		if sc.dialect == mysql && !atStart && v[0] == '-' && len(v) > 2 && v[2] > ' ' {
			return symbol, 1 // 1--1 is a subtraction
		}
		return blank, len(v)
	case sqllexer.STRING, sqllexer.DOLLAR_QUOTED_STRING, sqllexer.DOLLAR_QUOTED_FUNCTION:
		return str, len(v)
	case sqllexer.NUMBER:
		return number, len(v)
	case sqllexer.QUOTED_IDENT:
		return quoted, len(strings.TrimSuffix(v, "/"))
	case sqllexer.POSITIONAL_PARAMETER, sqllexer.BIND_PARAMETER, sqllexer.SYSTEM_VARIABLE:
		return param, len(v)
	case sqllexer.OPERATOR, sqllexer.JSON_OP, sqllexer.WILDCARD, sqllexer.PUNCTUATION:
		for i := 1; i < len(v); i++ {
			if strings.HasPrefix(v[i:], "--") || strings.HasPrefix(v[i:], "/*") || v[i] == '#' && sc.dialect == mysql {
				return symbol, i
			}
		}
		return symbol, len(v)
	case sqllexer.EOF, sqllexer.ERROR, sqllexer.INCOMPLETE_STRING, sqllexer.UNKNOWN:
		return broken, max(1, len(v))
	}
	return word, 1 + indexOrEnd(v[1:], "/!?#@\"`")
}

func (sc *scanner) blockComment(rest string) (kind, int) {
	// MySQL and MariaDB run what is inside /*!50001 ... */.
	if sc.dialect == mysql && (strings.HasPrefix(rest, "/*!") || strings.HasPrefix(rest, "/*M!")) {
		return blank, len(rest) - len(strings.TrimLeft(rest[3:], "!0123456789"))
	}
	depth := 1
	for i := 2; i+1 < len(rest); i++ {
		switch pair := rest[i : i+2]; {
		case pair == "/*" && sc.dialect == postgres:
			depth++
			i++
		case pair == "*/":
			if depth--; depth == 0 {
				return blank, i + 2
			}
			i++
		}
	}
	return broken, len(rest)
}
