package terminal

import (
	"strings"
	"testing"
	"unicode"
)

func FuzzWriter(f *testing.F) {
	for _, seed := range []string{"a\r\n\tb\rc", "\x1b]0;title\a", "é\u009b世\u202e😀", "\xe4\xb8\r\r\n\x9b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text += "\n"
		whole := written(text)
		if strings.ContainsFunc(whole, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' && r != '\t' }) {
			t.Errorf("got %q", whole)
		}
		var each []string
		for i := range len(text) {
			each = append(each, text[i:i+1])
		}
		if got := written(each...); got != whole {
			t.Errorf("got %q byte by byte, and %q at once", got, whole)
		}
	})
}

func TestWriterKeepsTheLayout(t *testing.T) {
	if got, want := written("héllo\r\n\tat \x1b[2Jmain\rover\n", "Code: "), "héllo\n\tat \\x1b[2Jmain\\rover\nCode: "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func written(parts ...string) string {
	var out strings.Builder
	w := Writer{To: &out}
	for _, part := range parts {
		_, _ = w.Write([]byte(part))
	}
	return out.String()
}
