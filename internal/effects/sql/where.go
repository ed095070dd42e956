package sql

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/handrail/handrail/internal/wordlist"
)

// A truth is what a condition is known to be, whatever the row.
type truth int8

const (
	never truth = iota - 1
	depends
	always
)

// maxNesting bounds the recursion into conditions.
const maxNesting = 16

// everyRow reports whether an UPDATE or DELETE is not narrowed to some rows.
func (ts tokens) everyRow() bool {
	if !ts.has("WHERE") {
		// An inner join's condition narrows as a WHERE does.
		return !ts.has("ON") || ts.has("LEFT FULL") || ts.after("ON").before("SET").truth(0) == always
	}
	return ts.after("WHERE").before("RETURNING ORDER LIMIT").truth(0) == always
}

func (ts tokens) truth(depth int) truth {
	if len(ts) == 0 || depth > maxNesting {
		return always
	}
	if parts := ts.cut("OR"); len(parts) > 1 {
		return slices.Max(truths(parts, depth))
	}
	if parts := ts.cut("AND"); len(parts) > 1 && !ts.has("BETWEEN") {
		return slices.Min(truths(parts, depth))
	}
	switch {
	case ts.at(0) == "NOT":
		return -ts[1:].truth(depth + 1)
	case ts.at(0) == "(" && ts[1:].find(")") == len(ts)-2:
		return ts[1 : len(ts)-1].truth(depth + 1)
	case !slices.ContainsFunc(ts, token.varies):
		return ts.constant()
	case ts.tautology():
		return always
	}
	return depends
}

func truths(parts []tokens, depth int) []truth {
	all := make([]truth, len(parts))
	for i, part := range parts {
		all[i] = part.truth(depth + 1)
	}
	return all
}

func (t token) varies() bool {
	return t.kind == quoted || t.kind == param || t.key == "?" ||
		t.kind == word && !wordlist.Has("TRUE FALSE NULL IS NOT IN LIKE BETWEEN AND EXISTS SELECT", t.key)
}

// constant evaluates a condition that mentions no column. It selects all rows
// or none, so unless it is plainly false it is taken to select all.
func (ts tokens) constant() truth {
	if len(ts) == 1 && (wordlist.Has("FALSE NULL", ts[0].key) || ts[0].text == "0") {
		return never
	}
	if len(ts) != 3 || ts[0].kind != ts[2].kind {
		return always
	}
	order := strings.Compare(strings.ToUpper(ts[0].text), strings.ToUpper(ts[2].text))
	if ts[0].kind == number {
		a, _ := strconv.ParseFloat(ts[0].text, 64)
		b, _ := strconv.ParseFloat(ts[2].text, 64)
		order = cmp.Compare(a, b)
	}
	falseOperators := [...]string{"= == > >=", "<> != < >", "= == < <="}
	if wordlist.Has(falseOperators[order+1], ts[1].key) {
		return never
	}
	return always
}

// tautology recognises the usual ways to mention a column and still match every row.
func (ts tokens) tautology() bool {
	column, rest := ts.name()
	if column == "" || len(rest) < 2 {
		return false
	}
	operator, operand := rest[0].key, rest[1:]
	if other, tail := operand.name(); len(tail) == 0 && operand[0].kind != str && strings.EqualFold(column, other) {
		return wordlist.Has("= == <= >= <=> IS LIKE", operator)
	}
	if wordlist.Has("LIKE ILIKE", operator) && len(operand) == 1 {
		pattern := operand.firstString()
		return pattern != "" && strings.Trim(pattern, "%") == ""
	}
	// Keys are positive and never null.
	if !wordlist.Has("ID ROWID", strings.ToUpper(column[strings.LastIndexByte(column, '.')+1:])) {
		return false
	}
	return operator == "IS" && operand.at(0) == "NOT" && operand.at(1) == "NULL" ||
		wordlist.Has("> >= <> !=", operator) && len(operand) == 1 && wordlist.Has("0 -1", operand[0].text)
}
