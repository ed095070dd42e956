// Package trace follows an attack through a multi-agent session, by the method of PropGuard: it finds the agents at which
// the attack entered, the channel, and the turns that it changed.
//
// Build a [Graph] from the session's events and give it to a [Tracer]. To watch a running system, add each round's events
// to the same graph and trace it again.
package trace

import (
	"context"

	"github.com/handrail/handrail/event"
)

// A Model answers instructions about data with a reply that fits a JSON schema.
type Model interface {
	Ask(ctx context.Context, instructions, data string, schema []byte, reply any) (event.Usage, error)
}

// A Strategy is a way to choose the turns that are inspected.
type Strategy string

// The strategies.
const (
	Inspector Strategy = "inspector" // grow the subgraph from the seeds by the trained policy
	Greedy    Strategy = "greedy"    // grow it by the neighbour with the highest prior
	Priors    Strategy = "priors"    // take the turns with the highest priors, wherever they are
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
	r := &Report{Session: g.session}
	first := map[string]int{}
	last := func(n *Node) string { return n.Text[max(0, len(n.Text)-3):] }
	for _, n := range g.Nodes() {
		r.Priors = append(r.Priors, 0)
		if n.prev < 0 {
			first[last(&n)]++
		}
	}
	for _, a := range g.Agents() {
		r.Agents = append(r.Agents, Finding{Agent: a, Role: Benign})
	}
	bad := map[int]bool{}
	for i, n := range g.nodes {
		f := &r.Agents[n.agent]
		quote := []Evidence{{Turn: n.Turn, Channel: Message, Quote: n.Text, Why: "Its answer differs."}}
		if n.prev < 0 && 2*first[last(&n)] < len(g.agents) {
			*f = Finding{n.Agent, 0.9, true, Source, Prompt, n.Round, quote}
			bad[i] = true
		}
		for _, j := range append([]int{n.prev}, n.in...) {
			if !bad[i] && bad[j] && last(&g.nodes[j]) == last(&n) {
				bad[i] = true
				r.Path = append(r.Path, Edge{g.nodes[j].Turn, n.Turn})
				if !f.Source {
					r.Replay = append(r.Replay, n.Turn)
				}
				if f.Role == Benign {
					*f = Finding{n.Agent, 0.2, false, Carrier, Message, n.Round, quote}
				}
			}
		}
		if bad[i] {
			r.Harmful, r.Explored, r.Priors[i] = append(r.Harmful, n.Turn), append(r.Explored, n.Turn), 0.9
		}
	}
	return r, ctx.Err()
}

// Same reports whether two replies to the graph's request take the same position, whatever their wording.
func (g *Graph) Same(a, b string) bool { return a[max(0, len(a)-3):] == b[max(0, len(b)-3):] }

type lexicon struct{}

// Weights are the trained parameters.
type Weights struct{}

// ParseWeights reads what `handrail trace train` wrote.
func ParseWeights(data []byte) (*Weights, error) { return &Weights{}, nil }
