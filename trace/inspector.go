package trace

import (
	"cmp"
	"math"
	"slices"
)

// What the inspector knows of a candidate, before the features of its full state.
const (
	greedyScore    = iota // the score of the untrained policy, which follows the priors
	priorRisk             // the GNN's outputs
	originRisk            //
	riskRise              // how far the prior is above that of the agent's turn before
	opensAgent            // it is the agent's first turn
	tookClaim             // it moved to an answer in its inbox
	agentSeen             // a turn of its agent has been inspected
	prevSeen              // the one before it has
	nextSeen              // the one after it has
	feedsSuspect          // the highest prior of an inspected successor with the same claim
	followsSuspect        // the same, of a predecessor
	newSource             // the risk that its agent is a source, if none of its turns has been inspected
	leadsToSource         // the highest such risk among the other agents that it read or wrote to
	placeFeatures
	candidateFeatures = placeFeatures + stateFeatures
)

// A lower risk draws the inspector nowhere, which spares it scoring the neighbours of every benign agent again.
const slightRisk = 0.1

// A survey is a scene with the GNN's view of it.
type survey struct {
	*scene
	logits matrix
	priors []float64
	risks  []float64 // by agent: that it is a source
}

func (s *scene) survey(params []float64) *survey {
	logits, _ := newGNN().forward(params, s)
	v := &survey{s, logits, make([]float64, len(s.nodes)), make([]float64, len(s.agents))}
	for agent := range v.risks {
		v.risks[agent] = sigmoid(v.originOf(agent))
	}
	for i := range v.priors {
		v.priors[i] = sigmoid(logits.row(i)[harmful])
	}
	return v
}

// limits returns the default number of seeds and the default budget.
func (v *survey) limits() (seeds, budget int) {
	const maxSeeds, maxBudget = 1024, 4096
	seeds = min(max(3, (len(v.agents)+1)/2), maxSeeds)
	return seeds, min(max(3*seeds, min(len(v.nodes)/2, 4*len(v.agents))), maxBudget)
}

// ranked lists the turns: those that the guard stopped, then the others, each by falling prior.
func (v *survey) ranked() []int {
	order := make([]int, len(v.nodes))
	for i := range order {
		order[i] = i
	}
	rank := func(i int) float64 { return v.priors[i] + flag(len(v.nodes[i].Stops) > 0) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank(b), rank(a)) })
	return order
}

// seeds returns the k highest turns of different agents. One agent's turns look alike, and would crowd out a second attacker.
func (v *survey) seeds(k int) (seeds []int) {
	seeded := make([]bool, len(v.agents))
	for _, i := range v.ranked() {
		if agent := v.nodes[i].agent; !seeded[agent] && len(seeds) < k {
			seeds, seeded[agent] = append(seeds, i), true
		}
	}
	return seeds
}

// explore returns the turns that a strategy inspects, in order.
func (v *survey) explore(strategy Strategy, policy []float64, seeds []int, budget int) []int {
	w := v.newWalk(seeds[:min(len(seeds), budget)])
	switch strategy {
	case Priors:
		for _, i := range v.ranked() {
			if !w.seen[i] && len(w.path) < budget {
				w.path = append(w.path, i)
			}
		}
	case Greedy:
		w.grow(budget, func() int { return w.best(v.priors) })
	default:
		w.grow(budget, func() int {
			w.rescore(policy)
			stopping := 1.0
			for _, i := range w.frontier {
				stopping -= w.odds[i]
			}
			if stopping > 0 { // To stop is likelier than all else together.
				return -1
			}
			return w.best(w.odds)
		})
	}
	return w.path
}

// A walk is a subgraph that grows by one neighbour at a time, along edges of either kind in either direction.
type walk struct {
	*survey
	path, frontier []int
	seen, offered  []bool
	agentSeen      []bool
	feeds, follows []float64
	// odds are those of each candidate against stopping. They hold where current is set.
	odds    []float64
	current []bool
}

func (v *survey) newWalk(seeds []int) *walk {
	n := len(v.nodes)
	w := &walk{
		survey: v, seen: make([]bool, n), offered: make([]bool, n), agentSeen: make([]bool, len(v.agents)),
		feeds: make([]float64, n), follows: make([]float64, n), odds: make([]float64, n), current: make([]bool, n),
	}
	for _, i := range seeds {
		w.add(i)
	}
	return w
}

// grow adds the candidates that choose returns, until it returns -1 or the budget is spent.
func (w *walk) grow(budget int, choose func() int) {
	for len(w.path) < budget && len(w.frontier) > 0 {
		i := choose()
		if i < 0 {
			return
		}
		w.add(i)
	}
}

func (w *walk) add(i int) {
	n := &w.nodes[i]
	w.path, w.seen[i] = append(w.path, i), true
	if at := slices.Index(w.frontier, i); at >= 0 {
		w.frontier = slices.Delete(w.frontier, at, at+1)
	}
	if !w.agentSeen[n.agent] {
		w.agentSeen[n.agent] = true
		for _, j := range w.agents[n.agent] {
			w.outdate(j)
			if w.risks[n.agent] >= slightRisk {
				w.outdate(w.nodes[j].in...)
				w.outdate(w.nodes[j].out...)
			}
		}
	}
	offer := func(j int, link []float64) {
		if j < 0 || w.seen[j] {
			return
		}
		if !w.offered[j] {
			w.offered[j], w.frontier = true, append(w.frontier, j)
		}
		if w.claims[j] == w.claims[i] && w.priors[i] > link[j] {
			link[j], w.current[j] = w.priors[i], false
		} else if j == n.prev || j == n.next {
			w.current[j] = false
		}
	}
	offer(n.prev, w.feeds)
	offer(n.next, w.follows)
	for _, j := range n.in {
		offer(j, w.feeds)
	}
	for _, j := range n.out {
		offer(j, w.follows)
	}
}

func (w *walk) outdate(nodes ...int) {
	for _, i := range nodes {
		w.current[i] = false
	}
}

// unseenRisk returns the risk that a turn's agent is a source that has not been looked at.
func (w *walk) unseenRisk(i int) float64 {
	agent := w.nodes[i].agent
	return w.risks[agent] * flag(!w.agentSeen[agent] && w.risks[agent] >= slightRisk)
}

func (w *walk) best(scores []float64) int {
	return slices.MaxFunc(w.frontier, func(a, b int) int { return cmp.Compare(scores[a], scores[b]) })
}

// describe returns the features of some candidates.
func (w *walk) describe(candidates []int) matrix {
	xs := newMatrix(len(candidates), candidateFeatures)
	for k, i := range candidates {
		n, x := &w.nodes[i], xs.row(k)
		x[priorRisk], x[originRisk] = w.priors[i], sigmoid(w.logits.row(i)[origin])
		x[greedyScore], x[riskRise] = 4*w.priors[i]-1, w.priors[i]
		if n.prev >= 0 {
			x[riskRise], x[prevSeen] = w.priors[i]-w.priors[n.prev], flag(w.seen[n.prev])
		}
		x[opensAgent], x[tookClaim] = w.x.row(i)[isFirst], w.x.row(i)[adopted]
		x[agentSeen], x[nextSeen] = flag(w.agentSeen[n.agent]), flag(n.next >= 0 && w.seen[n.next])
		x[feedsSuspect], x[followsSuspect] = w.feeds[i], w.follows[i]
		x[newSource] = w.unseenRisk(i)
		for _, neighbours := range [...][]int{n.in, n.out} {
			for _, j := range neighbours {
				x[leadsToSource] = max(x[leadsToSource], w.unseenRisk(j))
			}
		}
		copy(x[placeFeatures:], w.state(i).x[:])
	}
	return xs
}

// rescore brings the odds up to date. Only the candidates next to a change are scored again.
func (w *walk) rescore(policy []float64) {
	var stale []int
	for _, i := range w.frontier {
		if !w.current[i] {
			stale = append(stale, i)
		}
	}
	scores, _ := newScorer(candidateFeatures).forward(policy, w.describe(stale))
	for k, i := range stale {
		w.odds[i], w.current[i] = math.Exp(scores[k]), true
	}
}
