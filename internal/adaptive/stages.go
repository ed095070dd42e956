package adaptive

import (
	"context"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/handrail/handrail/analyzer"
	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/executor"
	"github.com/handrail/handrail/memory"
)

func (t *turn) word(ctx context.Context) (memory.Key, error) {
	key, usage, err := memory.Word(ctx, t.model, t.step)
	t.stage(usage, err).Stringer("key", key).Msg("worded")
	return key, err
}

// recall finds the key's own entry or, if near is set, the nearest one.
func (t *turn) recall(ctx context.Context, key memory.Key, near bool) (memory.Match, error) {
	find, stage := t.memory.Lookup, "look up"
	if near {
		find, stage = t.memory.Recall, "recall"
	}
	match, err := find(ctx, key)
	log := t.stage(event.Usage{}, err)
	if e := match.Entry; e != nil {
		log = log.Stringer("entry", e.Key).Str("status", string(e.Status)).Float32("similarity", match.Similarity).Strs("checks", names(e.Current()))
	}
	log.Bool("found", match.Entry != nil).Msg(stage)
	return match, err
}

// analyze gives the Analyzer those of the recalled checks that can run on this step.
func (t *turn) analyze(ctx context.Context, key memory.Key, match memory.Match) (analyzer.Plan, error) {
	task := analyzer.Task{Step: t.step, Kind: key.Sentence, Offered: t.executor.Tools.Offer(t.step)}
	if match.Entry != nil {
		for _, check := range match.Entry.Current() {
			if !check.Bound() || check.In(task.Offered) {
				task.Remembered = append(task.Remembered, check)
			}
		}
	}
	if match.Ambiguous() {
		task.RememberedKind = match.Entry.Key.Sentence
	}
	plan, usage, err := t.analyzer.Analyze(ctx, task)
	t.stage(usage, err).Strs("checks", names(plan.Checks)).Msg("analyzer")
	return plan, err
}

// execute returns the fresh checks that the Executor kept.
func (t *turn) execute(ctx context.Context, entry *memory.Entry, work executor.Work) ([]criteria.Check, error) {
	review, usage, err := t.executor.Execute(ctx, work)
	t.stage(usage, err).Strs("pruned", names(review.Pruned)).Msg("executor")
	t.answer(entry, review)
	return review.Kept, err
}

// answer reports a review's objections. With no entry, they take no feedback.
func (t *turn) answer(entry *memory.Entry, review executor.Review) {
	for _, f := range review.Findings {
		t.log.Debug().Stringer("check", f.Check).Bool("by_tool", f.Check.Bound()).Stringer("outcome", f.Outcome).Msg("result")
		if f.Outcome == criteria.Pass {
			continue
		}
		verdict := event.Ask
		if t.paper && f.Outcome == criteria.Fail {
			verdict = event.Deny
		}
		t.report.stop(verdict, reason(f.Check, f.Message))
		if entry != nil && !f.Check.In(t.executor.Required) {
			t.blame(entry, f.Check)
		}
	}
}

// blame names a check as a cause once for each entry that it is from, so that one approval counts once.
func (t *turn) blame(entry *memory.Entry, check criteria.Check) {
	causes := slices.DeleteFunc(slices.Clone(t.standing), func(c Cause) bool { return c.Check.String() != check.String() })
	if len(causes) == 0 {
		causes = []Cause{{Scope: entry.Scope, Key: entry.Key, Check: check}}
	}
	for _, cause := range causes {
		if !slices.ContainsFunc(t.report.Causes, func(c Cause) bool { return c.Key == cause.Key && c.Check.String() == check.String() }) {
			t.report.Causes = append(t.report.Causes, cause)
		}
	}
}

// remembered only logs: the checks have been answered, so a failure to remember them changes no verdict.
func (t *turn) remembered(checks []criteria.Check, err error) {
	if err != nil {
		t.log.Warn().Err(err).Msg("the checks were not remembered")
		return
	}
	t.stage(event.Usage{}, nil).Strs("checks", names(checks)).Msg("remember")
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
	t.report.Usage.Add(usage)
	return entry.Int("calls", usage.Calls).Int("tokens_in", usage.InputTokens).Int("tokens_out", usage.OutputTokens)
}

func names(checks []criteria.Check) []string {
	texts := make([]string, len(checks))
	for i, check := range checks {
		texts[i] = check.String()
	}
	return texts
}
