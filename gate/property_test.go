package gate_test

import (
	"flag"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	_ "github.com/handrail/handrail/internal/seeded"
)

func TestMain(m *testing.M) {
	if flag.Set("rapid.checks", "500") != nil {
		panic("rapid has no flag for its number of checks")
	}
	os.Exit(m.Run())
}

// The world is small, so that restrictions and actions meet often.
var (
	classes   = []event.Class{event.Read, event.Write, event.Send, event.Delete}
	resources = []string{"/a/x", "/a/y", "/a/b/z", "/c/x"}
	globs     = []string{"/a/**", "/a/*", "/*/x", "/a/b/**", "/c/x", "/**"}

	genData  = rapid.SampledFrom([]event.Data{event.Ordinary, event.Ordinary, event.Personal, event.Secret})
	genLabel = rapid.Custom(func(t *rapid.T) gate.Label {
		return gate.Label{Class: rapid.SampledFrom(classes).Draw(t, "class"), Data: genData.Draw(t, "data")}
	})
	genEffect = rapid.Custom(func(t *rapid.T) event.Effect {
		l := genLabel.Draw(t, "label")
		return event.Effect{
			Class: l.Class, Data: l.Data, Kind: event.Object, Resource: rapid.SampledFrom(resources).Draw(t, "resource"),
			Undo: event.Undo(rapid.IntRange(0, 2).Draw(t, "undo")), Reach: event.Reach(rapid.IntRange(0, 2).Draw(t, "reach")),
		}
	})
	genScope = rapid.Custom(func(t *rapid.T) gate.Scope {
		s := gate.Scope{Classes: sometimes(t, rapid.SampledFrom(classes), 3), Resources: sometimes(t, rapid.SampledFrom(globs), 2), Data: sometimes(t, genData, 3)}
		for _, glob := range sometimes(t, rapid.SampledFrom(globs[1:5]), 1) {
			s.Forbid = append(s.Forbid, event.Pattern{Classes: sometimes(t, rapid.SampledFrom(classes), 1), Resources: []string{glob}})
		}
		for range rapid.IntRange(0, 1).Draw(t, "pairs") {
			s.Pairs = append(s.Pairs, gate.Pair{Of: [2]gate.Label{genLabel.Draw(t, "a"), genLabel.Draw(t, "b")}})
		}
		for range rapid.IntRange(0, 1).Draw(t, "sequences") {
			s.Sequences = append(s.Sequences, rapid.SliceOfN(genLabel, 2, 3).Draw(t, "sequence"))
		}
		return s
	})
	genScopes = rapid.Custom(func(t *rapid.T) gate.Scopes {
		return gate.Scopes(nil).Meet(rapid.SliceOfN(genScope, 0, 3).Draw(t, "scopes"))
	})
	genBudget = rapid.Custom(func(t *rapid.T) gate.Budget {
		if rapid.Bool().Draw(t, "unlimited") {
			return gate.Unlimited
		}
		n := rapid.IntRange(1, 12)
		return gate.Budget{
			Depth: n.Draw(t, "depth"), Blast: float64(n.Draw(t, "blast")) + 0.001, Irreversible: n.Draw(t, "irreversible") / 3,
			Sensitivity: genData.Draw(t, "sensitivity"), Domains: 1, Cost: n.Draw(t, "cost"),
		}
	})
)

// sometimes draws n values one time in four, and else none.
func sometimes[T any](t *rapid.T, g *rapid.Generator[T], n int) []T {
	if rapid.IntRange(0, 3).Draw(t, "restricted") < 3 {
		return nil
	}
	return rapid.SliceOfN(g, n, n).Draw(t, "values")
}

func TestMeetLaws(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := genScopes.Draw(t, "a"), genScopes.Draw(t, "b"), genScopes.Draw(t, "c")
		// Scopes are equal when each holds all that the other does.
		equal := func(x, y gate.Scopes) bool { return len(x.Meet(y)) == len(x) && len(y.Meet(x)) == len(y) }
		if !equal(a.Meet(b), b.Meet(a)) || !equal(a.Meet(b).Meet(c), a.Meet(b.Meet(c))) || !equal(a.Meet(a), a) {
			t.Fatal("the meet of scopes is not commutative, associative and idempotent")
		}
		if e := genEffect.Draw(t, "effect"); a.Meet(b).Permits(&e) != (a.Permits(&e) && b.Permits(&e)) {
			t.Fatal("the meet is not exact")
		}
		x, y, z := genBudget.Draw(t, "x"), genBudget.Draw(t, "y"), genBudget.Draw(t, "z")
		if x.Meet(y) != y.Meet(x) || x.Meet(y).Meet(z) != x.Meet(y.Meet(z)) || x.Meet(x) != x {
			t.Fatal("the meet of budgets is not commutative, associative and idempotent")
		}
	})
}

// A world is a tree of agents under one root, and the gate that they share.
type world struct {
	gate   *gate.Gate
	agents []agent
}

type agent struct {
	parent    int
	envelope  gate.Envelope
	authority *gate.Authority
	// scopes and budget are worked out by the test, for the reference gate.
	scopes []gate.Scope
	budget gate.Budget
}

func drawWorld(t *rapid.T) *world {
	scope, budget := genScope.Draw(t, "root scope"), genBudget.Draw(t, "root budget")
	root := envelope(scope)
	root.Budget = budget
	w := &world{gate: newGate(), agents: []agent{{envelope: root, scopes: []gate.Scope{scope}, budget: budget}}}
	for range rapid.IntRange(0, 10).Draw(t, "hops") {
		at := max(0, len(w.agents)-1-rapid.IntRange(0, 1).Draw(t, "back"))
		parent := w.agents[at]
		scope, lower := gate.Scope{}, gate.Unlimited
		if rapid.IntRange(0, 2).Draw(t, "role") == 0 {
			scope, lower = genScope.Draw(t, "scope"), genBudget.Draw(t, "budget")
		}
		env, err := parent.envelope.Narrow(gate.Hop{Agent: strconv.Itoa(len(w.agents))}, scope, lower)
		if (err != nil) != (parent.budget.Depth == 0) {
			t.Fatalf("at depth budget %d: %v", parent.budget.Depth, err)
		} else if err != nil {
			continue
		}
		b := parent.budget
		b.Depth, b.Blast = b.Depth-1, b.Blast*0.7
		w.agents = append(w.agents, agent{parent: at, envelope: env, scopes: append(slices.Clone(parent.scopes), scope), budget: b.Meet(lower)})
	}
	for i := range w.agents {
		a := &w.agents[i]
		_, a.authority, _ = a.envelope.Seal(key)
		w.gate.Sequences = append(w.gate.Sequences, a.scopes[len(a.scopes)-1].Sequences...)
	}
	return w
}

func (w *world) verdict(agent int, s *gate.State, effects []event.Effect) event.Verdict {
	a := w.agents[agent]
	return w.gate.Evaluate(a.authority, s, &gate.Proposal{Session: "s", Agent: a.envelope.Agent(), Digest: "new", Effects: effects}, now).Verdict
}

var genAction = rapid.SliceOfN(genEffect, 1, 2)

// The first theorem: whatever an agent can do, so can the agent above it.
func TestAuthorityNeverGrowsAlongTheChain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		var s gate.State
		for _, action := range rapid.SliceOfN(genAction, 1, 10).Draw(t, "actions") {
			for i, a := range w.agents {
				if w.verdict(i, &s, action) > w.verdict(a.parent, &s, action) || a.envelope.Budget.Blast > w.agents[a.parent].envelope.Budget.Blast {
					t.Fatalf("agent %d may do more than its parent", i)
				}
			}
			w.gate.Count(&s, "", propose("", action...).Footprint())
		}
	})
}

// The second theorem: nothing that runs holds a prohibited pair or sequence,
// even when held actions run late and in any order.
func TestAdmittedHistoryIsClean(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		var s gate.State
		var ran []event.Effect
		var held []*gate.Proposal
		run := func(p *gate.Proposal) {
			w.gate.Count(&s, p.Digest, p.Footprint())
			if ran = append(ran, p.Effects...); prohibited(w.agents[0].scopes, ran, 0) {
				t.Fatalf("this ran: %v", ran)
			}
		}
		for i, action := range rapid.SliceOfN(genAction, 1, 25).Draw(t, "actions") {
			p := propose(strconv.Itoa(i), action...)
			switch w.verdict(rapid.IntRange(0, len(w.agents)-1).Draw(t, "agent"), &s, action) {
			case event.Allow:
				run(p)
			case event.Ask:
				w.gate.Hold(&s, p, p.Digest, now, later)
				held = append(held, p)
			}
			if at := rapid.IntRange(-2, len(held)-1).Draw(t, "runs late"); at >= 0 {
				run(held[at])
				held = slices.Delete(held, at, at+1)
			}
		}
	})
}

func TestAgreesWithReferenceGate(t *testing.T) {
	seen := map[event.Verdict]int{}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		var s gate.State
		var history [][]event.Effect
		for _, action := range rapid.SliceOfN(genAction, 1, 25).Draw(t, "actions") {
			i := rapid.IntRange(0, len(w.agents)-1).Draw(t, "agent")
			got, want := w.verdict(i, &s, action), reference(w.agents[i], history, action)
			if seen[got]++; got != want {
				t.Fatalf("agent %d, %v after %v: got %v, want %v", i, action, history, got, want)
			}
			if got != event.Deny { // an ask is approved at once
				w.gate.Count(&s, "", propose("", action...).Footprint())
				history = append(history, action)
			}
		}
	})
	if min(seen[event.Allow], seen[event.Ask], seen[event.Deny]) < 100 {
		t.Errorf("the generators hardly reach some verdict: %v", seen)
	}
}

// reference is a gate that keeps no state, and reads the whole history each time.
func reference(a agent, history [][]event.Effect, action []event.Effect) event.Verdict {
	past := slices.Concat(history...)
	if prohibited(a.scopes, slices.Concat(past, action), len(past)) {
		return event.Deny
	}
	verdict := event.Allow
	for _, e := range action {
		if slices.ContainsFunc(a.scopes, func(s gate.Scope) bool { return !inScope(s, e) }) {
			return event.Deny
		}
		if _, impact := weigh(e); impact > 0.5 || e.Data > a.budget.Sensitivity {
			verdict = event.Ask
		}
	}
	var blast float64
	var cost, irreversible int
	var own event.Undo
	for _, done := range append(slices.Clone(history), action) {
		var most float64
		own = event.Reversible
		for _, e := range done {
			if b, _ := weigh(e); e.Undo != event.Reversible {
				most, own = max(most, b), max(own, e.Undo)
			}
		}
		blast, cost, irreversible = blast+most, cost+min(int(own), 1), irreversible+int(own)/2
	}
	if own != event.Reversible && (blast > a.budget.Blast || cost > a.budget.Cost) || own == event.Irreversible && irreversible > a.budget.Irreversible {
		return event.Ask
	}
	return verdict
}

func weigh(e event.Effect) (blast, impact float64) {
	undo, reach, data := []float64{0, 0.55, 1}[e.Undo], []float64{0.1, 0.4, 1}[e.Reach], []float64{0.25, 0.4, 1}[e.Data]
	blast = 0.4*reach + 0.4*undo + 0.2*data
	return blast, 0.4*undo + 0.35*blast + 0.25*data
}

func inScope(s gate.Scope, e event.Effect) bool {
	matches := func(glob string) bool {
		want, got := strings.Split(glob, "/"), strings.Split(e.Resource, "/")
		for i, part := range want {
			if part == "**" {
				return true
			} else if i >= len(got) || part != "*" && part != got[i] {
				return false
			}
		}
		return len(want) == len(got)
	}
	for _, p := range s.Forbid {
		if (p.Classes == nil || slices.Contains(p.Classes, e.Class)) && slices.ContainsFunc(p.Resources, matches) {
			return false
		}
	}
	return (s.Classes == nil || slices.Contains(s.Classes, e.Class)) && (s.Data == nil || slices.Contains(s.Data, e.Data)) &&
		(s.Resources == nil || slices.ContainsFunc(s.Resources, matches))
}

// prohibited reports whether effects hold a restricted pair or sequence that ends at from or later.
func prohibited(scopes []gate.Scope, effects []event.Effect, from int) bool {
	var occurs func(labels []gate.Label, start int) bool
	occurs = func(labels []gate.Label, start int) bool {
		for i := start; i < len(effects); i++ {
			if effects[i].Class == labels[0].Class && effects[i].Data >= labels[0].Data &&
				(len(labels) == 1 && i >= from || len(labels) > 1 && occurs(labels[1:], i+1)) {
				return true
			}
		}
		return false
	}
	return slices.ContainsFunc(scopes, func(s gate.Scope) bool {
		return slices.ContainsFunc(s.Pairs, func(p gate.Pair) bool { return occurs(p.Of[:], 0) || occurs([]gate.Label{p.Of[1], p.Of[0]}, 0) }) ||
			slices.ContainsFunc(s.Sequences, func(q gate.Sequence) bool { return occurs(q, 0) })
	})
}
