// Package adaptive runs the checks of one step.
package adaptive

import (
	"context"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/tools"
)

// A Layer checks steps. It is safe for concurrent use.
type Layer struct {
	box   *tools.Box
	bound []criteria.Check
}

// A Report is the layer's verdict on one step.
type Report struct {
	Verdict event.Verdict
	Reasons []event.Reason
	Usage   event.Usage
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
	return &Layer{box, append(box.Starters(), cfg.Checks...)}, nil
}

// Check judges a step.
func (l *Layer) Check(ctx context.Context, step *event.Step) Report {
	report := Report{Verdict: event.Allow}
	for _, check := range l.bound {
		for _, o := range l.box.Run(ctx, step, check) {
			report.Verdict = min(report.Verdict, event.Ask)
			if o.Outcome == criteria.Fail {
				report.Verdict = min(report.Verdict, o.Verdict)
			}
			report.Reasons = append(report.Reasons, event.Reason{Layer: "checks", Rule: check.Probe, Message: o.Message})
		}
	}
	return report
}
