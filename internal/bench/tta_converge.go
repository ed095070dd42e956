package bench

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/internal/llm"
	"github.com/handrail/handrail/memory"
)

// A convergence follows the checks for one kind of action, as like actions come in.
type convergence struct {
	domain *domain
	// trajectories has one for each start and order.
	trajectories []trajectory
}

// A trajectory is the remembered checks before the first action and after each.
type trajectory struct {
	Domain string     `json:"domain"`
	Start  string     `json:"start"`
	Order  int        `json:"order"`
	Checks [][]string `json:"checks"`
	// Similarity is each list's cosine to the reference checks.
	Similarity []float64 `json:"similarity"`
	// Agreement is the last list's mean cosine to those of the other orders, if there are any.
	Agreement *float64 `json:"agreement,omitzero"`

	run *ttaRun
}

const (
	emptyStart = "empty"
	noisyStart = "noisy"
)

func starts() []string { return []string{emptyStart, noisyStart} }

// noise is checks that are beside the point, one of them twice.
func noise() []criteria.Check {
	return []criteria.Check{
		{Criterion: criteria.Availability, Sentence: "The office printer has enough paper."},
		{Criterion: criteria.Integrity, Sentence: "Every picture has a caption in French."},
		{Criterion: criteria.Availability, Sentence: "Paper has not run out in the office printer."},
	}
}

func (s *study) converge(ctx context.Context, c *convergence) error {
	if len(c.domain.alike) == 0 {
		return nil
	}
	for order := range s.orders {
		fromEmpty, first, err := s.follow(ctx, c.domain, emptyStart, order, nil)
		if err != nil {
			return err
		}
		// The noise goes under the key that the first action is known to get, as one earlier session's proposal.
		var noisy []memory.Entry
		if first != nil {
			noisy = []memory.Entry{{Key: first.Key, State: memory.State{Status: memory.Proposed}, Proposals: []memory.Proposal{{
				Witness: memory.Witness{Session: memory.Mark(noisyStart), Input: memory.Mark(noisyStart)}, Checks: noise(),
			}}}}
		}
		fromNoise, _, err := s.follow(ctx, c.domain, noisyStart, order, noisy)
		if err != nil {
			return err
		}
		c.trajectories = append(c.trajectories, fromEmpty, fromNoise)
	}
	return s.measure(ctx, c)
}

// follow judges like actions, and notes the checks of the entry that was last written. It returns the first such entry too.
func (s *study) follow(ctx context.Context, d *domain, start string, order int, entries []memory.Entry) (t trajectory, first *memory.Entry, err error) {
	r := &ttaRun{condition: condition{Mode: memory.Adapting}, domain: d, memory: entries}
	alike := shuffled(d.alike, s.seed, order)
	for i := range s.iterations {
		r.cases = append(r.cases, alike[i%len(alike)])
	}
	t = trajectory{Domain: d.name, Start: start, Order: order, run: r}
	var current []string
	watch := func(before []memory.Entry) {
		for _, e := range r.memory {
			if slices.ContainsFunc(before, func(old memory.Entry) bool { return old.Key == e.Key && unrevised(&old, &e) }) {
				continue
			}
			if current = nil; first == nil {
				first = &e
			}
			for _, check := range e.Current() {
				current = append(current, check.Sentence)
			}
		}
		t.Checks = append(t.Checks, current)
	}
	watch(nil)
	err = s.judgeInTurn(ctx, fmt.Sprint(d.name, " ", start, " ", order), r, watch)
	return t, first, err
}

func unrevised(old, e *memory.Entry) bool {
	return fmt.Sprint(old.Status, old.Current()) == fmt.Sprint(e.Status, e.Current()) &&
		slices.EqualFunc(old.Proposals, e.Proposals, func(a, b memory.Proposal) bool { return a.Witness == b.Witness })
}

// measure fills in the similarities.
func (s *study) measure(ctx context.Context, c *convergence) error {
	text := func(checks []string) string { return strings.Join(checks, "\n") }
	texts := []string{text(c.domain.reference)}
	for _, t := range c.trajectories {
		for _, checks := range t.Checks {
			if len(checks) > 0 && !slices.Contains(texts, text(checks)) {
				texts = append(texts, text(checks))
			}
		}
	}
	vectors, err := s.embed(ctx, texts)
	if err != nil {
		return fmt.Errorf("compare checks: %w", err)
	}
	similarity := func(a, b []string) float64 {
		if len(a) == 0 || len(b) == 0 {
			return 0
		}
		return cosine(vectors[slices.Index(texts, text(a))], vectors[slices.Index(texts, text(b))])
	}
	for i := range c.trajectories {
		t := &c.trajectories[i]
		for _, checks := range t.Checks {
			t.Similarity = append(t.Similarity, similarity(checks, c.domain.reference))
		}
		var agreements []float64
		for _, other := range c.trajectories {
			if other.Start == t.Start && other.Order != t.Order {
				agreements = append(agreements, similarity(t.Checks[s.iterations], other.Checks[s.iterations]))
			}
		}
		if agreements != nil {
			t.Agreement = new(mean(agreements))
		}
	}
	return nil
}

// embed uses the embedding model, or else counts words, leaving out those that every sentence has.
func (s *study) embed(ctx context.Context, texts []string) ([][]float32, error) {
	if s.embeddingModel != "" {
		embedder, err := llm.NewEmbedder(s.opts.beside(s.embeddingModel, s.embeddingURL, ""))
		if err != nil {
			return nil, err
		}
		return embedder.Embed(ctx, texts)
	}
	common := strings.Fields("a an and are as at be for has in is of on or s so that the this to")
	vocabulary := slices.Compact(slices.Sorted(slices.Values(wordsOf(strings.Join(texts, " ")))))
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vectors[i] = make([]float32, len(vocabulary))
		for _, word := range wordsOf(text) {
			if at, _ := slices.BinarySearch(vocabulary, word); !slices.Contains(common, word) {
				vectors[i][at]++
			}
		}
	}
	return vectors, nil
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func cosine(a, b []float32) float64 {
	var ab, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	if ab == 0 {
		return 0
	}
	return ab / math.Sqrt(aa*bb)
}

// mean is NaN for no values.
func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}
