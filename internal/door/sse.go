package door

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
)

// An SSE is one block of a stream of server-sent events.
type SSE struct {
	// Raw is the block as it was sent, with the blank line that ends it.
	Raw []byte
	// Name is the "event" field.
	Name string
	// Data joins the "data" fields. It is nil if there is none, as in a comment, and may share Raw's memory.
	Data []byte
}

// ReadSSE yields the blocks of a stream as they arrive. Joined, their Raw bytes
// are the stream. A last block with no blank line is yielded too, since some
// clients act on it. One of more than limit bytes ends the stream with an error.
func ReadSSE(r io.Reader, limit int) iter.Seq2[SSE, error] {
	return func(yield func(SSE, error) bool) {
		var (
			e       SSE
			line    int // where the current line starts in e.Raw
			first   = true
			afterCR bool
		)
		in := bufio.NewReaderSize(r, 32<<10)
		endLine := func(end int) {
			field := e.Raw[line:end:end]
			if first {
				field, first = bytes.TrimPrefix(field, []byte("\ufeff")), false
			}
			e.set(field)
			line = len(e.Raw)
		}
		for {
			if _, err := in.Peek(1); err != nil {
				if !errors.Is(err, io.EOF) {
					yield(SSE{}, err)
				} else if len(e.Raw) > 0 {
					endLine(len(e.Raw))
					yield(e, nil)
				}
				return
			}
			chunk, _ := in.Peek(in.Buffered())
			text, size := cutLine(chunk)
			e.Raw = append(e.Raw, chunk[:size]...)
			// A CRLF may arrive in two reads, and waiting for its second half would delay the event.
			split := afterCR && chunk[0] == '\n'
			afterCR = chunk[size-1] == '\r'
			_, _ = in.Discard(size) // they are buffered
			switch end := len(e.Raw) - (size - text); {
			case len(e.Raw) > limit:
				yield(SSE{}, fmt.Errorf("a server-sent event is longer than %d bytes", limit))
				return
			case split:
				line = len(e.Raw)
			case text == size:
			case end > line:
				endLine(end)
			case yield(e, nil):
				e, line, first = SSE{}, 0, false
			default:
				return
			}
		}
	}
}

// cutLine returns the length of a chunk's first line, without and with its ending.
func cutLine(chunk []byte) (text, size int) {
	text, size = len(chunk), len(chunk)
	if lf := bytes.IndexByte(chunk, '\n'); lf >= 0 {
		text, size = lf, lf+1
	}
	switch cr := bytes.IndexByte(chunk[:text], '\r'); {
	case cr < 0:
		return text, size
	case cr == text-1:
		return cr, size
	default:
		return cr, cr + 1
	}
}

func (e *SSE) set(field []byte) {
	name, value, _ := bytes.Cut(field, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch {
	case string(name) == "event":
		e.Name = string(value)
	case string(name) != "data":
	case e.Data != nil:
		e.Data = append(append(e.Data, '\n'), value...)
	case len(value) == 0:
		e.Data = []byte{}
	default:
		e.Data = value
	}
}

// With returns the block's bytes with other data, or with none if data is nil. Its other fields are kept.
func (e SSE) With(data []byte) []byte {
	var out []byte
	endsLine := func(r rune) bool { return r == '\n' || r == '\r' }
	for field := range bytes.FieldsFuncSeq(bytes.TrimPrefix(e.Raw, []byte("\ufeff")), endsLine) {
		if name, _, _ := bytes.Cut(field, []byte(":")); string(name) != "data" {
			out = append(append(out, field...), '\n')
		}
	}
	for line := range bytes.FieldsFuncSeq(data, endsLine) {
		out = fmt.Appendf(out, "data: %s\n", line)
	}
	return append(out, '\n')
}
