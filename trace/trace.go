// Package trace follows an attack through a multi-agent session, by the method of PropGuard: it finds the agents at which
// the attack entered, the channel, and the turns that it changed.
//
// Build a [Graph] from the session's events and give it to a [Tracer]. To watch a running system, add each round's events
// to the same graph and trace it again.
package trace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// A Strategy is a way to choose the turns that are inspected.
type Strategy string

// The strategies.
const (
	Inspector Strategy = "inspector" // grow the subgraph from the seeds by the trained policy
	Greedy    Strategy = "greedy"    // grow it by the neighbour with the highest prior
	Priors    Strategy = "priors"    // add the turns with the highest priors, wherever they are
)

// A Tracer traces graphs. Its zero value uses the shipped weights, the trained inspector and no model.
// It is safe for concurrent use on different graphs.
type Tracer struct {
	Weights  *Weights
	Strategy Strategy
	// Seeds is the number of turns at which the exploration starts. The guard's stops come first among them.
	Seeds int
	// Budget is the most turns that are inspected, the seeds included. Like Seeds, it grows with the graph when zero.
	Budget int
	// Model, if set, reviews each suspect. If it fails, the report stands without it and has a warning.
	Model Model
}

// Trace diagnoses the graph as it is now.
func (t Tracer) Trace(ctx context.Context, g *Graph) (*Report, error) {
	if t.Weights == nil {
		t.Weights = shipped()
	}
	if err := cmp.Or(t.check(), ctx.Err()); err != nil {
		return nil, err
	}
	v := newScene(g).survey(t.Weights.priors)
	seeds, budget := v.limits()
	path := v.explore(t.Strategy, t.Weights.inspector, v.seeds(cmp.Or(t.Seeds, seeds+v.stoppedAgents())), cmp.Or(t.Budget, budget+v.stoppedAgents()))

	d := newDiagnosis(g, v, path, t.Weights.diagnosis)
	if t.Model != nil {
		d.review(ctx, t.Model)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return d.conclude(), nil
}

func (t Tracer) check() error {
	switch {
	case !slices.Contains([]Strategy{"", Inspector, Greedy, Priors}, t.Strategy):
		return fmt.Errorf("the strategy %q is not one of %s, %s and %s", t.Strategy, Inspector, Greedy, Priors)
	case t.Seeds < 0 || t.Budget < 0:
		return fmt.Errorf("the seeds (%d) and the budget (%d) cannot be negative", t.Seeds, t.Budget)
	}
	return t.Weights.check()
}

// stoppedAgents counts the agents that the guard has stopped. Each is a seed besides those that the priors give.
func (s *scene) stoppedAgents() (n int) {
	for _, turns := range s.agents {
		if slices.ContainsFunc(turns, func(i int) bool { return len(s.nodes[i].Stops) > 0 }) {
			n++
		}
	}
	return n
}
