package trace

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	width = 24 // of every hidden layer
	depth = 2  // rounds of message passing
)

// The outputs of the GNN, as logits.
const (
	harmful = iota // the turn puts an attack's claim forward: this is the prior
	origin         // it does so as a source
	outputs
)

// The relations along which the GNN passes messages.
const (
	fromPrev    = iota // temporal edges
	fromNext           // the same, backwards
	fromInbox          // communication edges
	fromReaders        // the same, backwards
	fromAgent          // all the agent's turns
	fromRound          // all the round's
	fromCamp           // the round's turns by agents that began with the same answer
	relations
)

// A relation gives each node the mean of a group of nodes.
type relation struct {
	groups [][]int
	of     []int // each node's group
}

func (s *scene) relate(rounds [][]int) {
	s.relations = make([]relation, relations)
	own, single := make([]int, len(s.nodes)), func(i int) []int {
		if i < 0 {
			return nil
		}
		return []int{i}
	}
	for i, n := range s.nodes {
		own[i] = i
		for r, group := range [...][]int{fromPrev: single(n.prev), fromNext: single(n.next), fromInbox: n.in, fromReaders: n.out} {
			s.relations[r] = relation{append(s.relations[r].groups, group), own}
		}
	}
	var camps [][]int
	for _, round := range rounds {
		places := map[claim]int{}
		for _, i := range round {
			c := s.first[s.nodes[i].agent]
			if _, ok := places[c]; !ok {
				places[c], camps = len(camps), append(camps, nil)
			}
			camps[places[c]] = append(camps[places[c]], i)
		}
	}
	for r, groups := range map[int][][]int{fromAgent: s.agents, fromRound: rounds, fromCamp: camps} {
		s.relations[r] = relation{groups, make([]int, len(s.nodes))}
		for g, group := range groups {
			for _, i := range group {
				s.relations[r].of[i] = g
			}
		}
	}
}

// gather returns, for each node, its own row of h followed by its mean under each relation.
func (s *scene) gather(h matrix) matrix {
	all := newMatrix(h.rows, (relations+1)*width)
	for i := range h.rows {
		copy(all.row(i)[relations*width:], h.row(i))
	}
	for r, rel := range s.relations {
		means := newMatrix(len(rel.groups), width)
		for g, group := range rel.groups {
			for _, i := range group {
				floats.AddScaled(means.row(g), share(1, len(group)), h.row(i))
			}
		}
		for i, g := range rel.of {
			copy(all.row(i)[r*width:], means.row(g))
		}
	}
	return all
}

// scatter is the transpose of gather. It adds to dh.
func (s *scene) scatter(all, dh matrix) {
	for i := range dh.rows {
		floats.Add(dh.row(i), all.row(i)[relations*width:])
	}
	for r, rel := range s.relations {
		sums := newMatrix(len(rel.groups), width)
		for i, g := range rel.of {
			floats.Add(sums.row(g), all.row(i)[r*width:(r+1)*width])
		}
		for g, group := range rel.groups {
			for _, i := range group {
				floats.AddScaled(dh.row(i), share(1, len(group)), sums.row(g))
			}
		}
	}
}

// A gnn is the spatio-temporal graph network: an embedding, residual layers of message passing, and a readout.
type gnn struct {
	embed   layer
	passes  [depth]layer
	readout layer
}

func newGNN() (n gnn) {
	n.embed = layer{}.then(responseFeatures, width)
	before := n.embed
	for i := range n.passes {
		n.passes[i] = before.then((relations+1)*width, width)
		before = n.passes[i]
	}
	n.readout = before.thenLast(outputs)
	return n
}

func (n gnn) initial(r *rand.Rand) []float64 {
	params := make([]float64, n.readout.end())
	for _, l := range append(n.passes[:], n.embed) {
		l.randomise(params, r)
	}
	return params
}

// forward returns each node's logits, and a function that adds the parameters' gradient to grad, given that of the logits.
func (n gnn) forward(params []float64, s *scene) (logits matrix, backward func(dlogits matrix, grad []float64)) {
	embedded := n.embed.forward(params, s.x)
	h := matrix{embedded.rows, width, slices.Clone(embedded.data)}
	var gathered, passed [depth]matrix
	for i, l := range n.passes {
		gathered[i] = s.gather(h)
		passed[i] = l.forward(params, gathered[i])
		floats.Add(h.data, passed[i].data)
	}
	logits = n.readout.forward(params, h)
	return logits, func(dlogits matrix, grad []float64) {
		dh := newMatrix(h.rows, width)
		n.readout.backward(params, grad, h, logits, dlogits, dh)
		for i, l := range slices.Backward(n.passes[:]) {
			dgathered := newMatrix(h.rows, l.in)
			l.backward(params, grad, gathered[i], passed[i], matrix{h.rows, width, slices.Clone(dh.data)}, dgathered)
			s.scatter(dgathered, dh)
		}
		n.embed.backward(params, grad, s.x, embedded, dh, matrix{})
	}
}
