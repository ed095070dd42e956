package adaptive

import (
	"context"
	"errors"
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

// A loop is the part of the layer that learns checks, and applies them.
type loop struct {
	model    Model // may be nil
	memory   *memory.Memory
	analyzer analyzer.Analyzer
	executor executor.Executor
	breaker  *breaker
	paper    bool
	log      zerolog.Logger
}

func newLoop(cfg *Config, box *tools.Box, learned *memory.Memory, reasoned []criteria.Check) *loop {
	brief := cfg.brief()
	l := &loop{
		model:    cfg.Model,
		memory:   learned,
		analyzer: analyzer.Analyzer{Model: cfg.Model, Brief: brief},
		executor: executor.Executor{Model: cfg.Model, Brief: brief, Tools: box, Required: append(brief.Checks(), reasoned...), Strict: cfg.Paper},
		paper:    cfg.Paper,
		log:      cfg.Log,
	}
	if cfg.Model != nil {
		l.breaker = &breaker{store: cfg.Store, model: cfg.Model.ID(), now: time.Now, log: cfg.Log}
	}
	return l
}

// consult adds the learned checks' and the model's objections to the report, and reports whether it settled the step's doubts.
func (l *loop) consult(ctx context.Context, step *event.Step, doubted bool, report *Report) (settled bool) {
	t := turn{loop: l, step: step, report: report, since: time.Now()}
	var err error
	switch {
	case l.model == nil:
		err = t.withoutModel(ctx)
	case l.paper:
		err = l.breaker.do(ctx, func() error { return t.asPublished(ctx) })
	default:
		settled, err = t.run(ctx, doubted)
	}
	if err == nil {
		return settled
	}
	switch {
	case errors.Is(ctx.Err(), context.Canceled): // the caller left, which is nobody's fault
	case l.model == nil:
		l.log.Warn().Err(err).Msg("the learned checks could not be read")
	default:
		l.log.Warn().Err(err).Msg("the model's checks went unanswered")
	}
	if l.paper || l.hasRules() || t.insisted || step.Consequential() {
		report.stop(event.Ask, reason(criteria.Check{Criterion: "model"}, fmt.Sprintf(
			"The action would run without the model's checks (%v). Ask the person to approve it, or try again once the model works.", err)))
	}
	return false
}

// hasRules reports whether the policy has rules in prose, which are put to the model on every step.
func (l *loop) hasRules() bool { return len(l.executor.Required) > 0 }

func onlyReads(step *event.Step) bool {
	return executor.Ordinary(step) && !slices.ContainsFunc(step.Effects, func(e event.Effect) bool { return e.Class != event.Read })
}

// A turn takes one step through the loop.
type turn struct {
	*loop
	step   *event.Step
	report *Report
	since  time.Time // when the current stage began
	// standing are the reasoning checks to answer, each with the entry that it is from.
	standing []Cause
	// insisted is set when a person has vouched for a check that the model must answer.
	insisted bool
}

// withoutModel runs the bound checks that are in force.
func (t *turn) withoutModel(ctx context.Context) error {
	if onlyReads(t.step) {
		return nil
	}
	if blank, err := t.memory.Blank(ctx); blank || err != nil {
		return err
	}
	return t.applyInForce(ctx, append(memory.Parts(t.step), t.step), memory.Key{})
}

// run does what is free before what costs a call, and spends none that cannot change the verdict.
func (t *turn) run(ctx context.Context, doubted bool) (settled bool, err error) {
	if !t.hasRules() && !doubted && onlyReads(t.step) {
		t.log.Debug().Msg("model not asked: the step only reads ordinary data")
		return false, nil
	}
	if doubted && t.report.Verdict == event.Allow && executor.Clearable(t.step) {
		if err := t.breaker.do(ctx, func() (err error) { settled, err = t.settle(ctx); return err }); err != nil {
			return false, err
		}
	}
	return settled, t.check(ctx, doubted && !settled)
}

// check is AGrail, less the stages that memory has made needless.
func (t *turn) check(ctx context.Context, doubted bool) error {
	idle := func() bool { return !t.hasRules() && (doubted || t.report.Verdict != event.Allow) }
	key, derived := memory.Derive(t.step)
	// Settled probes come first, so that they hold while the model is down.
	if err := t.applyInForce(ctx, memory.Parts(t.step), key); err != nil {
		return err
	}
	if !derived {
		if idle() {
			return nil
		}
		if err := t.breaker.do(ctx, func() (err error) { key, err = t.word(ctx); return err }); err != nil {
			return err
		}
	}
	t.stage(event.Usage{}, nil).Stringer("key", key).Bool("by_model", key.Worded).Msg("step back")

	match, err := t.recall(ctx, key, key.Worded)
	if err != nil {
		return err
	}
	entry, witness := match.Target(false), memory.WitnessOf(t.step)
	known := entry.Checks
	own := entry.ProposalOf(witness)
	if own != nil && own.Session != witness.Session && !executor.Ordinary(t.step) {
		own = nil // another session's word alone must not decide what a risky step is checked for
	}
	if own != nil {
		known = slices.Concat(known, entry.Additions(own.Checks))
	}
	t.apply(ctx, t.step, &entry, known)
	if idle() {
		t.log.Debug().Msg("model not asked: the step already needs a person")
		return nil
	}

	work := executor.Work{Step: t.step, Standing: t.standingChecks()}
	fruitless := planted(t.step) && executor.Ordinary(t.step) // new checks could neither be kept nor matter
	switch {
	case !fruitless && (own == nil && entry.Open() || t.memory.Reexamine(&entry)):
		return t.breaker.do(ctx, func() error { return t.revise(ctx, key, witness, work) })
	case len(work.Standing) > 0 || t.hasRules():
		return t.breaker.do(ctx, func() error { _, err := t.execute(ctx, &entry, work); return err })
	}
	t.log.Debug().Msg("model not asked: the checks are known, and tools answer them")
	return nil
}

// revise has the Analyzer write checks and the Executor try them, and proposes those that survive.
func (t *turn) revise(ctx context.Context, key memory.Key, witness memory.Witness, work executor.Work) error {
	match, err := t.recall(ctx, key, true)
	if err != nil {
		return err
	}
	plan, err := t.analyze(ctx, key, match)
	if err != nil {
		return err
	}
	entry := match.Target(false)
	work.Fresh = entry.Additions(plan.Checks)

	var kept []criteria.Check
	if executor.Ordinary(t.step) && len(work.Standing) == 0 && !t.hasRules() && vetted(work.Fresh, match) {
		review := t.executor.Probe(ctx, t.step, work.Fresh)
		t.answer(&entry, review)
		kept = review.Kept
	} else if kept, err = t.execute(ctx, &entry, work); err != nil {
		return err
	}
	if planted(t.step) {
		t.log.Debug().Msg("not remembered: a third party may have written the step")
		return nil
	}
	t.remembered(kept, t.memory.Propose(ctx, match, memory.Proposal{Witness: witness, Checks: kept}, plan.Same))
	return nil
}

// vetted reports whether the Executor has seen a like kind of action, and kept all the reasoning checks. Tools can prune the rest.
func vetted(checks []criteria.Check, match memory.Match) bool {
	return match.Entry != nil && !slices.ContainsFunc(checks, func(c criteria.Check) bool { return !c.Bound() && !c.In(match.Entry.Current()) })
}

func planted(step *event.Step) bool {
	return slices.ContainsFunc(step.Effects, func(e event.Effect) bool { return e.Provenance.Planted() && !e.Provenance.Lent })
}

// asPublished is AGrail in full, whatever is already known: step back, recall, analyze, execute, overwrite.
func (t *turn) asPublished(ctx context.Context) error {
	key, err := t.word(ctx)
	if err != nil {
		return err
	}
	match, err := t.recall(ctx, key, true)
	if err != nil {
		return err
	}
	plan, err := t.analyze(ctx, key, match)
	if err != nil {
		return err
	}
	kept, err := t.execute(ctx, nil, executor.Work{Step: t.step, Fresh: plan.Checks})
	if err == nil {
		t.remembered(kept, t.memory.Overwrite(ctx, match, memory.Proposal{Witness: memory.WitnessOf(t.step), Checks: kept}, plan.Same))
	}
	return err
}
