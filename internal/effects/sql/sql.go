// Package sql works out what SQL text would do.
//
// It is not told which database will run the text, so it reads it as each
// family of dialects would, and reports the effects of every reading.
package sql

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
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
		// A dialect that cannot read the statement would not run it.
		if reading[0].garbled {
			continue
		}
		var these []string
		for _, t := range reading[0].tokens {
			if t.kind == word || t.kind == quoted || t.text[0] == '"' {
				these = append(these, strings.ToUpper(strings.Map(dropQuote, t.text)))
			}
		}
		if ok && !slices.Equal(words, these) {
			return nil, false
		}
		words, ok = these, true
	}
	return words, ok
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

func oneOf(key, choices string) bool {
	for choice := range strings.FieldsSeq(choices) {
		if key == choice {
			return true
		}
	}
	return false
}
