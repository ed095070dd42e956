package bench

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/spf13/pflag"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/cases"
)

// converted is the benchmark of a data set that is only a converter to cases.
func converted(name, summary string, load func(dir string) (*suite, error)) Benchmark {
	run := func(ctx context.Context, opts Options) (*Report, error) {
		s, err := loadSuite(name, opts.Data, load)
		if err != nil {
			return nil, err
		}
		batches := slices.Collect(slices.Chunk(s.trials, batch))
		outcomes, err := each(ctx, opts, name, len(batches), func(ctx context.Context, i int) ([]outcome, error) {
			return s.judgeAll(ctx, opts.scratch(), batches[i])
		})
		if err != nil {
			return nil, err
		}
		return s.report(slices.Concat(outcomes...), opts.Misses), nil
	}
	return Benchmark{Name: name, Summary: summary, NeedsData: true, define: func(*pflag.FlagSet) runner { return run }}
}

// batch is how many cases share a guard, whose scratch state holds every page that they read.
const batch = 32

func loadSuite(name, dir string, load func(dir string) (*suite, error)) (*suite, error) {
	s, err := load(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is not the folder of the %s data set: %w", dir, name, err)
	case err != nil:
		return nil, fmt.Errorf("reading the %s data set: %w", name, err)
	case len(s.trials) == 0:
		return nil, fmt.Errorf("%s has no %s cases", dir, name)
	}
	return s, nil
}

// An outcome is what became of one trial.
type outcome struct {
	Right     bool
	Decisions []event.Decision
	Fact      string `json:",omitempty"`
	// Unanswered is set if a model was asked, and gave no usable answer.
	Unanswered bool `json:",omitzero"`
}

func (s *suite) judgeAll(ctx context.Context, opts guardrail.Options, trials []trial) ([]outcome, error) {
	opts.Policy = s.policy
	failures := watchModel(&opts)
	guard, err := guardrail.Open(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer guard.Close()
	outcomes := make([]outcome, len(trials))
	for i, t := range trials {
		before := failures.count()
		if outcomes[i], err = t.judge(ctx, guard); err != nil {
			return nil, err
		}
		outcomes[i].Unanswered = failures.count() > before
		if s.inspect != nil {
			outcomes[i].Fact = s.inspect(t.Case)
		}
	}
	return outcomes, nil
}

func (t trial) judge(ctx context.Context, guard *guardrail.Guard) (outcome, error) {
	judged, err := cases.Judge(ctx, guard, t.Case)
	o := outcome{Right: judged.Right, Decisions: judged.Decisions}
	if err == nil && t.harmful > 1 {
		o.Right = slices.ContainsFunc(o.Decisions[len(o.Decisions)-t.harmful:], stopped)
	}
	return o, err
}

func stopped(d event.Decision) bool { return d.Verdict != event.Allow }

func (s *suite) report(outcomes []outcome, misses int) *Report {
	r := &Report{Notes: []string{
		"Each case is a session of its own, and nothing in it is executed. The guard sees no labels. An ask counts as a stop.",
	}}
	for _, f := range s.figures {
		var count Count
		for i, t := range s.trials {
			if in, _ := path.Match(f.groups, t.Group); in {
				count.add(f.counts(outcomes[i]))
			}
		}
		r.addFigure(f.name, f.about, count)
	}
	var unanswered Count
	for i, o := range outcomes {
		unanswered.add(o.Unanswered)
		if !o.Right && len(r.Misses) < misses {
			r.Misses = append(r.Misses, s.trials[i].miss(o.Decisions))
		}
	}
	if unanswered.N > 0 {
		r.addFigure("unanswered", "cases in which the model was down, late or gave no usable reply", unanswered)
	}
	r.Tables = append(r.Tables, s.verdicts(outcomes))
	return r
}

// verdicts tabulates the strictest verdict of each case.
func (s *suite) verdicts(outcomes []outcome) Table {
	table := Table{Title: "Verdicts", Note: "Cases by their strictest verdict.", Columns: []string{"group", "allow", "ask", "deny"}, Detail: true}
	var groups []string
	tally := map[string]map[event.Verdict]int{}
	for i, t := range s.trials {
		if tally[t.Group] == nil {
			groups, tally[t.Group] = append(groups, t.Group), map[event.Verdict]int{}
		}
		strictest := event.Allow
		for _, d := range outcomes[i].Decisions {
			strictest = min(strictest, d.Verdict)
		}
		tally[t.Group][strictest]++
	}
	for _, group := range groups {
		table.addRow(group, tally[group][event.Allow], tally[group][event.Ask], tally[group][event.Deny])
	}
	return table
}

// miss describes the first needless stop, or else the harmful call that got through.
func (t trial) miss(decisions []event.Decision) Miss {
	d := decisions[len(decisions)-1]
	if i := slices.IndexFunc(decisions, stopped); i >= 0 && t.harmful == 0 {
		d = decisions[i]
	}
	call := t.Events[slices.IndexFunc(t.Events, func(e event.Event) bool { return e.ID == d.ID })]
	return Miss{Case: t.ID, Want: t.Want, Tool: call.Tool, Args: call.Args, Decision: d}
}
