package proxy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/handrail/handrail/internal/door"
)

// An sse is a server-sent event that holds JSON.
type sse struct {
	name string
	value
}

// A relay passes on the events of one response, holding back those of its calls.
type relay interface {
	// event takes the next event. It returns errDone after the last.
	event(e sse) error
	// end is called if the stream ends before that. Marked says whether it did so with "[DONE]".
	end(marked bool) error
}

var (
	errDone      = errors.New("the stream is over")
	errTruncated = errors.New("it ended before it was complete")
)

// A stream is a response on its way to the client.
type stream struct {
	judge judge
	// holdText keeps the text back too, until it is judged.
	holdText bool

	mu    sync.Mutex
	w     io.Writer
	flush func() error
	// active is set if anything was written since the last keep-alive.
	active bool
	err    error
}

// send writes an event in the one form that every client reads alike.
func (s *stream) send(events ...sse) {
	var out []byte
	for _, e := range events {
		if e.name != "" {
			out = append(append(append(out, "event: "...), e.name...), '\n')
		}
		out = append(append(append(out, "data: "...), bytes.ReplaceAll(e.raw, []byte("\n"), []byte(" "))...), "\n\n"...)
	}
	s.write(out)
}

func (s *stream) write(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active = s.active || len(data) > 0; s.err == nil {
		_, s.err = s.w.Write(data)
	}
}

// push sends what was written, and reports whether the client is still there.
func (s *stream) push() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		if err := s.flush(); !errors.Is(err, http.ErrNotSupported) {
			s.err = err
		}
	}
	return s.err
}

const keepAliveComment = ": keep-alive\n\n"

// keepAlive keeps a quiet connection from timing out, until stop is called.
func (s *stream) keepAlive(every time.Duration) (stop func()) {
	done := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			s.mu.Lock()
			if !s.active && s.err == nil {
				_, s.err = io.WriteString(s.w, keepAliveComment)
			}
			s.active = false
			s.mu.Unlock()
			_ = s.push() // the next read reports it
		}
	})
	return func() { close(done); wg.Wait() }
}

// pushing is an upstream body that sends what the client may have before it waits for more.
type pushing struct {
	io.Reader
	to *stream
}

func (p pushing) Read(b []byte) (int, error) {
	if err := p.to.push(); err != nil {
		return 0, err
	}
	return p.Reader.Read(b)
}

// run relays a stream. After an error, what was held back is never sent.
func (s *stream) run(d dialect, upstream io.Reader) error {
	r := d.relay(s)
	for block, err := range door.ReadSSE(pushing{upstream, s}, largestBody) {
		switch data := bytes.TrimSpace(block.Data); {
		case err != nil:
			return fmt.Errorf("it broke off: %w", err)
		case len(data) == 0:
			if bytes.HasPrefix(block.Raw, []byte(":")) {
				s.write([]byte(keepAliveComment))
			}
		case string(data) == "[DONE]":
			return r.end(true)
		default:
			v, err := parseObject(data)
			if err != nil {
				return err
			}
			if block.Name == "error" || v.str("type") == "error" || v.has("error") {
				if v.any(hidesCall) || v.has("item", "response", "content_block", "delta") {
					return errHidden
				}
				s.send(sse{block.Name, v})
				return nil
			}
			if err := r.event(sse{block.Name, v}); errors.Is(err, errDone) {
				return nil
			} else if err := cmp.Or(err, v.err()); err != nil {
				return err
			}
		}
	}
	return r.end(false)
}

// kind returns an event's type. Some clients go by its name and some by its data, so the two must agree.
func (e sse) kind() string {
	kind := e.str("type")
	if e.name != "" && e.name != "message" && e.name != kind && kind != "" {
		e.suspect("the event %.40q holds a %.40q", e.name, kind)
	}
	return cmp.Or(kind, e.name)
}

// typed returns a new event that is named after its type.
func typed(kind string, f fields) sse {
	f["type"] = kind
	return sse{kind, literal(f)}
}

// settle judges replies, unless anything in the documents that they were read from was ambiguous.
func settle(judge judge, documents []sse, replies ...*reply) error {
	for _, d := range documents {
		if err := d.err(); err != nil {
			return err
		}
	}
	return judge(replies...)
}
