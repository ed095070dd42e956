package server

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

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
	maxValues    = 1_000_000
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
