package terminal

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"
)

// A Writer passes another program's output on as it comes, [Printable] except for its tabs and line ends.
type Writer struct {
	To io.Writer
	// rest is the start of a character or of a line end, which the next write completes.
	rest []byte
}

func (w *Writer) Write(p []byte) (int, error) {
	data := append(w.rest, p...) //nolint:gocritic // rest is set below
	end := len(bytes.TrimSuffix(data, []byte("\r")))
	for i := max(0, len(data)-utf8.UTFMax); i < end; i++ {
		if !utf8.FullRune(data[i:]) {
			end = i
		}
	}
	w.rest = bytes.Clone(data[end:])
	_, err := io.WriteString(w.To, escapeHidden(strings.ReplaceAll(string(data[:end]), "\r\n", "\n"), func(r rune) string {
		if r == '\n' || r == '\t' {
			return string(r)
		}
		return quote(r)
	}))
	return len(p), err
}
