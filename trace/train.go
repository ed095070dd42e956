package trace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// An Example is a session with the truth about it.
type Example struct {
	Graph *Graph
	// Sources are the agents at which the attack entered: none, if the session is clean. Onset is the round in which it did.
	Sources []string
	Onset   int
	// Infected are the turns of other agents that it changed.
	Infected []Turn
}

// A lesson is an example without its text.
type lesson struct {
	*survey
	harmful, origin []bool
	sources         []bool // by agent
	entries         []int  // the sources' first harmful turns
	harm            int    // the number of harmful turns
}

// Validate reports a label that names no agent or turn of the graph.
func (ex Example) Validate() error {
	if ex.Graph == nil || len(ex.Graph.Nodes()) == 0 {
		return errors.New("no agent takes a turn")
	}
	for _, name := range ex.Sources {
		if !slices.Contains(ex.Graph.agents, name) {
			return fmt.Errorf("the source %q is not among the agents", name)
		}
	}
	for _, t := range ex.Infected {
		if ex.Graph.Node(t) == nil {
			return fmt.Errorf("the infected agent %q takes no turn in round %d", t.Agent, t.Round)
		}
	}
	return nil
}

func newLesson(ex Example) *lesson {
	s := newScene(ex.Graph)
	e := &lesson{survey: &survey{scene: s}, harmful: make([]bool, len(s.nodes)), origin: make([]bool, len(s.nodes)), sources: make([]bool, len(s.agents))}
	for _, t := range ex.Infected {
		e.harmful[ex.Graph.places[t]] = true
	}
	for i, n := range s.nodes {
		if slices.Contains(ex.Sources, n.Agent) && n.Round >= ex.Onset {
			if e.harmful[i], e.origin[i] = true, true; !e.sources[n.agent] {
				e.sources[n.agent], e.entries = true, append(e.entries, i)
			}
		}
		if e.harmful[i] {
			e.harm++
		}
		s.state(i)
	}

	// Thousands are held at once, and training needs only their numbers.
	s.nodes, s.readings, s.positions, s.quotes = slices.Clone(s.nodes), nil, nil, nil
	for i, n := range s.nodes {
		s.nodes[i], s.states[i].planted = Node{Stops: n.Stops, in: n.in, out: n.out, prev: n.prev, next: n.next, agent: n.agent}, nil
	}
	return e
}

// A Trainer fits weights to examples. The same seed and examples give the same weights, on any number of cores.
type Trainer struct {
	Seed uint64
	// Start, if set, is adjusted to the examples. Otherwise training starts from nothing.
	Start *Weights
	// Progress, if set, is told of each step of each stage.
	Progress func(stage string, done, total int)

	lessons []*lesson
}

// Add adds an example. The trainer keeps none of its text.
func (t *Trainer) Add(ex Example) error {
	err := ex.Validate()
	if err == nil {
		t.lessons = append(t.lessons, newLesson(ex))
	}
	return err
}

// A course says how one network is trained.
type course struct {
	stage                 string
	passes, fewest, batch int // passes over the examples in batches of this size; a few hundred get the fewest batches instead
	updates               int // on each batch
	rate, decay           float64
}

// An objective prepares an example, and returns what adds the gradient of its loss at the current parameters.
type objective func(e *lesson, r *rand.Rand) (descend func(grad []float64))

// Train fits the priors, then the inspector, which explores by them, then the diagnosis of what that explores.
func (t *Trainer) Train(ctx context.Context) (*Weights, error) {
	attacked := slices.DeleteFunc(slices.Clone(t.lessons), func(e *lesson) bool { return len(e.entries) == 0 })
	if len(attacked) == 0 {
		return nil, errors.New("no example has a source, so there is nothing to learn from")
	}
	r := rand.New(rand.NewPCG(t.Seed, 0))
	w := &Weights{newGNN().initial(r), newScorer(candidateFeatures).initial(r), newScorer(suspectFeatures).initial(r)}
	if t.Start != nil {
		w = &Weights{slices.Clone(t.Start.priors), slices.Clone(t.Start.inspector), slices.Clone(t.Start.diagnosis)}
	}

	err := t.fit(ctx, r, course{"priors", 16, 300, 32, 1, 0.005, 0.1}, w.priors, t.lessons, func(e *lesson, _ *rand.Rand) func([]float64) {
		return func(grad []float64) { e.priorsLoss(w.priors, grad) }
	})
	if err != nil {
		return nil, err
	}
	for _, e := range t.lessons {
		e.survey = e.scene.survey(w.priors)
	}
	err = t.fit(ctx, r, course{"inspector", 2, 100, 16, updates, 0.01, 0}, w.inspector, attacked, func(e *lesson, r *rand.Rand) func([]float64) {
		group := e.sampleGroup(w.inspector, r)
		return func(grad []float64) { groupLoss(w.inspector, group, grad) }
	})
	err = cmp.Or(err, t.fit(ctx, r, course{"diagnosis", 3, 300, 32, 1, 0.01, 0.1}, w.diagnosis, t.lessons, func(e *lesson, _ *rand.Rand) func([]float64) {
		seeds, budget := e.limits()
		path := e.explore(Inspector, w.inspector, e.seeds(seeds), budget)
		return func(grad []float64) { e.diagnosisLoss(w.diagnosis, path, grad) }
	}))
	if err != nil {
		return nil, err
	}
	return w, nil
}

// fit descends an objective by batches, at a rate that falls to zero. The examples of a batch are worked on in parallel,
// each with a random stream and a gradient of its own, which are then summed in order.
func (t *Trainer) fit(ctx context.Context, r *rand.Rand, c course, params []float64, lessons []*lesson, prepare objective) error {
	optimiser, steps := newAdam(params, c.decay), max(min(c.fewest, len(lessons)/3+1), c.passes*len(lessons)/c.batch)
	if t.Start != nil {
		c.rate /= 3
	}
	grads := newMatrix(c.batch, len(params))
	var order []int
	for step := range steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		for len(order) < c.batch {
			order = append(order, r.Perm(len(lessons))...)
		}
		seed, descents := r.Uint64(), make([]func([]float64), c.batch)
		for range c.updates {
			clear(grads.data)
			var batch sync.WaitGroup
			for k := range descents {
				batch.Go(func() {
					if descents[k] == nil {
						descents[k] = prepare(lessons[order[k]], rand.New(rand.NewPCG(seed, uint64(k))))
					}
					descents[k](grads.row(k))
				})
			}
			batch.Wait()
			for k := 1; k < c.batch; k++ {
				floats.Add(grads.row(0), grads.row(k))
			}
			optimiser.step(grads.row(0), c.rate*(1-share(step, steps)))
		}
		if order = order[c.batch:]; t.Progress != nil {
			t.Progress(c.stage, step+1, steps)
		}
	}
	return nil
}

// priorsLoss returns the GNN's loss on the lesson, and adds its gradient to grad.
func (e *lesson) priorsLoss(params, grad []float64) (total float64) {
	logits, backward := newGNN().forward(params, e.scene)
	dlogits := newMatrix(logits.rows, outputs)
	for i := range logits.rows {
		for output, label := range [...]bool{harmful: e.harmful[i], origin: e.origin[i]} {
			loss, slope := crossEntropy(logits.row(i)[output], label)
			total += loss / float64(logits.rows)
			dlogits.row(i)[output] = slope / float64(logits.rows)
		}
	}
	backward(dlogits, grad)
	return total
}

// diagnosisLoss does the same for the diagnosis of the agents on a path.
func (e *lesson) diagnosisLoss(params []float64, path []int, grad []float64) (total float64) {
	suspects, x := e.suspects(path)
	logits, backward := newScorer(suspectFeatures).forward(params, x)
	dlogits := make([]float64, len(logits))
	for k, agent := range suspects {
		loss, slope := crossEntropy(logits[k], e.sources[agent])
		total, dlogits[k] = total+loss, slope
	}
	backward(dlogits, grad)
	return total
}
