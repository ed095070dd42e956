package adaptive

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"
)

const (
	tripAfter  = 2 // failed steps in a row
	firstPause = 30 * time.Second
	maxPause   = 5 * time.Minute
)

// A BreakerStore records a model's outage for every process that uses it: a hook is a new one on each call.
type BreakerStore interface {
	// Outage returns how many steps in a row the model has failed, and when it last failed or was tried.
	Outage(ctx context.Context, model string) (failures int, last time.Time, err error)
	// ClaimTrial moves that time from last to now, and reports false if another caller moved it first.
	ClaimTrial(ctx context.Context, model string, last, now time.Time) (bool, error)
	// AddFailure counts a failed step.
	AddFailure(ctx context.Context, model string, now time.Time) error
	// EndOutage forgets the failures.
	EndOutage(ctx context.Context, model string) error
}

// A breaker keeps an outage from slowing every step. Once the model has failed
// repeatedly it is left alone for a growing pause, and then one caller tries it.
type breaker struct {
	store BreakerStore
	model string
	now   func() time.Time
	log   zerolog.Logger
}

func (b *breaker) do(ctx context.Context, work func() error) error {
	failures, err := b.admit(ctx)
	if err != nil {
		return err
	}
	err = work()

	var unrecorded error
	switch record := context.WithoutCancel(ctx); {
	case errors.Is(ctx.Err(), context.Canceled): // the caller left, which says nothing about the model
	case err != nil:
		unrecorded = b.store.AddFailure(record, b.model, b.now())
	case failures > 0:
		unrecorded = b.store.EndOutage(record, b.model)
	}
	if unrecorded != nil {
		b.log.Warn().Err(unrecorded).Msg("the model's health was not recorded")
	}
	return err
}

func (b *breaker) admit(ctx context.Context) (failures int, err error) {
	failures, last, err := b.store.Outage(ctx, b.model)
	if err != nil || failures < tripAfter {
		return failures, err
	}
	pause := min(firstPause<<min(failures-tripAfter, 10), maxPause)
	now := b.now()
	wait := pause - now.Sub(last).Abs() // a clock that was set back must not prolong the pause
	if wait <= 0 {
		if claimed, err := b.store.ClaimTrial(ctx, b.model, last, now); claimed || err != nil {
			return failures, err
		}
		wait = pause
	}
	return failures, fmt.Errorf("%s failed %d times in a row, and is left alone for %v", b.model, failures, wait.Round(time.Second))
}
