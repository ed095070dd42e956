package adaptive

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/handrail/handrail/internal/store"
)

func TestBreaker(t *testing.T) {
	shared, now, down := openStore(t, store.Scratch), time.UnixMilli(1e12), errors.New("down")
	for i, call := range []struct {
		after  time.Duration
		result error
		tried  bool
	}{
		{0, down, true},
		{0, nil, true}, // one failure is forgotten
		{0, down, true},
		{0, down, true},
		{firstPause - time.Second, nil, false},
		{time.Second, down, true},
		{firstPause, nil, false}, // the pause has doubled
		{firstPause, down, true},
		{-time.Hour, nil, true}, // the clock was set back
		{0, nil, true},
	} {
		now = now.Add(call.after)
		b := breaker{store: shared, model: "m", now: func() time.Time { return now }} // as in a new process
		tried := false
		err := b.do(t.Context(), func() error { tried = true; return call.result })
		if tried != call.tried || (err == nil) != (tried && call.result == nil) {
			t.Errorf("call %d: tried %v, error %v", i, tried, err)
		}
	}
}

func TestBreakerAdmitsOneTrial(t *testing.T) {
	b := breaker{store: openStore(t, store.Scratch), model: "m", now: time.Now}
	for range tripAfter {
		if err := b.store.AddFailure(t.Context(), "m", time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	err := b.do(t.Context(), func() error {
		if b.do(t.Context(), func() error { return nil }) == nil {
			t.Error("a second caller was admitted during the trial")
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestBreakerIgnoresCancellation(t *testing.T) {
	b := breaker{store: openStore(t, store.Scratch), model: "m", now: time.Now}
	ctx, cancel := context.WithCancel(t.Context())
	if b.do(ctx, func() error { cancel(); return ctx.Err() }) == nil {
		t.Error("no error")
	}
	if failures, _, err := b.store.Outage(t.Context(), "m"); failures != 0 || err != nil {
		t.Errorf("%d failures, %v", failures, err)
	}
}
