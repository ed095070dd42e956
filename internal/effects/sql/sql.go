// Package sql works out what SQL text would do.
//
// It is not told which database will run the text, so it reads it as each
// family of dialects would, and reports the effects of every reading.
package sql

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/wordlist"
)

// Effects returns the effects of each statement in text. Every statement has
// at least one effect of kind [event.Table], whose Content is the statement.
func Effects(text string) []event.Effect {
	var readings [][]statement
	for _, d := range dialectsFor(text) {
		readings = append(readings, split(text, d))
	}
	// The reading that makes most sense is taken whole. The others add only
	// what they understand, which is what the first took for a string or comment.
	type identity struct {
		start, end int
		class      event.Class
		undo       event.Undo
		resource   string
	}
	var effects []event.Effect
	seen := map[identity]bool{}
	for i, reading := range bySense(readings) {
		for _, s := range reading {
			for _, e := range s.effects {
				id := identity{s.start, s.end, e.Class, e.Undo, e.Resource}
				if !seen[id] && (i == 0 || !s.garbled && e.Class != event.Unknown) {
					seen[id] = true
					effects = append(effects, e)
				}
			}
		}
	}
	return effects
}

// bySense classifies every statement, and sorts the readings by how many they fail on.
func bySense(readings [][]statement) [][]statement {
	for _, reading := range readings {
		for i := range reading {
			reading[i].classify()
		}
	}
	failures := func(reading []statement) (n int) {
		for _, s := range reading {
			if s.garbled || s.effects[0].Class == event.Unknown {
				n++
			}
		}
		return n
	}
	slices.SortStableFunc(readings, func(a, b []statement) int { return failures(a) - failures(b) })
	return readings
}

// Words returns the keywords and names of a statement in upper case. It reports false
// if text is not a single statement, or if dialects disagree on which parts of it are code.
func Words(text string) (words []string, ok bool) {
	for _, d := range dialectsFor(text) {
		reading := split(text, d)
		if len(reading) != 1 {
			return nil, false
		}
		ts := reading[0].tokens
		if i := slices.IndexFunc(ts, func(t token) bool { return t.kind == broken }); i >= 0 && ts[i].text == "`" {
			continue // this dialect would refuse the statement
		}
		these, plain := ts.words()
		if !plain || ok && !slices.Equal(words, these) {
			return nil, false
		}
		words, ok = these, true
	}
	return words, ok
}

// words reports false for a token that some database would read in another way.
func (ts tokens) words() (words []string, ok bool) {
	for i, t := range ts {
		// a[b] is a subscript in PostgreSQL, and an alias in SQLite.
		subscript := t.text[0] == '[' && i > 0 && (ts[i-1].kind != symbol || wordlist.Has(") ]", ts.at(i-1))) &&
			!strings.HasSuffix(ts.at(i-1), ".") && !wordlist.Has("SELECT DISTINCT FROM JOIN ON WHERE AND OR BY AS SET INTO UPDATE", ts.at(i-1))
		switch {
		case t.kind == broken, t.kind == str && t.text[0] == '$', subscript:
			return nil, false
		case t.kind == word, t.kind == quoted, t.text[0] == '"':
			words = append(words, strings.ToUpper(strings.Map(dropQuote, t.text)))
		}
	}
	return words, true
}

// Is reports whether text looks like SQL, rather than a phrase that happens to
// start with one of its verbs, such as "select a gift from the shop".
func Is(text string) bool {
	for _, d := range dialectsFor(text) {
		if slices.ContainsFunc(split(text, d), func(s statement) bool { return s.tokens.wellFormed() }) {
			return true
		}
	}
	return false
}
