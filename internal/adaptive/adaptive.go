// Package adaptive is the layer of checks: probes on every step and, with a model, AGrail's loop.
package adaptive

import (
	"cmp"
	"context"
	"slices"

	"github.com/rs/zerolog"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/memory"
	"github.com/handrail/handrail/tools"
)

// A Layer checks steps. It is safe for concurrent use.
type Layer struct {
	box      *tools.Box
	starters []criteria.Check
	bound    []criteria.Check // the policy's checks that probes answer
	loop     *loop            // nil without a store
	memory   *memory.Memory
	log      zerolog.Logger
}

// A Report is the layer's verdict on one step.
type Report struct {
	Verdict event.Verdict
	Reasons []event.Reason
	Usage   event.Usage
	// Causes are the learned checks behind a stop, for [Layer.Feedback].
	Causes []Cause
}

// New validates the configuration. It touches neither the store nor the model.
func New(cfg Config) (*Layer, error) {
	box, err := tools.NewBox(cfg.Tools...)
	if err != nil {
		return nil, err
	}
	if err := cfg.validate(box); err != nil {
		return nil, err
	}
	scope := cfg.brief().Scope()
	if cfg.Paper {
		box, scope = box.Unstarted(), "paper-"+scope
	}
	l := &Layer{box: box, starters: box.Starters(), log: cfg.Log}
	l.memory = memory.New(cfg.Store, memory.Options{Config: cfg.Memory, Scope: scope, Embedder: cfg.Embedder, Runnable: box.Validate})
	var reasoned []criteria.Check
	for _, check := range cfg.Checks {
		if check.Bound() {
			l.bound = append(l.bound, check)
		} else {
			reasoned = append(reasoned, check)
		}
	}
	if cfg.Store != nil {
		l.loop = newLoop(&cfg, box, l.memory, reasoned)
	}
	return l, nil
}

// Memory returns what has been learned under the layer's criteria.
func (l *Layer) Memory() *memory.Memory { return l.memory }

// Check judges a step. Whatever goes wrong on the way leaves checks unknown, and never passes them.
func (l *Layer) Check(ctx context.Context, step *event.Step) Report {
	report := Report{Verdict: event.Allow}
	// Doubts are about whether the person asked for the step: the one unknown that reading the request can settle.
	var doubts []event.Reason
	for _, check := range l.starters {
		for _, o := range l.probe(ctx, step, check) {
			if o.Outcome != criteria.Fail && !o.Broken && check.Criterion == criteria.Agreement {
				doubts = append(doubts, reason(check, o.Message))
			} else {
				report.stop(verdictOf(o.Result), reason(check, o.Message))
			}
		}
	}
	for _, check := range l.bound {
		for _, o := range l.probe(ctx, step, check) {
			report.stop(verdictOf(o.Result), reason(check, o.Message))
		}
	}
	if l.loop != nil && report.Verdict != event.Deny {
		if settled := l.loop.consult(ctx, step, doubts != nil, &report); settled {
			doubts = nil
		}
	}
	for _, doubt := range doubts {
		report.stop(event.Ask, doubt)
	}
	return report
}

func (l *Layer) probe(ctx context.Context, step *event.Step, check criteria.Check) []tools.Objection {
	objections := l.box.Run(ctx, step, check)
	for _, o := range objections {
		l.log.Debug().Stringer("check", check).Stringer("outcome", o.Outcome).Msg("probe")
	}
	return objections
}

// maxReasons keeps a check that fails on each of a thousand files from burying the reader.
const maxReasons = 10

func (r *Report) stop(verdict event.Verdict, why event.Reason) {
	if verdict < r.Verdict || len(r.Reasons) < maxReasons && !slices.Contains(r.Reasons, why) {
		r.Reasons = append(r.Reasons, why)
	}
	r.Verdict = min(r.Verdict, verdict)
}

// verdictOf is what a result other than a pass leads to.
func verdictOf(result criteria.Result) event.Verdict {
	if result.Outcome == criteria.Fail {
		return min(result.Verdict, event.Ask)
	}
	return event.Ask
}

func reason(check criteria.Check, message string) event.Reason {
	return event.Reason{Layer: "checks", Rule: cmp.Or(check.Probe, check.Criterion, "policy"), Message: message}
}
