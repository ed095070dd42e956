package door

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

var streams = map[string][]string{
	"event: a\ndata: 1\n\ndata:2\n\n":            {"a=1", "=2"},
	"data: 1\r\ndata:  2\r\n\r\ndata: 3\r\n\r\n": {"=1\n 2", "=3"},
	"data: 1\r\rdata: 2\r\r":                     {"=1", "=2"},
	"\ufeffdata: 1\n\n":                          {"=1"},
	": ping\n\nid: 7\ndata\n\n":                  {"="},
	"data: 1\n\n\n\ndata: last":                  {"=1", "=last"},
}

func readAll(t *testing.T, r io.Reader) (raw []byte, events []string) {
	for e, err := range ReadSSE(r, 1<<20) {
		if err != nil {
			t.Fatal(err)
		}
		raw = append(raw, e.Raw...)
		if e.Data != nil {
			events = append(events, e.Name+"="+string(e.Data))
		}
	}
	return raw, events
}

func TestReadSSE(t *testing.T) {
	for stream, want := range streams {
		if _, got := readAll(t, strings.NewReader(stream)); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", stream, got, want)
		}
	}
	for _, err := range ReadSSE(strings.NewReader("data: too long\n\n"), 8) {
		if err == nil {
			t.Error("an event over the limit was read")
		}
	}
	e := SSE{Raw: []byte("id: 7\r\ndata: 1\r\nevent: a\r\ndata: 2\r\n\r\n")}
	if got := string(e.With([]byte("x\ny"))); got != "id: 7\nevent: a\ndata: x\ndata: y\n\n" {
		t.Errorf("got %q", got)
	}
}

// However a stream is cut into reads, it has the same events and keeps its bytes.
func FuzzReadSSE(f *testing.F) {
	for stream := range streams {
		f.Add([]byte(stream))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		raw, whole := readAll(t, bytes.NewReader(stream))
		rawBytewise, bytewise := readAll(t, iotest.OneByteReader(bytes.NewReader(stream)))
		if !bytes.Equal(raw, stream) || !bytes.Equal(rawBytewise, stream) || !slices.Equal(whole, bytewise) {
			t.Errorf("%q and %q, from %q and %q", whole, bytewise, raw, rawBytewise)
		}
	})
}
