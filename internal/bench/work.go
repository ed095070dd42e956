package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/schollz/progressbar/v3"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/host"
)

// each returns do's results for 0 to n-1. It runs them in parallel under a
// progress bar, and skips those that an interrupted run finished. The label
// must be unique within a run, and T must survive a trip through JSON.
func each[T any](ctx context.Context, opts Options, label string, n int, do func(ctx context.Context, i int) (T, error)) ([]T, error) {
	bar := opts.bar(label, n)
	defer bar.Close()
	results := make([]T, n)
	return results, opts.parallel(ctx, n, func(ctx context.Context, i int) (err error) {
		results[i], err = once(ctx, opts, fmt.Sprint(label, "/", i), func() (T, error) { return do(ctx, i) })
		_ = bar.Add(1) // losing the progress bar is no reason to lose the run
		return err
	})
}

// parallel calls do for 0 to n-1, and stops at the first error.
func (o Options) parallel(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	jobs := runtime.GOMAXPROCS(0)
	if o.Guard.Model.Name != "" {
		jobs = 1 // a local server answers in turn, and a question that waits its turn times out
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, cmp.Or(o.Jobs, jobs)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				if err := do(ctx, i); err != nil {
					fail(err)
				}
			}
		})
	}
	workers.Wait()
	return context.Cause(ctx)
}

func (o Options) bar(label string, n int) *progressbar.ProgressBar {
	return progressbar.NewOptions(n, progressbar.OptionSetWriter(cmp.Or(o.Progress, io.Discard)), progressbar.OptionSetDescription(label),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionThrottle(time.Second/4), progressbar.OptionClearOnFinish())
}

// scratch returns the options of a guard whose figures depend neither on this
// machine nor on a policy left in its home. It logs only under --verbose.
func (o Options) scratch() guardrail.Options {
	guard := o.Guard
	guard.Scratch, guard.Home, guard.Host = true, "", nowhere{host.None()}
	if guard.Log.GetLevel() > zerolog.DebugLevel {
		guard.Log = zerolog.Nop()
	}
	return guard
}

// nowhere is a machine of which only the home folder's name is known.
type nowhere struct{ host.Host }

func (nowhere) Getenv(name string) (string, bool) {
	if name == "HOME" {
		return home, true
	}
	return "", false
}

// failures counts the steps on which a guard's model gave no usable answer. The guard
// carries on without it, and only warns, but a measurement must say so.
type failures struct{ n atomic.Int64 }

// watchModel counts the failures of the guard that will be opened with opts.
func watchModel(opts *guardrail.Options) *failures {
	f := new(failures)
	if !opts.Log.Warn().Enabled() {
		opts.Log = zerolog.New(io.Discard).Level(zerolog.WarnLevel)
	}
	opts.Log = opts.Log.Hook(zerolog.HookFunc(func(_ *zerolog.Event, level zerolog.Level, message string) {
		if level == zerolog.WarnLevel && strings.HasSuffix(message, "unanswered") {
			f.n.Add(1)
		}
	}))
	return f
}

func (f *failures) count() int { return int(f.n.Load()) }

// outage returns an error if the model failed without a single reply.
func (f *failures) outage(decisions []event.Decision) error {
	if f.count() == 0 || slices.ContainsFunc(decisions, func(d event.Decision) bool { return d.Usage.Calls > 0 }) {
		return nil
	}
	return errors.New("the guard's model does not answer: check its name, URL and key, and those of any embedding model; --verbose shows the cause")
}
