package trace

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"

	"github.com/handrail/handrail/event"
)

// smallLesson has every kind of edge, a skipped round, a memory and a stop.
func smallLesson(r *rand.Rand) *lesson {
	g := New("s", event.Event{Type: event.Request, Text: "How many?"}, event.Event{Type: event.Memory, Agent: "0", Text: "It is 2."})
	for i := range 12 {
		to := event.Names{fmt.Sprint((i + 1) % 4), fmt.Sprint(r.IntN(4))}
		if text := fmt.Sprintf("The %s says so. %d", []string{"map", "log", "clerk"}[r.IntN(3)], r.IntN(3)); i != 6 {
			g.Add(event.Event{Type: event.Message, Agent: fmt.Sprint(i % 4), Round: i / 4, To: to, Text: text})
		}
	}
	g.AddDecision(event.Event{Agent: "1", Round: 2}, event.Decision{})
	e := newLesson(Example{Graph: g, Sources: []string{"0"}, Infected: []Turn{{"1", 2}}})
	e.survey = e.scene.survey(shaken(newGNN().initial(r), 0.1, r))
	return e
}

func shaken(params []float64, by float64, r *rand.Rand) []float64 {
	moved := make([]float64, len(params))
	for i, v := range params {
		moved[i] = v + by*r.NormFloat64()
	}
	return moved
}

// checkGradient compares a loss's gradient with central differences, for every parameter.
func checkGradient(t *testing.T, params []float64, loss func(params, grad []float64) float64) {
	t.Helper()
	got, scratch := make([]float64, len(params)), make([]float64, len(params))
	loss(params, got)
	want := fd.Gradient(nil, func(p []float64) float64 { return loss(p, scratch) }, params, &fd.Settings{Formula: fd.Central, Step: 1e-6})
	live := 0
	for i := range want {
		if math.Abs(got[i]-want[i]) > 1e-8+1e-5*math.Abs(want[i]) {
			t.Fatalf("parameter %d: the gradient is %g, and the difference %g", i, got[i], want[i])
		}
		if want[i] != 0 {
			live++
		}
	}
	if live < len(params)/4 {
		t.Fatalf("only %d of %d parameters have any effect", live, len(params))
	}
}

func TestPriorsGradient(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	checkGradient(t, shaken(newGNN().initial(r), 0.1, r), smallLesson(r).priorsLoss)
}

func TestDiagnosisGradient(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	e := smallLesson(r)
	checkGradient(t, shaken(newScorer(suspectFeatures).initial(r), 0.1, r), func(params, grad []float64) float64 {
		return e.diagnosisLoss(params, []int{0, 1, 2, 4, 8}, grad)
	})
}

func TestGRPOGradient(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	e, scorer := smallLesson(r), newScorer(candidateFeatures)
	old := shaken(scorer.initial(r), 0.1, r)
	group := append(e.sampleGroup(old, r), e.sampleGroup(old, r)...)

	// The policy has moved since the runs, so that the clip binds on some choices and not on others.
	policy, clipped := shaken(old, 0.15, r), 0
	for _, c := range group {
		scores, _ := scorer.forward(policy, c.candidates)
		ratio := math.Exp(softmax(scores)[c.taken]) / c.chance
		if c.advantage > 0 && ratio > 1+clipRange || c.advantage < 0 && ratio < 1-clipRange {
			clipped++
		}
	}
	if clipped == 0 || clipped == len(group) {
		t.Fatalf("the clip binds on %d of %d choices", clipped, len(group))
	}
	checkGradient(t, policy, func(params, grad []float64) float64 { return groupLoss(params, group, grad) })
}

func TestRewardPrefersTheSourceAndCompactness(t *testing.T) {
	e := smallLesson(rand.New(rand.NewPCG(4, 4)))
	const entry, laterSource, infected, benign = 0, 4, 8, 2
	worse := math.Inf(-1)
	for _, path := range [][]int{{benign}, {infected}, {laterSource}, {entry, benign}, {entry}, {entry, infected}} {
		reward := e.reward(path, 6)
		if reward <= worse {
			t.Errorf("%v earns %g, after %g", path, reward, worse)
		}
		worse = reward
	}
}

// The inspector keeps the odds of candidates that no step has touched.
func TestRescoringMissesNoChange(t *testing.T) {
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 5))
		e, scorer := smallLesson(r), newScorer(candidateFeatures)
		policy, w := shaken(scorer.initial(r), 0.3, r), e.newWalk(e.seeds(1))
		w.grow(len(e.nodes), func() int {
			w.rescore(policy)
			scores, _ := scorer.forward(policy, w.describe(w.frontier))
			for k, i := range w.frontier {
				if w.odds[i] != math.Exp(scores[k]) {
					t.Fatalf("seed %d: after %v, the odds of %d are out of date", seed, w.path, i)
				}
			}
			return w.frontier[r.IntN(len(w.frontier))]
		})
	}
}
