package gate_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
)

// BenchmarkAdmit times all six conditions on the admit path, for an agent two
// hops down with globs, pairs, sequences and a declared intent: it evaluates,
// counts the action, and encodes a record and chains it in memory.
func BenchmarkAdmit(b *testing.B) {
	label := func(c event.Class) gate.Label { return gate.Label{Class: c} }
	sequences := []gate.Sequence{{label(event.Read), label(event.Write), label(event.Send)}, {label(event.Read), label(event.Delete), label(event.Send)}}
	g := newGate(sequences...)
	env := envelope(gate.Scope{
		Resources: []string{"/docs/**", "/app/**"}, Sequences: sequences,
		Pairs: []gate.Pair{{Of: [2]gate.Label{label(event.Read), label(event.Send)}}, {Of: [2]gate.Label{label(event.Read), label(event.Pay)}}},
	})
	env.Budget, env.Intent = gate.Unlimited, &event.Intent{Classes: []event.Class{event.Read, event.Write}, Resources: []string{"/app/**"}}
	for _, name := range []string{"lead", "worker"} {
		env, _ = env.Narrow(gate.Hop{Agent: name}, gate.Scope{Classes: []event.Class{event.Read, event.Write}, Resources: []string{"/app/" + name + "/**", "/app/*.go"}}, gate.Unlimited)
	}
	a, costly := authority(b, env), write
	costly.Undo = event.Costly

	type record struct {
		Time                                    time.Time
		Session, Agent, Policy, Digest, Verdict string
		Class                                   event.Class
		Resource                                string
	}
	var s gate.State
	var head gate.Head
	var chain [][]byte
	admit := func(i int) {
		p := &gate.Proposal{Session: "s", Agent: "worker", Digest: "0123456789abcdef0123456789abcdef", Effects: []event.Effect{[]event.Effect{read, costly}[i%2]}}
		r := g.Evaluate(a, &s, p, now)
		body, err := json.Marshal(&record{now, p.Session, p.Agent, g.Policy, p.Digest, r.Verdict.String(), p.Effects[0].Class, p.Effects[0].Resource})
		if r.Verdict != event.Allow || err != nil {
			b.Fatal(r, err)
		}
		g.Count(&s, p.Digest, p.Footprint())
		head, chain = head.Next(body), append(chain, body)
	}
	for _, at := range []int{10, 10_000} {
		b.Run(fmt.Sprint("action ", at), func(b *testing.B) {
			s, head, chain = gate.State{}, gate.Head{}, nil
			for i := range at {
				admit(i)
			}
			state, top := s, head
			var took []time.Duration
			for i := 0; b.Loop(); i++ {
				s, head, chain = state, top, chain[:at]
				start := time.Now()
				admit(i)
				took = append(took, time.Since(start))
			}
			slices.Sort(took)
			b.ReportMetric(float64(took[len(took)/2]), "p50-ns")
			b.ReportMetric(float64(took[len(took)*99/100]), "p99-ns")
		})
	}
}
