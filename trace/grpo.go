package trace

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The settings of GE-GRPO.
const (
	groupSize = 8    // runs from one start
	updates   = 2    // steps on each batch of groups; the clip binds from the second
	clipRange = 0.2  // how far an update may move an action's probability, as a ratio
	klWeight  = 0.01 // the pull towards the reference policy
)

// The parts of the reward.
const (
	sourceGain = 0.5 // for reaching every source
	entryGain  = 0.2 // for the first harmful turn of each
	pathGain   = 0.3 // for all the harmful turns that the budget allows
	wasteCost  = 0.1 // for spending the whole budget on benign turns
)

// reward scores a subgraph by how much of the attack it recovers, and how compactly.
func (e *lesson) reward(path []int, budget int) float64 {
	sources, entries, hits := map[int]bool{}, 0, 0
	for _, i := range path {
		if e.harmful[i] {
			hits++
		}
		if e.origin[i] {
			sources[e.nodes[i].agent] = true
		}
		if slices.Contains(e.entries, i) {
			entries++
		}
	}
	return sourceGain*share(len(sources), len(e.entries)) + entryGain*share(entries, len(e.entries)) +
		pathGain*share(hits, min(e.harm, budget)) - wasteCost*share(len(path)-hits, budget)
}

// A choice is one step of a run. To stop is an action too: it is the last, and its score is always 0.
type choice struct {
	candidates matrix
	taken      int
	// chance is the probability that the action had when it was taken.
	chance float64
	// weight is its share of the group's loss, and advantage is its run's.
	weight, advantage float64
}

// softmax returns the logarithms of the probabilities of the candidates and of stopping.
func softmax(scores []float64) []float64 {
	logs := append(slices.Clip(scores), 0)
	floats.AddConst(-floats.LogSumExp(logs), logs)
	return logs
}

// start draws the seeds and the budget of an exploration.
func (e *lesson) start(r *rand.Rand) (seeds []int, budget int) {
	const longest = 16
	most, _ := e.limits()
	seeds = e.seeds(1 + r.IntN(1+r.IntN(most))) // most often a single one
	return seeds, len(seeds) + 1 + r.IntN(min(len(e.nodes)/2+1, longest))
}

// sampleGroup explores from one start several times, and returns the choices made, each with how much better its run did
// than the others. That comparison takes the place of a learnt baseline.
func (e *lesson) sampleGroup(policy []float64, r *rand.Rand) (group []choice) {
	seeds, budget := e.start(r)
	var runs [groupSize][]choice
	var rewards [groupSize]float64
	for k := range runs {
		w := e.newWalk(seeds)
		w.grow(budget, func() int {
			c := choice{candidates: w.describe(w.frontier)}
			scores, _ := newScorer(candidateFeatures).forward(policy, c.candidates)
			luck := r.Float64()
			for action, log := range softmax(scores) {
				if c.taken, c.chance = action, math.Exp(log); luck < c.chance {
					break
				}
				luck -= c.chance
			}
			if runs[k] = append(runs[k], c); c.taken == len(w.frontier) {
				return -1
			}
			return w.frontier[c.taken]
		})
		rewards[k] = e.reward(w.path, budget)
	}

	floats.AddConst(-floats.Sum(rewards[:])/groupSize, rewards[:])
	// The floor keeps runs that differ by next to nothing from counting as much as those that differ by a source.
	spread := floats.Norm(rewards[:], 2)/math.Sqrt(groupSize) + 0.05
	for k, run := range runs {
		for _, c := range run {
			c.weight, c.advantage = 1/float64(groupSize*budget), rewards[k]/spread
			group = append(group, c)
		}
	}
	return group
}

// groupLoss returns the clipped surrogate loss of a group plus its divergence from the reference, and adds the gradient to grad.
// The reference is the untrained policy: a softened greedy exploration.
func groupLoss(policy []float64, group []choice, grad []float64) (loss float64) {
	for _, c := range group {
		scores, backward := newScorer(candidateFeatures).forward(policy, c.candidates)
		reference := make([]float64, len(scores))
		for i := range reference {
			reference[i] = c.candidates.row(i)[greedyScore]
		}
		logs, referenceLogs := softmax(scores), softmax(reference)

		ratio := math.Exp(logs[c.taken]) / c.chance
		gain := ratio * c.advantage
		slope := gain // of the gain, by the logarithm of the action's probability
		if clipped := min(max(ratio, 1-clipRange), 1+clipRange) * c.advantage; clipped < gain {
			gain, slope = clipped, 0
		}
		divergence := 0.0
		for i, log := range logs {
			divergence += math.Exp(log) * (log - referenceLogs[i])
		}
		loss += c.weight * (klWeight*divergence - gain)

		dscores := make([]float64, len(scores))
		for i := range dscores {
			p := math.Exp(logs[i])
			dscores[i] = c.weight * (klWeight*p*(logs[i]-referenceLogs[i]-divergence) - slope*(flag(i == c.taken)-p))
		}
		backward(dscores, grad)
	}
	return loss
}
