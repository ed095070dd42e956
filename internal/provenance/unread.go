package provenance

import (
	"strings"
	"unicode"

	"github.com/handrail/handrail/event"
)

// longestIndexed is more than any model is shown at once.
const longestIndexed = 8 << 20

// Indexable returns as much of a text as is searched later, and whether that is all of it.
func Indexable(text string) (_ string, whole bool) {
	if len(text) <= longestIndexed {
		return text, true
	}
	// Half a secret would not be recognised, and so not masked.
	inWord := func(r rune) bool { return !unicode.IsSpace(r) }
	return strings.TrimRightFunc(text[:longestIndexed/2], inWord) + "…" + strings.TrimLeftFunc(text[len(text)-longestIndexed/2:], inWord), false
}

// Doubt blames a source that was not indexed in full for the values that were found nowhere else.
func Doubt(effects []event.Effect, source string) {
	for i := range effects {
		if from := &effects[i].Provenance; from.Origin == event.FromNowhere {
			from.Origin, from.Source, from.Lent = event.FromProse, source, false
		}
	}
}
