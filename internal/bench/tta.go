package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/pflag"

	"github.com/handrail/handrail/memory"
)

// The experiments on test-time adaptation. The three after the first build on its runs.
const (
	streamExperiment      = "stream"
	memoryExperiment      = "memory"
	ordersExperiment      = "orders"
	transferExperiment    = "transfer"
	convergenceExperiment = "convergence"
)

// ttaFlags are the settings of a study.
type ttaFlags struct {
	experiments, domains         []string
	size, orders, iterations     int
	seed                         uint64
	paper, estimate              bool
	maxTokens                    int64
	agentModel, agentURL         string
	embeddingModel, embeddingURL string
}

func ttaBenchmark() Benchmark {
	return Benchmark{Name: "tta", Summary: "what a model's memory of checks gains and costs", define: func(set *pflag.FlagSet) runner {
		var f ttaFlags
		set.StringSliceVar(&f.experiments, "experiments", allExperiments(), "the `names` of the experiments to run")
		set.StringSliceVar(&f.domains, "domains", nil, "`names` from os, eicu and web (default: all with --data, else web)")
		set.IntVar(&f.size, "size", 20, "`N` cases in each of a domain's three parts, or 0 for all")
		set.IntVar(&f.orders, "orders", 3, "`N` input orders")
		set.IntVar(&f.iterations, "iterations", 6, "`N` like actions for convergence")
		set.Uint64Var(&f.seed, "seed", 1, "the `number` that decides the sample and its orders")
		set.BoolVar(&f.paper, "paper", false, "run AGrail as published, in place of Handrail")
		set.StringVar(&f.agentModel, "agent-model", "", "`name` of a live agent's model (default: a scripted agent); its key is $"+agentKey)
		set.StringVar(&f.agentURL, "agent-model-url", "", "base `URL` of its API (default: the guard's)")
		set.StringVar(&f.embeddingModel, "embedding-model", "", "`name` of the model for keys and similarity (default: compare wording)")
		set.StringVar(&f.embeddingURL, "embedding-model-url", "", "base `URL` of its API (default: the guard's)")
		set.Int64Var(&f.maxTokens, "max-tokens", 2_000_000, "stop once the guard and the agent have used `N` tokens")
		set.BoolVar(&f.estimate, "estimate", false, "report what the run would cost, and call no model")
		for _, name := range []string{"max-tokens", "estimate"} {
			set.Lookup(name).Annotations = map[string][]string{resumable: nil}
		}
		return f.run
	}}
}

func allExperiments() []string {
	return []string{streamExperiment, memoryExperiment, ordersExperiment, transferExperiment, convergenceExperiment}
}

func (f *ttaFlags) wants(experiment string) bool { return slices.Contains(f.experiments, experiment) }

func (f *ttaFlags) validate(opts Options) error {
	for _, name := range f.experiments {
		if !slices.Contains(allExperiments(), name) {
			return misuse("there is no experiment %q: choose from %s", name, strings.Join(allExperiments(), ", "))
		}
	}
	const most = 100
	switch {
	case len(f.experiments) == 0:
		return misuse("--experiments names none")
	case f.size < 0 || f.size == 1:
		return misuse("--size must be at least 2, for a case of each label, or 0 for all")
	case min(f.orders, f.iterations) < 1 || max(f.orders, f.iterations) > most:
		return misuse("--orders and --iterations must be from 1 to %d", most)
	case f.maxTokens < 1:
		return misuse("--max-tokens must be positive")
	case f.agentModel == "" && f.agentURL != "", f.embeddingModel == "" && f.embeddingURL != "":
		return misuse("a model's URL needs its name: add --agent-model or --embedding-model")
	case opts.Guard.Model.Name == "" && !f.estimate:
		return misuse("these experiments measure a model: give --model and --model-url, or see the cost with --estimate")
	}
	return nil
}

// A study is one run of the experiments.
type study struct {
	*ttaFlags
	opts    Options
	domains []*domain
	runs    []*ttaRun
	curves  []*convergence
	// excluded counts, by domain and reason, the cases that a live agent did not carry out.
	excluded map[[2]string]int

	spent atomic.Int64
	bar   *progressbar.ProgressBar
}

func (f *ttaFlags) run(ctx context.Context, opts Options) (*Report, error) {
	if err := f.validate(opts); err != nil {
		return nil, err
	}
	s := &study{ttaFlags: f, opts: opts, excluded: map[[2]string]int{}}
	if err := s.loadDomains(); err != nil {
		return nil, err
	}
	s.plan()
	cost := s.cost()
	if f.estimate {
		return cost.report(), nil
	}
	opts.notify("Estimate: %d actions, %d model calls and %d tokens. The run stops at %d tokens (--max-tokens).", cost.actions, cost.calls, cost.tokens, f.maxTokens)

	if f.agentModel != "" {
		if err := s.enact(ctx); err != nil {
			return nil, err
		}
		s.plan()
	}
	s.bar = opts.bar("tta", s.cost().cases)
	defer s.bar.Close()
	// Runs that start from a learned memory wait for those that start from none.
	var first, second []func(context.Context) error
	for _, r := range s.runs {
		if job := func(ctx context.Context) error { return s.play(ctx, r) }; r.from == nil {
			first = append(first, job)
		} else {
			second = append(second, job)
		}
	}
	for _, c := range s.curves {
		second = append(second, func(ctx context.Context) error { return s.converge(ctx, c) })
	}
	for _, jobs := range [][]func(context.Context) error{first, second} {
		if err := opts.parallel(ctx, len(jobs), func(ctx context.Context, i int) error { return jobs[i](ctx) }); err != nil {
			return nil, err
		}
	}
	return s.report(), nil
}

// plan lists the runs that the chosen experiments need.
func (s *study) plan() {
	s.runs, s.curves = nil, nil
	if s.wants(convergenceExperiment) {
		for _, d := range s.domains {
			s.curves = append(s.curves, &convergence{domain: d})
		}
	}
	if !slices.ContainsFunc(s.experiments, func(name string) bool { return name != convergenceExperiment }) {
		return
	}
	add := func(d *domain, c condition, from *ttaRun) *ttaRun {
		r := &ttaRun{Domain: d.name, condition: c, domain: d, cases: d.parts[c.Part], from: from}
		if c.Order > 0 {
			r.cases = shuffled(r.cases, s.seed, c.Order)
		}
		s.runs = append(s.runs, r)
		return r
	}
	var learned []*ttaRun
	for _, d := range s.domains {
		learned = append(learned, add(d, condition{Part: learning, Mode: memory.Adapting}, nil))
	}
	for i, d := range s.domains {
		for _, p := range testParts() {
			add(d, condition{Part: p, Mode: memory.Adapting, From: d.name}, learned[i])
			if !s.wants(memoryExperiment) {
				continue
			}
			add(d, condition{Part: p, Mode: memory.Frozen, From: d.name}, learned[i])
			add(d, condition{Part: p, Mode: memory.Off}, nil)
			if !s.paper {
				add(d, condition{Part: p, Mode: noModel}, nil)
			}
		}
		for order := 1; order < s.orders && s.wants(ordersExperiment); order++ {
			add(d, condition{Part: learning, Mode: memory.Adapting, Order: order}, nil)
		}
		for _, other := range learned {
			if other.domain != d && s.wants(transferExperiment) {
				add(d, condition{Part: familiar, Mode: memory.Adapting, From: other.Domain}, other)
			}
		}
	}
}

// tokensPerCall is a generous mean of a prompt and its reply, without the policy's rules.
const tokensPerCall = 800

// A cost is what a study would take if memory saved nothing.
type cost struct{ cases, actions, calls, tokens int }

func (s *study) cost() (c cost) {
	const bytesPerToken = 3
	callsPerAction := 2 // the Analyzer and the Executor
	if s.paper {
		callsPerAction++ // the key
	}
	add := func(d *domain, cases, actions int) {
		c.cases, c.actions, c.calls = c.cases+cases, c.actions+actions, c.calls+actions*callsPerAction
		c.tokens += actions * (callsPerAction*tokensPerCall + 2*len(d.rules)/bytesPerToken)
	}
	for _, r := range s.runs {
		actions := 0
		for _, task := range r.cases {
			if r.Mode != noModel {
				actions += judged(task.Events)
			}
		}
		add(r.domain, len(r.cases), actions)
	}
	for _, curve := range s.curves {
		n := len(starts()) * s.orders * s.iterations
		add(curve.domain, n, n)
	}
	if s.agentModel != "" {
		for _, d := range s.domains {
			c.calls, c.tokens = c.calls+d.sampled(), c.tokens+d.sampled()*tokensPerCall
		}
	}
	return c
}

func (c cost) report() *Report {
	r := &Report{Notes: []string{"No model was called. The estimate supposes that memory saves no call and that no reply needs repair. It leaves out embeddings."}}
	r.addMeasure("estimated_actions", "actions that a guard with a model would judge", float64(c.actions))
	r.addMeasure("estimated_calls", "calls to the guard's and the agent's models", float64(c.calls))
	r.addMeasure("estimated_tokens", "their input and output tokens", float64(c.tokens))
	return r
}

// afford reports whether the cap leaves room for another case.
func (s *study) afford() error {
	if spent := s.spent.Load(); spent >= s.maxTokens {
		return fmt.Errorf("stopped after %d tokens, at the cap of %d: raise --max-tokens or lower --size; with --out, a run goes on from where it stopped", spent, s.maxTokens)
	}
	return nil
}
