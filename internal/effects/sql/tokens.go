package sql

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/internal/wordlist"
)

type tokens []token

// at returns the key of token i, or "" past either end.
func (ts tokens) at(i int) string {
	if i < 0 || i >= len(ts) {
		return ""
	}
	return ts[i].key
}

func (ts tokens) from(i int) tokens { return ts[min(i, len(ts)):] }

// skip drops leading tokens that are among keys.
func (ts tokens) skip(keys string) tokens {
	for wordlist.Has(keys, ts.at(0)) {
		ts = ts[1:]
	}
	return ts
}

// find returns the index of the first of keys outside parentheses, or len(ts).
func (ts tokens) find(keys string) int {
	depth := 0
	for i, t := range ts {
		switch {
		case depth == 0 && wordlist.Has(keys, t.key):
			return i
		case t.key == "(":
			depth++
		case t.key == ")":
			depth--
		}
	}
	return len(ts)
}

func (ts tokens) has(keys string) bool { return ts.find(keys) < len(ts) }

func (ts tokens) before(keys string) tokens { return ts[:ts.find(keys)] }

func (ts tokens) after(keys string) tokens { return ts.from(ts.find(keys) + 1) }

// cut splits ts at each key outside parentheses.
func (ts tokens) cut(key string) []tokens {
	var parts []tokens
	for {
		i := ts.find(key)
		parts = append(parts, ts[:i])
		if i == len(ts) {
			return parts
		}
		ts = ts[i+1:]
	}
}

// name reads a possibly qualified name without its quotes, and returns what follows it.
func (ts tokens) name() (string, tokens) {
	var name strings.Builder
	for joined := true; len(ts) > 0 && (joined || ts.at(0) == "."); ts = ts[1:] {
		t := ts[0]
		switch {
		case t.kind == word, t.key == ".":
			name.WriteString(t.text)
		case t.kind == quoted, t.kind == str:
			name.WriteString(strings.Map(dropQuote, t.text))
		default:
			return name.String(), ts
		}
		joined = strings.HasSuffix(t.text, ".")
	}
	return name.String(), ts
}

func dropQuote(r rune) rune {
	if strings.ContainsRune("\"'`[]", r) {
		return -1
	}
	return r
}

// firstString returns the content of the first string literal.
func (ts tokens) firstString() string {
	i := slices.IndexFunc(ts, func(t token) bool { return t.kind == str })
	if i < 0 {
		return ""
	}
	text := strings.TrimLeft(ts[i].text, "Ee")
	if text[0] == '$' {
		tag := strings.IndexByte(text[1:], '$') + 2
		return text[tag : len(text)-tag]
	}
	quote := text[:1]
	return strings.ReplaceAll(strings.TrimSuffix(text[1:], quote), quote+quote, quote)
}

// tables returns the tables named after FROM and JOIN, less the statement's own WITH queries.
func (ts tokens) tables() []string {
	var names []string
	known := map[string]bool{"": true}
	// Each level of parentheses is a query or not, and is within a FROM clause or not.
	type level struct{ query, from bool }
	levels := []level{{query: true}}
	for i, t := range ts {
		top := &levels[len(levels)-1]
		switch t.key {
		case "(":
			levels = append(levels, level{})
		case ")":
			levels = levels[:max(1, len(levels)-1)]
		case "SELECT":
			*top = level{query: true}
		case "WHERE", "GROUP", "ORDER", "LIMIT", "HAVING", "WINDOW", "SET", "RETURNING":
			top.from = false
		case "AS":
			if i > 0 && ts.at(i+1) == "(" {
				known[ts[i-1].key] = true
			}
		case "FROM", "JOIN", ",":
			if !top.query || t.key == "," && !top.from || ts.at(i-1) == "DISTINCT" {
				continue
			}
			top.from = true
			name, rest := ts.from(i + 1).skip("ONLY LATERAL").name()
			if key := strings.ToUpper(name); !known[key] && rest.at(0) != "(" {
				known[key] = true
				names = append(names, name)
			}
		}
	}
	return names
}
