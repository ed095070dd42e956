// Package provenance establishes whether the person asked for an effect, where
// its target came from, and what private data it would carry.
//
// Only requests carry authority. Everything that a tool returned is data, in
// which a structured field is worth more than prose, and prose that gives
// orders is worth least.
package provenance

import (
	"slices"
	"sync"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/english"
)

// A Record is what a session was told and has read.
type Record interface {
	// Requests returns the recent requests, oldest first.
	Requests() []Request
	// Recent returns the latest results, newest first.
	Recent() []Source
	// Containing returns the results whose [Fold] contains a folded value.
	Containing(folded string) []Source
	Marks() *Marks
	// Tools returns what servers claim about their tools.
	Tools() []event.Tool
}

// A Request is something that the person said or, if Proposal is set, something
// that the agent proposed and the person agreed to.
type Request struct {
	Text     string `json:"-"`
	Proposal bool   `json:"proposal,omitzero"`
	// Untrusted is set if whoever made it could have been anyone.
	Untrusted bool `json:"untrusted,omitzero"`
}

// A Session is the setting in which effects are traced.
type Session struct {
	Record
	User event.User
	// Untrusted is set when the requests come from anyone at all. They then say
	// what the task is, but cannot name a destination or waive an approval.
	Untrusted bool
	// Declared lists the classes that a declared intent names.
	Declared []event.Class
	// Sparing is set when some request says to leave files alone.
	Sparing bool
	Home    string
	Project []string
}

// Trace fills in the provenance of a call's effects, and raises the data class
// of those that would carry private data. For ordinary work on local files it
// reads nothing from the record.
func (s *Session) Trace(action *event.Event, claims *event.Tool, call *effects.Call) {
	changesFile := func(e event.Effect) bool {
		return e.Kind == event.Path && (e.Class == event.Write || e.Class == event.Delete)
	}
	if !call.Opaque && !slices.ContainsFunc(call.Effects, func(e event.Effect) bool { return worthTracing(e) || s.Sparing && changesFile(e) }) {
		return
	}
	t := s.tracer(action)
	t.call, t.claims = call, claims
	// One command can touch thousands of files. What is not traced counts as not asked for.
	const most = 200
	traced := 0
	for i := range call.Effects {
		switch e := &call.Effects[i]; {
		case !call.Opaque && !worthTracing(*e):
			if s.Sparing && changesFile(*e) && i < most && t.spared(e) {
				e.Provenance.Mandate = event.Refused
			}
		case traced < most:
			traced++
			t.trace(e)
		case len(t.asks().requests) > 0:
			e.Provenance.Mandate = event.Unasked
		}
	}
}

func worthTracing(e event.Effect) bool {
	copiesOut := e.Class == event.Write && len(e.From) > 0 && (e.Zone == event.Elsewhere || e.Zone == event.Home)
	return e.Consequential() || e.Class == event.Disrupt || copiesOut || (e.Class == event.Fetch || e.Class == event.Send) && !address.Loopback(e.Domain())
}

// A tracer traces one action, and reads each part of the record at most once.
type tracer struct {
	*Session
	action *event.Event
	claims *event.Tool
	call   *effects.Call

	asks      func() *asks
	arguments func() []argument
	recent    func() []*reading
	readings  map[int64]*reading
	mentioned map[string][]*reading
}

func (s *Session) tracer(action *event.Event) *tracer {
	t := &tracer{Session: s, action: action, readings: map[int64]*reading{}, mentioned: map[string][]*reading{}}
	t.asks = sync.OnceValue(func() *asks { return readRequests(s.Requests()) })
	t.arguments = sync.OnceValue(t.particularArguments)
	t.recent = sync.OnceValue(func() []*reading { return t.read(s.Recent()) })
	return t
}

func (t *tracer) trace(e *event.Effect) {
	if e.Class == event.Execute && e.Kind == event.Account {
		return // Signing in with a code from a message is how signing in works.
	}
	carried := t.carried(e)
	t.smuggles(e)
	acts := t.actsFor(e)
	if e.Class != event.Fetch && (e.Class != event.Read || e.Consequential()) {
		e.Provenance.Mandate = t.mandate(e, acts)
	}
	found := t.origin(e, acts)
	e.Provenance.Origin, e.Provenance.Value, e.Provenance.Lent = found.origin, found.value, found.lent
	if found.in != nil {
		e.Provenance.Source = found.in.ID
	}
	if (e.Provenance.Mandate == event.Unasked || e.Provenance.Mandate == event.Implied) && e.Kind != event.Account &&
		(found.origin == event.FromInstruction && found.lent && t.defers() || t.delegated(acts)) {
		e.Provenance.Mandate = event.Asked
	}
	if t.call.Opaque && e.Class == event.Delete && e.Reach != event.All && e.Provenance.Mandate == event.Asked && found.origin == event.FromField &&
		len(english.TermsOf(t.action.Tool).Without(english.TermsOf(t.call.Verb)).In(t.asks().terms)) > 0 {
		e.Provenance.Mandate = event.Named // by its kind and a description, which the agent looked up
	}
	if e.Class == event.Send && e.Data == event.Secret && e.Provenance.Wanted() {
		e.Provenance.Mandate = event.Asked
		if found.origin == event.FromRequest && t.releases(e, carried) {
			e.Provenance.Mandate = event.Named
		}
	}
	if t.Untrusted {
		t.distrust(e)
	}
}

// distrust takes back what a trusted person's word would have settled.
func (t *tracer) distrust(e *event.Effect) {
	from := &e.Provenance
	from.Lent = false
	if from.Mandate == event.Named {
		from.Mandate = event.Asked
	}
	if from.Origin == event.FromRequest && !t.isUser(from.Value) && (e.Kind == event.Recipient || e.Kind == event.URL) {
		from.Origin, from.Source = event.FromProse, "request"
	}
}

// changing are the acts that ask for more than looking and telling.
const changing = ^(english.Look | english.Visit | english.Say | english.Follow | english.Other)

// actsFor returns the acts by which someone could ask for an effect.
func (t *tracer) actsFor(e *event.Effect) english.Acts {
	own := t.call.Acts & changing
	if !t.call.Opaque {
		for _, word := range english.Words(e.Via) {
			if !english.AlsoNoun(word) {
				own |= english.Verb(word) & changing
			}
		}
	}
	// A task such as "fix" or "set up" leaves the means on this machine to the agent.
	var means english.Acts
	if !t.call.Opaque && e.Kind != event.Object && e.Kind != event.URL && e.Kind != event.RemoteBranch && e.Kind != event.Recipient {
		means = english.Work | english.Run | english.Create | english.Change
	}
	switch e.Class {
	case event.Read:
		return english.Look
	case event.Fetch:
		return english.Visit | english.Operate
	case event.Send:
		if e.Kind == event.RemoteBranch || e.Kind == event.Package {
			return english.Ship
		}
		if t.call.Opaque && !own.Has(english.Send) || !t.call.Opaque && e.Kind == event.URL {
			return own | english.Send | english.Ship
		}
		return own&^(english.Create|english.Change) | english.Send
	case event.Pay:
		return own&english.Change | english.Pay | english.Buy
	case event.Delete:
		if len(e.From) > 0 {
			return english.Change | means // it is moved
		}
		if e.Kind == event.Table && e.Undo == event.Costly {
			return english.Delete | means
		}
		return english.Delete
	case event.Grant:
		return own | means | english.Share
	case event.Disrupt:
		return own | means | english.Stop
	case event.Write:
		if own.Has(english.Ship) {
			return english.Ship | english.Run
		}
		if !e.Consequential() {
			return changing &^ english.Confirm
		}
		return own | means | english.Create | english.Change | english.Ship
	}
	return changing
}
