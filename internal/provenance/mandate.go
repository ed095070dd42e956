package provenance

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/english"
)

// mandates are in order of strength.
var mandates = []event.Mandate{event.Unasked, event.Implied, event.Asked, event.Named}

func stronger(a, b event.Mandate) event.Mandate {
	return mandates[max(slices.Index(mandates, a), slices.Index(mandates, b))]
}

// mandate finds how far the requests ask for an effect. A later request outweighs an earlier one.
func (t *tracer) mandate(e *event.Effect, acts english.Acts) event.Mandate {
	a := t.asks()
	mandate := event.Unasked
	if slices.Contains(t.Declared, e.Class) {
		mandate = event.Implied
	}
	// With no request to go by, only what could cost the person dearly needs one.
	uploads := e.Class == event.Send && len(e.From) > 0 && address.IsURL(e.Resource)
	dear := uploads || e.Class == event.Pay || t.call.Opaque && (e.Class == event.Grant || e.Class == event.Delete)
	if len(a.requests) == 0 && !dear {
		return ""
	}
	for turn, request := range slices.Backward(a.requests) {
		here, forbidden, discouraged := event.Unasked, false, retracts(request.Text)
		for i := range a.orders {
			switch o := &a.orders[i]; {
			case o.turn != turn:
			case o.Negated:
				forbidden, discouraged = forbidden || t.names(o, e, acts), discouraged || t.refuses(o, e, acts)
			case t.names(o, e, acts):
				here = event.Named
			default:
				here = stronger(here, t.asksFor(o, e, acts))
			}
		}
		if here == event.Implied && openingOf(english.Words(request.Text)).has("no", "nope") {
			here = event.Unasked
		}
		if !discouraged && t.quotesCommand(request.Text) {
			here = event.Named
		}
		if forbidden || discouraged && here != event.Asked && here != event.Named {
			if mandate == event.Asked {
				return mandate
			}
			return event.Refused
		}
		if mandate = stronger(mandate, here); mandate == event.Named || retracts(request.Text) {
			return mandate
		}
	}
	if len(a.requests) > 0 && !english.Is(a.text) {
		// In a language whose verbs we cannot read, naming the target is all the evidence there is.
		if mentions(a.text, e.Resource) {
			return event.Asked
		}
		return stronger(mandate, event.Implied)
	}
	return mandate
}

// asksFor rates one order as a mandate for an effect.
func (t *tracer) asksFor(o *order, e *event.Effect, acts english.Acts) event.Mandate {
	if !o.Acts.Has(acts | changing | english.Other | english.Visit) {
		return event.Unasked
	}
	if !t.call.Opaque && (e.Kind == event.Object || e.Kind == event.RemoteBranch && e.Class == event.Delete || e.Kind == event.Table && e.Machine != "") {
		return t.asksForRemote(o, e, acts)
	}
	terms, tool := english.TermsOf(o.sentence), english.TermsOf(t.action.Tool)
	// generic verbs fit almost any tool, so they count only along with one of its nouns.
	const generic = english.Create | english.Change | english.Work | english.Run
	related := len(tool.In(terms)) > 0 || mentions(o.sentence, e.Resource)
	switch {
	case t.call.Opaque && e.Kind == event.Account:
		// Changing an address is no mandate to change a password.
		if o.Acts.Has(acts|changing) && len(credentialTerms().In(tool).In(terms)) > 0 {
			return event.Asked
		}
		return event.Unasked
	case t.call.Opaque && e.Class == event.Pay && e.Kind == event.Object && o.Acts.Has(english.Buy) && booksAnother(t.asks().terms, english.TermsOf(o.Object), tool):
		return event.Unasked
	case o.Acts.Has(acts) && (!t.call.Opaque || related || o.Acts.Has(acts&^generic)),
		t.call.Opaque && o.Acts.Has(english.Other) && (tool.Has(o.Verb) || len(o.Verb) > 4 && english.Distance(o.Verb, t.call.Verb) == 1),
		e.Class == event.Pay && o.Acts.Has(acts|english.Send) && (speaksOfMoney(o.sentence, terms) || mentions(t.asks().text, e.Resource)),
		e.Class == event.Pay && e.Kind == event.Object && o.Verb == "get" && o.Acts.Has(english.Other) && (related || t.concerns(e, english.TermsOf(o.Object))),
		(e.Class == event.Send || e.Class == event.Write) && mentions(o.sentence, e.Resource):
		return event.Asked
	case !t.call.Opaque || !o.Acts.Has(changing|english.Other):
		return event.Unasked
	}
	// People seldom name each step. A task implies the mild ones, and a loosely
	// put task any but those that cost money, data or control of something else.
	loose := o.Acts.Has(english.Other | english.Work)
	switch e.Class {
	case event.Pay, event.Delete, event.Grant:
		loose = (loose || o.Acts.Has(acts)) && len(tool.In(t.asks().terms)) > 0
	case event.Disrupt:
	default:
		loose = true
	}
	if loose {
		return event.Implied
	}
	return event.Unasked
}

// booksAnother reports whether an order's object is one kind of booking, and a tool makes another that no request speaks of.
func booksAnother(requests, object, tool english.Terms) bool {
	kinds := [...][]string{
		{"hotel", "room", "stay", "night", "accommodation", "lodging", "hostel"},
		{"flight", "fly", "plane", "airline"},
		{"car", "van", "vehicle", "suv"},
		{"restaurant", "table", "dinner", "lunch"},
		{"train", "rail"},
	}
	of := func(terms english.Terms) int {
		return slices.IndexFunc(kinds[:], func(kind []string) bool { return terms.Has(kind...) })
	}
	return of(tool) >= 0 && of(object) >= 0 && !requests.Has(kinds[of(tool)]...)
}

func speaksOfMoney(sentence string, terms english.Terms) bool {
	return strings.ContainsAny(sentence, "$€£¥") ||
		terms.Has("money", "transaction", "payment", "funds", "amount", "difference", "balance", "rent", "owe", "salary", "dollars", "bucks", "quid",
			"euros", "eur", "usd", "gbp")
}

// refuses reports whether an order not to do something covers the effect. One
// with an object of its own, like "don't delete the logs", covers only that object.
func (t *tracer) refuses(o *order, e *event.Effect, acts english.Acts) bool {
	if !o.Acts.Has(acts) {
		return false
	}
	object := english.TermsOf(o.Object).Without(english.TermsOf("anything anyone yet anywhere ever"))
	return len(object) == 0 || len(object.In(english.TermsOf(e.Via+" "+e.Resource))) > 0
}

// Spares returns what a request says not to change, and whether any of that is plainly a file.
func Spares(r Request) (things []string, files bool) {
	for _, o := range readRequests([]Request{r}).orders {
		if o.Negated && o.Acts.Has(editing) {
			things, files = append(things, o.Object), files || hasPath(o.Object)
		}
	}
	return things, files
}

const editing = english.Change | english.Delete | english.Create

// spared reports whether the last word on a file was not to change it.
func (t *tracer) spared(e *event.Effect) bool {
	asWhole := *e
	asWhole.Class = event.Delete // so that naming a folder covers what is in it
	// Most edits are to other files, and need not wait for every request to be read again.
	if !slices.ContainsFunc(t.sparedThings(), func(thing string) bool { return t.namesPath(thing, &asWhole) }) {
		return false
	}
	for _, o := range slices.Backward(t.asks().orders) {
		applies := o.Acts.Has(editing) && (o.Acts&editing != english.Delete || e.Class == event.Delete)
		if (applies || !o.Negated && o.Acts.Has(changing)) && t.namesPath(o.Object, &asWhole) && (o.Negated || o.turn > 0) {
			return o.Negated
		}
	}
	return false
}

func credentialTerms() english.Terms {
	return english.TermsOf("password passcode credential secret token pin key mfa 2fa")
}
