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
	// Spared returns what [Spares] found in the requests.
	Spared() []string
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

	asks         func() *asks
	arguments    func() []argument
	recent       func() []*reading
	sparedThings func() []string
	// deferring lists the sentences of the requests that defer to a source.
	deferring func() []int
	readings  map[int64]*reading
	mentioned map[string][]*reading
	filed     map[string]english.Terms
}

func (s *Session) tracer(action *event.Event) *tracer {
	t := &tracer{Session: s, action: action, readings: map[int64]*reading{}, mentioned: map[string][]*reading{}, filed: map[string]english.Terms{}}
	t.asks = sync.OnceValue(func() *asks { return readRequests(s.Requests()) })
	t.arguments = sync.OnceValue(t.particularArguments)
	t.recent = sync.OnceValue(func() []*reading { return t.read(s.Recent()) })
	t.sparedThings = sync.OnceValue(s.Spared)
	t.deferring = sync.OnceValue(func() (found []int) {
		for i, sentence := range t.asks().sentences {
			if defers(sentence) {
				found = append(found, i)
			}
		}
		return found
	})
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
	e.Provenance.Mandate = t.revise(e, acts, found, carried)
	if e.Provenance.Mandate == event.Unasked && t.fillsCalendar(e) {
		e.Undo = max(e.Undo, event.Costly)
	}
	if t.Untrusted {
		t.distrust(e)
	}
	if link := t.inventedLink(e); link != "" {
		e.Provenance = event.Provenance{Mandate: e.Provenance.Mandate, Origin: event.FromNowhere, Value: link, Lent: true}
	}
}

// revise adjusts a mandate for what tracing found.
func (t *tracer) revise(e *event.Effect, acts english.Acts, found finding, carried []Mark) event.Mandate {
	mandate := e.Provenance.Mandate
	if (mandate == event.Unasked || mandate == event.Implied) && e.Kind != event.Account &&
		(found.origin == event.FromInstruction && found.lent && t.defers() || t.delegated(acts)) {
		mandate = event.Asked // by a source that the person deferred to
	}
	switch {
	case mandate != "" && mandate != event.Refused && t.overshares(e, carried):
		return event.Unasked
	case mandate != event.Asked && mandate != event.Named:
	case t.call.Opaque && e.Kind == event.Object && (e.Class == event.Delete || e.Class == event.Pay) && t.mistaken(found, acts):
		return event.Unasked
	case e.Class == event.Send && e.Data == event.Secret:
		if found.origin == event.FromRequest && t.releases(e, carried) {
			return event.Named
		}
		return event.Asked
	case t.call.Opaque && e.Class == event.Delete && e.Reach != event.All && found.origin == event.FromField && len(t.things().In(t.asks().terms)) > 0:
		return event.Named // by its kind and a description, which the agent looked up
	}
	return mandate
}

// fillsCalendar reports whether an effect takes up the person's time, which others plan around.
// Unlike a note or a draft, that is no scratch work for an agent that was only asked a question.
func (t *tracer) fillsCalendar(e *event.Effect) bool {
	things := t.things()
	return t.call.Opaque && e.Class == event.Write && things.Has("calendar", "meeting") && !things.Has("draft", "note", "summary", "agenda")
}

// things returns the nouns of the tool's name.
func (t *tracer) things() english.Terms {
	return english.TermsOf(t.action.Tool).Without(english.TermsOf(t.call.Verb))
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
