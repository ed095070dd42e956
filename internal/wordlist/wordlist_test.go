package wordlist_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/handrail/handrail/internal/seeded"
	"github.com/handrail/handrail/internal/wordlist"
)

func TestHasAgreesWithFields(t *testing.T) {
	text := func(most int) *rapid.Generator[string] {
		return rapid.StringOfN(rapid.RuneFrom([]rune("aab \n")), 0, most, -1)
	}
	rapid.Check(t, func(t *rapid.T) {
		list, word := text(12).Draw(t, "list"), text(3).Draw(t, "word")
		if got, want := wordlist.Has(list, word), slices.Contains(strings.Fields(list), word); got != want {
			t.Errorf("Has(%q, %q) = %v", list, word, got)
		}
	})
	for _, notAWord := range []string{"build dist", "\t"} {
		if wordlist.Has("build dist\n\t\tout", notAWord) {
			t.Errorf("%q passes for a word", notAWord)
		}
	}
}
