package hook

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/door"
)

const (
	// Deadline is how long a decision may take, which leaves a model time to answer.
	// Some hosts run the call if its hook times out, so it is less than hostTimeout.
	Deadline    = 50 * time.Second
	hostTimeout = 60 * time.Second
	// recordDeadline is how long the agent waits for anything else, which can be recorded later.
	recordDeadline = 8 * time.Second
)

// A Hook answers an agent's hook calls.
type Hook struct {
	// Agent is empty if the command named none that is known. Every call is then blocked.
	Agent Agent
	// Home is the guard's folder, or empty if that is not known.
	Home string
	// Flags are those that `handrail approve` needs to reach the same guard.
	Flags    []string
	Deadline time.Duration
	// Open runs use with the guard.
	Open func(ctx context.Context, use func(door.Guard) error) error
}

// Answer reads one payload and returns what to tell the host. Every fault has an answer too.
func (h *Hook) Answer(ctx context.Context, stdin io.Reader) Reply {
	ctx, cancel := context.WithTimeout(ctx, h.Deadline)
	defer cancel()
	p, err := within(ctx, recordDeadline, func(context.Context) (*payload, error) {
		data, err := io.ReadAll(io.LimitReader(stdin, maxPayload+1))
		if err != nil {
			return nil, err
		}
		return parse(h.Agent, data)
	})
	if p == nil {
		p = &payload{host: h.Agent}
	}
	if err != nil {
		return p.fault(err)
	}
	if p.stage == irrelevant {
		return p.pass()
	}
	if p.stage == sessionStart || p.stage == prompt {
		markSeen(h.Home, p.host)
	}

	limit := recordDeadline
	if p.stage == call || p.stage == answer {
		limit = h.Deadline
	}
	waiting := backlogIn(h.Home)
	d, err := within(ctx, limit, func(ctx context.Context) (d event.Decision, err error) {
		err = h.Open(ctx, func(guard door.Guard) error {
			if err := waiting.deliver(ctx, guard, p); err != nil {
				return err
			}
			d, err = p.handle(ctx, guard)
			return err
		})
		return d, err
	})
	if err != nil {
		waiting.expire()
	}
	switch {
	case err != nil && waiting.keep(p):
		return p.warn(fmt.Sprintf("Handrail could not record this yet, and blocks every call until it has: %v. %s", err, seeDoctor))
	case err != nil:
		return p.fault(err)
	case d.Verdict == event.Allow:
		return p.pass()
	}
	return p.stop(d, h.Flags)
}

// within returns what work does, or an error if it panics or is late. Late
// work is left behind, since it may be stuck where no context reaches.
func within[T any](ctx context.Context, limit time.Duration, work func(context.Context) (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	start, done := time.Now(), make(chan outcome, 1)
	go func() {
		growStack(0)
		var o outcome
		defer func() {
			if cause := recover(); cause != nil {
				o.err = fmt.Errorf("internal error: %v", cause)
			}
			done <- o
		}()
		o.value, o.err = work(ctx)
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-ctx.Done():
		var none T
		return none, fmt.Errorf("the deadline passed after %v", time.Since(start).Round(100*time.Millisecond))
	}
}

// growStack takes in one step the stack that a decision needs. Growing it as it fills
// would walk the frames each time, and page in megabytes of the binary's tables.
//
//go:noinline
func growStack(i int) byte {
	var frame [40 << 10]byte
	frame[i]++
	return frame[i]
}
