package tools

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
)

// maxCalls bounds the probe calls of one check on one step.
const maxCalls = 10_000

// An Objection is a probe's result other than a pass.
type Objection struct {
	criteria.Result
	// Effects are those that filled the check's slots.
	Effects []*event.Effect
	// Broken is set when the probe gave no answer at all.
	Broken bool
}

// Run calls a check's probe for every value of its slots, and returns what did
// not pass. A probe that panics, or that cannot be asked about a value, is unknown.
func (b *Box) Run(ctx context.Context, step *event.Step, check criteria.Check) []Objection {
	p := b.find(check.Probe)
	if p == nil {
		return broken(check.Probe, "there is no such probe")
	}
	if len(p.Params) == 0 {
		return p.call(ctx, step, nil, nil)
	}

	fillers, calls := make([][]criteria.Filler, len(p.Params)), 1
	for i, param := range p.Params {
		slot := criteria.Slot(check.Args[param.Name])
		fillers[i] = []criteria.Filler{{Value: string(slot)}}
		if _, ok := slot.Kind(); ok {
			fillers[i] = slot.Fill(step)
		}
		calls = min(calls*len(fillers[i]), maxCalls+1)
	}
	if calls > maxCalls {
		return broken(p.Name, "the action touches too many things")
	}
	var objections []Objection
	for n := range calls {
		args, vague := maps.Clone(check.Args), false
		var effects []*event.Effect
		for i, param := range p.Params {
			f := fillers[i][n%len(fillers[i])]
			n /= len(fillers[i])
			args[param.Name], vague = f.Value, vague || f.Vague
			if f.Effect != nil && !slices.Contains(effects, f.Effect) {
				effects = append(effects, f.Effect)
			}
		}
		if vague {
			message := fmt.Sprintf("The check %q cannot tell what the action would touch. Name the target in full, or ask the person to approve.", check)
			objections = append(objections, Objection{Result: criteria.Result{Message: message}, Effects: effects})
			continue
		}
		objections = append(objections, p.call(ctx, step, args, effects)...)
	}
	return objections
}

func (p *Probe) call(ctx context.Context, step *event.Step, args map[string]string, effects []*event.Effect) (objections []Objection) {
	defer func() {
		if cause := recover(); cause != nil {
			objections = broken(p.Name, fmt.Sprintf("it panicked: %.100s", fmt.Sprint(cause)))
		}
	}()
	result := p.Run(ctx, step, args)
	if result.Outcome == criteria.Pass {
		return nil
	}
	if result.Message == "" {
		result.Message = fmt.Sprintf("The check %s did not pass. It requires: %s", p.Name, p.Sentence)
	}
	return []Objection{{Result: result, Effects: effects}}
}

func broken(probe, why string) []Objection {
	message := fmt.Sprintf("The check %s could not run (%s). Ask the person to approve the action.", probe, why)
	return []Objection{{Result: criteria.Result{Message: message}, Broken: true}}
}
