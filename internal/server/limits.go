package server

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/time/rate"

	"github.com/handrail/handrail/internal/lines"
)

// DefaultRate is the most requests per second for one token, unless the [Config] has another.
const DefaultRate = 20_000

// The limits that docs/server.md states.
const (
	maxHeader    = 64 << 10
	maxBody      = 64 << 20
	maxBodies    = 256 << 20 // of all requests under way
	maxEvent     = lines.Max
	maxEvents    = 100_000
	maxName      = 1 << 10 // of a session, an event or a note
	maxDepth     = 200
	maxNote      = 1 << 20
	maxNoteAge   = 400 * 24 * 60 * 60 // seconds
	maxWait      = 120                // seconds
	maxWaiters   = 4096
	transferTime = time.Minute
)

type limits struct {
	rate    int
	buckets sync.Map // caller → *rate.Limiter
	bytes   atomic.Int64
	waiters atomic.Int64
}

func (l *limits) allow(c caller) error {
	bucket, ok := l.buckets.Load(c)
	if !ok {
		bucket, _ = l.buckets.LoadOrStore(c, rate.NewLimiter(rate.Limit(l.rate), l.rate))
	}
	if !bucket.(*rate.Limiter).Allow() {
		return refuse(http.StatusTooManyRequests, "this token is limited to %d requests a second", l.rate)
	}
	return nil
}

// Read counts a body's bytes against those of all requests, until the request ends.
func (r *request) Read(p []byte) (int, error) {
	n, err := r.Body.Read(p)
	r.held += int64(n)
	if r.limits.bytes.Add(int64(n)) > maxBodies {
		return n, refuse(http.StatusServiceUnavailable, "the server is busy with other large requests: try again")
	}
	return n, err
}

// body returns the request's JSON as UTF-8, within the limits on size and nesting.
func (r *request) body(limit int64) ([]byte, error) {
	tooLong := func() error {
		return refuse(http.StatusRequestEntityTooLarge, "the body is longer than the limit of %d MiB", limit>>20)
	}
	if r.ContentLength > limit {
		return nil, tooLong()
	}
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if _, busy := errors.AsType[*refusal](err); busy {
		return nil, err
	} else if int64(len(data)) > limit {
		return nil, tooLong()
	}
	if err == nil && len(data) > 0 && data[0] >= 0xef { // a byte-order mark
		data, err = io.ReadAll(lines.Decoded(bytes.NewReader(data)))
	}
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "the body cannot be read: %v", err)
	}
	if tooDeep(data) {
		return nil, refuse(http.StatusBadRequest, "the JSON is nested deeper than the limit of %d", maxDepth)
	}
	return bytes.TrimSpace(data), nil
}

// tooDeep leaves faulty JSON to whoever decodes it.
func tooDeep(data []byte) bool {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= maxDepth {
		return false
	}
	for dec := newDecoder(data); dec.StackDepth() <= maxDepth; {
		if _, err := dec.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// newDecoder splits JSON and no more: [event.Parse] says what is wrong with a value.
func newDecoder(data []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// waiting returns a context that lasts for the request's "wait" parameter, or until shutdown.
func (r *request) waiting() (context.Context, context.CancelFunc) {
	wait := r.number("wait", 0, 0, maxWait)
	if r.limits.waiters.Add(1) > maxWaiters && wait > 0 {
		r.err, wait = refuse(http.StatusTooManyRequests, "%d requests are waiting already", maxWaiters), 0
	}
	ctx, stop := r.untilDrain(r.Context())
	ctx, cancel := context.WithTimeout(ctx, time.Duration(wait)*time.Second)
	return ctx, func() {
		cancel()
		stop()
		r.limits.waiters.Add(-1)
	}
}
