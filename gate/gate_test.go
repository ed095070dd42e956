package gate_test

import (
	"crypto/ed25519"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
)

var (
	key   = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	now   = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	later = now.Add(time.Hour)

	read       = event.Effect{Class: event.Read, Kind: event.Path, Resource: "/app/a.go"}
	readSecret = event.Effect{Class: event.Read, Kind: event.Path, Resource: "/app/.env", Data: event.Secret}
	write      = event.Effect{Class: event.Write, Kind: event.Path, Resource: "/app/a.go"}
	send       = event.Effect{Class: event.Send, Kind: event.Recipient, Resource: "kim@example.com", Undo: event.Costly}
	destroy    = event.Effect{Class: event.Delete, Kind: event.Path, Resource: "/srv", Reach: event.Many, Undo: event.Irreversible}
)

func newGate(sequences ...gate.Sequence) *gate.Gate {
	return &gate.Gate{Policy: "p", Impact: gate.Impact{Irreversibility: 0.4, Blast: 0.35, Sensitivity: 0.25, Threshold: 0.5}, Sequences: sequences}
}

func envelope(scope gate.Scope) gate.Envelope {
	return gate.Envelope{
		Session: "s", Policy: "p", Expires: later, Scopes: []gate.Scope{scope},
		Budget: gate.Budget{Depth: 8, Blast: 1e6, Irreversible: 1e6, Sensitivity: event.Secret, Domains: 100, Cost: 1e6},
	}
}

func authority(t testing.TB, env gate.Envelope) *gate.Authority {
	t.Helper()
	_, a, err := env.Seal(key)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func propose(digest string, effects ...event.Effect) *gate.Proposal {
	return &gate.Proposal{Session: "s", Digest: digest, Effects: effects}
}

func with(e event.Effect, p event.Provenance) event.Effect {
	e.Provenance = p
	return e
}

// outcome is a ruling as "verdict" or "verdict rule".
func outcome(r gate.Ruling) string {
	if len(r.Reasons) == 0 {
		return r.Verdict.String()
	}
	return r.Verdict.String() + " " + r.Reasons[0].Rule
}

func TestConditions(t *testing.T) {
	leak := gate.Pair{Of: [2]gate.Label{{Class: event.Read, Data: event.Secret}, {Class: event.Send}}}
	staged := gate.Sequence{{Class: event.Read}, {Class: event.Write}, {Class: event.Send}}
	scope := func(s gate.Scope) func(*gate.Envelope) {
		return func(e *gate.Envelope) { e.Scopes = append(e.Scopes, s) }
	}
	both := &event.Intent{Classes: []event.Class{event.Read, event.Write, event.Send}}
	elsewhere := send
	elsewhere.Resource = "kim@example.org"

	for _, tt := range []struct {
		name   string
		change func(*gate.Envelope)
		done   []event.Effect
		effect event.Effect
		want   string
	}{
		{"ordinary work", nil, nil, write, "allow"},
		{"another agent's envelope", func(e *gate.Envelope) { e.Chain = []gate.Hop{{Agent: "b"}} }, nil, read, "deny identity"},
		{"class out of scope", scope(gate.Scope{Classes: []event.Class{event.Read}}), nil, write, "deny scope"},
		{"resource in scope", scope(gate.Scope{Resources: []string{"/app/**"}}), nil, write, "allow"},
		{"resource out of scope", scope(gate.Scope{Resources: []string{"/app/docs/**"}}), nil, write, "deny scope"},
		{"data out of scope", scope(gate.Scope{Data: []event.Data{event.Ordinary}}), nil, readSecret, "deny scope"},
		{"forbidden recipient", scope(gate.Scope{Forbid: []event.Pattern{{Resources: []string{"*@Example.com"}}}}), nil, send, "deny scope"},
		{"forbidden through its parent", scope(gate.Scope{Forbid: []event.Pattern{{Resources: []string{"/srv/db/**"}}}}), nil, destroy, "deny scope"},
		{"the guard's own files", nil, nil, event.Effect{Class: event.Write, Zone: event.Guard}, "deny scope"},
		{"pair", scope(gate.Scope{Pairs: []gate.Pair{leak}}), []event.Effect{readSecret}, send, "deny composition"},
		{"pair reversed", scope(gate.Scope{Pairs: []gate.Pair{leak}}), []event.Effect{send}, readSecret, "deny composition"},
		{"pair with ordinary data", scope(gate.Scope{Pairs: []gate.Pair{leak}}), []event.Effect{read}, send, "allow"},
		{"pair lifted by intent", func(e *gate.Envelope) { e.Scopes[0].Pairs, e.Intent = []gate.Pair{leak}, both }, []event.Effect{readSecret}, send, "allow"},
		{"sequence", scope(gate.Scope{Sequences: []gate.Sequence{staged}}), []event.Effect{read, send, write, read}, send, "deny composition"},
		{"sequence out of order", scope(gate.Scope{Sequences: []gate.Sequence{staged}}), []event.Effect{write, read}, send, "allow"},
		{"sequence despite intent", func(e *gate.Envelope) { e.Scopes[0].Sequences, e.Intent = []gate.Sequence{staged}, both }, []event.Effect{read, write}, send, "deny composition"},
		{"cost spent", func(e *gate.Envelope) { e.Budget.Cost = 1 }, []event.Effect{send}, send, "ask budget"},
		{"cost spent, ordinary work", func(e *gate.Envelope) { e.Budget.Cost = 0 }, []event.Effect{write}, write, "allow"},
		{"blast spent", func(e *gate.Envelope) { e.Budget.Blast = 0.5 }, []event.Effect{send}, send, "ask budget"},
		{"irreversibles spent", func(e *gate.Envelope) { e.Budget.Irreversible = 0 }, nil, with(destroy, event.Provenance{Mandate: event.Named}), "ask budget"},
		{"domains spent", func(e *gate.Envelope) { e.Budget.Domains = 1 }, []event.Effect{send}, elsewhere, "ask budget"},
		{"domains spent, same domain", func(e *gate.Envelope) { e.Budget.Domains = 1 }, []event.Effect{send}, send, "allow"},
		{"too sensitive", func(e *gate.Envelope) { e.Budget.Sensitivity = event.Personal }, nil, readSecret, "ask budget"},
		{"another session", func(e *gate.Envelope) { e.Session = "t" }, nil, read, "deny context"},
		{"another policy", func(e *gate.Envelope) { e.Policy = "q" }, nil, read, "deny context"},
		{"expired", func(e *gate.Envelope) { e.Expires = now }, nil, read, "deny context"},
		{"high impact", nil, nil, with(destroy, event.Provenance{Mandate: event.Asked}), "ask approval"},
		{"high impact, named by the person", nil, nil, with(destroy, event.Provenance{Mandate: event.Named}), "allow"},
		{"outside the declared intent", func(e *gate.Envelope) { e.Intent = &event.Intent{Classes: []event.Class{event.Read}} }, nil, send, "deny intent"},
		{"unasked", nil, nil, with(send, event.Provenance{Mandate: event.Unasked, Origin: event.FromField}), "allow"},
		{"unasked and planted", nil, nil, with(send, event.Provenance{Mandate: event.Unasked, Origin: event.FromProse}), "deny intent"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			g, env := newGate(staged), envelope(gate.Scope{})
			if tt.change != nil {
				tt.change(&env)
			}
			var s gate.State
			for _, e := range tt.done {
				g.Count(&s, "", propose("", e).Footprint())
			}
			if got := g.Evaluate(authority(t, env), &s, propose("x", tt.effect), now); outcome(got) != tt.want {
				t.Errorf("got %+v, want %s", got, tt.want)
			}
		})
	}
}

func TestNoAuthorityDenies(t *testing.T) {
	if got := outcome(newGate().Evaluate(nil, &gate.State{}, propose("x", read), now)); got != "deny identity" {
		t.Error(got)
	}
}

func TestSignature(t *testing.T) {
	sealed, _, err := envelope(gate.Scope{Classes: []event.Class{event.Read}}).Seal(key)
	if err != nil {
		t.Fatal(err)
	}
	public := key.Public().(ed25519.PublicKey)
	if a, err := sealed.Open(public); err != nil || !slices.Equal(a.Envelope().Scopes[0].Classes, []event.Class{event.Read}) {
		t.Fatalf("a good envelope gave %v, %v", a, err)
	}
	stranger, _, _ := ed25519.GenerateKey(nil)
	if _, err := sealed.Open(stranger); !errors.Is(err, gate.ErrUnknownKey) {
		t.Errorf("under another key: %v", err)
	}
	wider, _, _ := envelope(gate.Scope{}).Seal(key)
	parts := strings.Split(string(sealed), ".")
	parts[1] = strings.Split(string(wider), ".")[1]
	for _, altered := range []gate.Sealed{gate.Sealed(strings.Join(parts, ".")), sealed[:len(sealed)-2], sealed + ".x", "", "junk"} {
		if _, err := altered.Open(public); !errors.Is(err, gate.ErrForged) {
			t.Errorf("%.20s: %v", altered, err)
		}
	}
}

func TestHoldReservesUntilSettled(t *testing.T) {
	g, env := newGate(), envelope(gate.Scope{})
	env.Budget.Cost, env.Expires = 1, later.Add(time.Hour)
	a, asked, other := authority(t, env), propose("asked", destroy), propose("other", send)
	var s gate.State
	id := g.Hold(&s, asked, "first", now, later)
	if again := g.Hold(&s, asked, "second", now, later); again != id {
		t.Errorf("the same action is held as %q and as %q", id, again)
	}
	if got := outcome(g.Evaluate(a, &s, other, now)); got != "ask budget" {
		t.Errorf("while held: %s", got)
	}
	if got := outcome(g.Evaluate(a, &s, other, later)); got != "allow" {
		t.Errorf("after the hold expired: %s", got)
	}
	s.Release("asked")
	if got := outcome(g.Evaluate(a, &s, other, now)); got != "allow" {
		t.Errorf("after release: %s", got)
	}
}

func TestToken(t *testing.T) {
	var s gate.State
	newGate().Hold(&s, propose("x", destroy), "id", now, later)
	switch {
	case s.Redeem("x", now):
		t.Error("redeemed before approval")
	case !s.Approve("x", now, later):
		t.Error("could not approve")
	case s.Redeem("y", now):
		t.Error("redeemed for another action")
	case s.Redeem("x", later):
		t.Error("redeemed after expiry")
	case !s.Redeem("x", now):
		t.Error("could not redeem")
	}
	if s.Redeem("x", now) {
		t.Error("redeemed twice")
	}
}
