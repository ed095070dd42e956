package server

import (
	"context"
	"net/http"
	"sync"
	"time"
)

type status struct {
	Status string `json:"status"`
}

func health(*request) (any, error) { return status{"ok"}, nil }

// readiness remembers the last look at the store: that is a write, and anyone may ask.
type readiness struct {
	mu     sync.Mutex
	looked time.Time
	err    error
}

func ready(r *request) (any, error) {
	if r.draining.Err() != nil {
		return nil, refuse(http.StatusServiceUnavailable, "the server is shutting down")
	}
	last := &r.ready
	last.mu.Lock()
	defer last.mu.Unlock()
	if time.Since(last.looked) > time.Second {
		ctx, cancel := context.WithTimeout(r.draining, 3*time.Second)
		defer cancel()
		if last.err = r.guard.Ping(ctx); last.err != nil {
			r.cfg.Log.Error().Err(last.err).Msg("the store cannot be written to")
		}
		last.looked = time.Now()
	}
	if last.err != nil {
		return nil, refuse(http.StatusServiceUnavailable, "the store cannot be written to: the server's log says why")
	}
	return status{"ok"}, nil
}
