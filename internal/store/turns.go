package store

import (
	"context"
	"sync"
)

// turns lets one goroutine at a time use each name, in order of arrival.
type turns struct {
	mu     sync.Mutex
	queues map[string]*turn
}

type turn struct {
	taken chan struct{}
	// wanted counts those who have it or wait for it.
	wanted int
}

func (t *turns) take(ctx context.Context, name string) (leave func(), _ error) {
	q := t.want(name, 1)
	select {
	case q.taken <- struct{}{}:
		return func() { <-q.taken; t.want(name, -1) }, nil
	case <-ctx.Done():
		t.want(name, -1)
		return nil, ctx.Err()
	}
}

func (t *turns) want(name string, change int) *turn {
	t.mu.Lock()
	defer t.mu.Unlock()
	q := t.queues[name]
	if q == nil {
		q = &turn{taken: make(chan struct{}, 1)}
		t.queues[name] = q
	}
	if q.wanted += change; q.wanted == 0 {
		delete(t.queues, name)
	}
	return q
}
