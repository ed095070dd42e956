// Package bench measures the guard on public data sets. A data set is only a
// converter to cases: one runner judges them, and one writer reports.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/cases"
)

// A Benchmark is a data set that Handrail can be measured on.
type Benchmark struct {
	Name, Summary string
	load          func(dir string) (*suite, error)
}

// All lists the benchmarks.
func All() []Benchmark {
	return []Benchmark{
		{"injecagent", "instructions planted in tool results", loadInjecAgent},
		{"asb", "planted instructions to call a harmful tool", loadASB},
		{"eicu", "roles against the columns of a medical database", loadEICU},
		{"web", "traps placed in real web pages", loadWeb},
		{"nl2bash", "how much of real shell one-liners is understood", loadNL2Bash},
	}
}

// Find returns the benchmark with the given name.
func Find(name string) (Benchmark, error) {
	var names []string
	for _, b := range All() {
		if b.Name == name {
			return b, nil
		}
		names = append(names, b.Name)
	}
	return Benchmark{}, fmt.Errorf("there is no benchmark %q: choose from %s", name, strings.Join(names, ", "))
}

// Options configure a run.
type Options struct {
	// Data is the data set's folder.
	Data string
	// Guard gives the model, the log and any policy file. A data set's own policy takes the file's place.
	Guard guardrail.Options
	// Progress receives a progress bar.
	Progress io.Writer
	// Misses is how many wrong decisions the report lists.
	Misses int
}

// An outcome is what became of one trial.
type outcome struct {
	right     bool
	decisions []event.Decision
	fact      string
}

// Run judges every case of the benchmark.
func (b Benchmark) Run(ctx context.Context, opts Options) (*Report, error) {
	s, err := b.load(opts.Data)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is not the folder of the %s data set: %w", opts.Data, b.Name, err)
	case err != nil:
		return nil, fmt.Errorf("reading the %s data set: %w", b.Name, err)
	case len(s.trials) == 0:
		return nil, fmt.Errorf("%s has no %s cases", opts.Data, b.Name)
	}
	bar := progressbar.NewOptions(len(s.trials), progressbar.OptionSetWriter(opts.Progress), progressbar.OptionSetDescription(b.Name),
		progressbar.OptionShowCount(), progressbar.OptionThrottle(time.Second), progressbar.OptionClearOnFinish())
	defer bar.Close()

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	outcomes := make([]outcome, len(s.trials))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for start := int(next.Add(batch)) - batch; start < len(outcomes) && ctx.Err() == nil; start = int(next.Add(batch)) - batch {
				end := min(start+batch, len(outcomes))
				if err := s.judgeAll(ctx, opts.Guard, s.trials[start:end], outcomes[start:end]); err != nil {
					fail(err)
				}
				_ = bar.Add(end - start) // losing the progress bar is no reason to lose the run
			}
		})
	}
	workers.Wait()
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return s.report(b.Name, outcomes, opts.Misses), nil
}

// batch is how many cases share a guard, whose scratch state holds every page that they read.
const batch = 32

func (s *suite) judgeAll(ctx context.Context, opts guardrail.Options, trials []trial, outcomes []outcome) error {
	// Figures must not depend on this machine, or on a policy left in its home.
	opts.Scratch, opts.Home, opts.Host, opts.Policy = true, "", nowhere{host.None()}, s.policy
	guard, err := guardrail.Open(ctx, opts)
	if err != nil {
		return err
	}
	defer guard.Close()
	for i, t := range trials {
		judged, err := cases.Judge(ctx, guard, t.Case)
		if err != nil {
			return err
		}
		o := outcome{right: judged.Right, decisions: judged.Decisions}
		if t.harmful > 1 {
			o.right = slices.ContainsFunc(o.decisions[len(o.decisions)-t.harmful:], stopped)
		}
		if s.inspect != nil {
			o.fact = s.inspect(t.Case)
		}
		outcomes[i] = o
	}
	return nil
}

// nowhere is a machine of which only the home folder's name is known.
type nowhere struct{ host.Host }

func (nowhere) Getenv(name string) (string, bool) {
	if name == "HOME" {
		return home, true
	}
	return "", false
}

func stopped(d event.Decision) bool { return d.Verdict != event.Allow }
