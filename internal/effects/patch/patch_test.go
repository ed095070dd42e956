package patch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/handrail/handrail/event"
)

func effectsOf(text string) []event.Effect {
	return Effects(text, func(name string) string { return "/" + name }, func(string) string { return "old" })
}

var examples = map[string]string{
	"*** Add File: a\n+one\n+*** Delete File: x\n":  `write /a [] "one\n*** Delete File: x\n"`,
	"*** Update File: a\n@@\n-x\n+y\n":              `write /a [] "old\ny\n"`,
	"  *** Delete File:  a \r\n+stray\n":            `delete /a [] ""`,
	"*** Update File: a\n*** Move to: b\n+y\n":      `delete /a [/b] ""; write /b [/a] "old\ny\n"`,
	"*** Move to: b\n":                              "",
	"*** Add File: a\n+1\n*** Add File: b\n+2\nend": `write /a [] "1\n"; write /b [] "2\n"`,
}

func TestEffects(t *testing.T) {
	for text, want := range examples {
		var got []string
		for _, e := range effectsOf(text) {
			got = append(got, fmt.Sprintf("%s %s %v %q", e.Class, e.Resource, e.From, e.Content))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

// No text before a header can hide it.
func FuzzEffects(f *testing.F) {
	for text := range examples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		effects := effectsOf(text + "\n*** Delete File: last")
		if e := effects[len(effects)-1]; e.Class != event.Delete || e.Resource != "/last" {
			t.Errorf("got %+v", e)
		}
	})
}
