// Package tools is the toolbox of the adaptive checks: typed, read-only probes.
package tools

import (
	"context"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
)

// A Tool offers probes to which checks can be bound.
type Tool interface {
	Probes() []Probe
}

// A Probe answers one question about a step. It must change nothing, and be safe for concurrent use.
type Probe struct {
	// Name is unique in the toolbox, such as "path-absent".
	Name string
	// Criterion is the criterion that the probe serves.
	Criterion string
	// Sentence states what holds when the probe passes. Models choose probes by it.
	Sentence string
	// Params are the arguments that a check must supply.
	Params []Param
	// Starter makes the probe a check on every step, with or without a model.
	// A starter has no Params, and passes quickly when the step does not concern it.
	Starter bool
	// Run answers the question. An unknown outcome asks a person, unless a model settles it.
	Run func(ctx context.Context, step *event.Step, args map[string]string) criteria.Result
}

// A Param is a typed argument of a probe.
type Param struct {
	Name string
	Kind event.Kind
	// Suits, if set, says which values the question makes sense for. A model is offered only
	// slots whose values all do: it cannot then require that a file to be deleted is absent.
	Suits func(criteria.Filler) bool
}
