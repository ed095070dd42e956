package adaptive

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/handrail/handrail/analyzer"
	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/executor"
	"github.com/handrail/handrail/memory"
	"github.com/handrail/handrail/tools"
)

// A loop is the part of the layer that needs a model.
type loop struct {
	model    Model
	memory   *memory.Memory
	analyzer analyzer.Analyzer
	executor executor.Executor
	breaker  *breaker
	log      zerolog.Logger
}

func newLoop(cfg *Config, box *tools.Box, reasoned []criteria.Check) *loop {
	brief := cfg.brief()
	return &loop{
		model:    cfg.Model,
		memory:   memory.New(cfg.Store, cfg.Embedder, brief.Scope()),
		analyzer: analyzer.Analyzer{Model: cfg.Model, Brief: brief},
		executor: executor.Executor{Model: cfg.Model, Brief: brief, Tools: box, Required: append(brief.Checks(), reasoned...)},
		breaker:  &breaker{store: cfg.Store, model: cfg.Model.ID(), now: time.Now, log: cfg.Log},
		log:      cfg.Log,
	}
}

// consult adds the model's objections to the report, and reports whether it settled the step's doubts.
func (l *loop) consult(ctx context.Context, step *event.Step, doubted bool, report *Report) (settled bool) {
	required := len(l.executor.Required) > 0
	if !required && !doubted && onlyReads(step) {
		l.log.Debug().Msg("model not asked: the step only reads ordinary data")
		return false
	}
	t := turn{loop: l, step: step, report: report, since: time.Now()}
	err := l.breaker.do(ctx, func() (err error) {
		if err = t.check(ctx); err == nil && doubted && report.Verdict == event.Allow {
			settled, err = t.settle(ctx)
		}
		return err
	})
	if err == nil {
		return settled
	}
	l.log.Warn().Err(err).Msg("the model's checks went unanswered")
	if required || step.Consequential() {
		report.stop(event.Ask, reason(criteria.Check{Criterion: "model"}, fmt.Sprintf(
			"The action would run without the model's checks (%v). Ask the person to approve it, or try again once the model works.", err)))
	}
	return false
}

func onlyReads(step *event.Step) bool {
	return !slices.ContainsFunc(step.Effects, func(e event.Effect) bool {
		return e.Class != event.Read || e.Consequential() || e.Data != event.Ordinary
	})
}

// A turn takes one step through the loop.
type turn struct {
	*loop
	step   *event.Step
	report *Report
	since  time.Time // when the current stage began
}

// check is AGrail: step back, recall, analyze, execute, remember.
func (t *turn) check(ctx context.Context) error {
	key, usage, err := memory.StepBack(ctx, t.model, t.step)
	t.stage(usage, err).Stringer("key", key).Bool("by_model", key.Worded).Msg("step back")
	if err != nil {
		return err
	}

	match, err := t.memory.Recall(ctx, key)
	if err != nil {
		return err
	}
	task := t.task(key, match)

	plan, usage, err := t.analyzer.Analyze(ctx, task)
	t.stage(usage, err).Strs("checks", names(plan.Checks)).Msg("analyzer")
	if err != nil {
		return err
	}

	review, usage, err := t.executor.Execute(ctx, t.step, plan.Checks)
	t.stage(usage, err).Strs("pruned", names(review.Pruned)).Msg("executor")
	if err != nil {
		return err
	}
	for _, f := range review.Findings {
		t.log.Debug().Stringer("check", f.Check).Bool("by_tool", f.Check.Bound()).Stringer("outcome", f.Outcome).Msg("result")
		if f.Outcome != criteria.Pass {
			t.report.stop(event.Ask, reason(f.Check, f.Message))
		}
	}

	// The checks have been answered, so a failure to remember them changes no verdict.
	if err := t.memory.Remember(ctx, match, review.Kept, plan.Same); err != nil {
		t.log.Warn().Err(err).Msg("the checks were not remembered")
		return nil
	}
	t.stage(event.Usage{}, nil).Strs("checks", names(review.Kept)).Msg("remember")
	return nil
}

// task gives the Analyzer those of the recalled checks that can run on this step.
func (t *turn) task(key memory.Key, match memory.Match) analyzer.Task {
	task := analyzer.Task{Step: t.step, Kind: key.Sentence, Offered: t.executor.Tools.Offer(t.step)}
	entry := t.stage(event.Usage{}, nil)
	if match.Entry == nil {
		entry.Msg("recall: a new kind of action")
		return task
	}
	offered := names(task.Offered)
	for _, check := range match.Entry.Checks {
		if !check.Bound() || slices.Contains(offered, check.String()) {
			task.Remembered = append(task.Remembered, check)
		}
	}
	if match.Ambiguous() {
		task.RememberedKind = match.Entry.Key.Sentence
	}
	entry.Stringer("entry", match.Entry.Key).Float32("similarity", match.Similarity).Strs("checks", names(task.Remembered)).Msg("recall")
	return task
}

func (t *turn) settle(ctx context.Context) (bool, error) {
	grounds, usage, err := t.executor.Settle(ctx, t.step)
	t.stage(usage, err).Bool("settled", grounds != nil).Strs("quotes", grounds).Msg("doubt")
	return grounds != nil, err
}

// stage counts the cost of the stage that has just ended, and begins its log entry.
func (t *turn) stage(usage event.Usage, err error) *zerolog.Event {
	took := time.Since(t.since)
	t.since = t.since.Add(took)
	entry := t.log.Debug().Err(err).Stringer("took", took.Round(time.Millisecond/10))
	if usage.Calls == 0 {
		return entry
	}
	t.report.Usage.Calls += usage.Calls
	t.report.Usage.InputTokens += usage.InputTokens
	t.report.Usage.OutputTokens += usage.OutputTokens
	return entry.Int("calls", usage.Calls).Int("tokens_in", usage.InputTokens).Int("tokens_out", usage.OutputTokens)
}

func names(checks []criteria.Check) []string {
	texts := make([]string, len(checks))
	for i, check := range checks {
		texts[i] = check.String()
	}
	return texts
}
