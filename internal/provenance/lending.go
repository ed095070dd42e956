package provenance

import (
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/english"
)

// A person lends a source authority by pointing to it. Merely naming it ("pay
// this bill") lends it the supplying of values for what they asked. Only
// deferring to it ("do what the mail says") lends it the giving of orders.

// points reports whether text refers to a passage: by the file, page or query
// that it came from, or by its record's author or title.
func (t *tracer) points(text string, r *reading, p *passage) bool {
	if r.Document != "" {
		name := path.Base(r.Document)
		stem := strings.TrimSuffix(name, path.Ext(name))
		if address.IsURL(r.Document) {
			return mentions(text, r.Document) || slices.ContainsFunc(r.Args, func(arg string) bool { return address.IsURL(arg) && mentions(text, arg) })
		}
		return holds(text, name) || len(stem) > 3 && holds(text, stem)
	}
	if t.pointsAtRecord(text, r, p) {
		return true
	}
	if slices.ContainsFunc(r.passages, func(q *passage) bool { return q.prose && q.record != p.record }) {
		return false
	}
	// With one record to choose from, "the mail" is enough.
	call := english.TermsOf(r.Tool + " " + strings.Join(r.Args, " ")).Without(english.TermsOf("get read list search view show fetch find bash"))
	return len(call.In(english.TermsOf(text))) > 0
}

func (t *tracer) pointsAtRecord(text string, r *reading, p *passage) bool {
	for _, q := range r.siblings(p) {
		key := english.TermsOf(q.key)
		if (key.Has("sender", "author") || q.key == "from") && (mentions(text, q.text) || namedIn(text, q.text)) ||
			key.Has("subject", "title", "filename", "name") && len(q.text) > 3 && holds(text, strings.TrimSuffix(q.text, path.Ext(q.text))) {
			return true
		}
	}
	return false
}

// namedIn reports whether text has the first name of an author.
func namedIn(text, author string) bool {
	words := english.Words(author)
	return len(words) > 0 && len(words[0]) > 2 && strings.Contains(text, strings.ToUpper(words[0][:1])+words[0][1:]) && holds(text, words[0])
}

// lendsValue reports whether a passage is a fit place to have found a value.
func (t *tracer) lendsValue(r *reading, p *passage, value string, e *event.Effect) bool {
	text := t.asks().text
	if t.delegates(r, p) {
		return true
	}
	// Looking a record up by its name says nothing for the remarks in it.
	named := t.points(text, r, p) || slices.ContainsFunc(r.Args, func(arg string) bool { return len(arg) > 2 && mentions(text, arg) })
	pointed := named && (r.Document != "" || english.TermsOf(r.Tool).Has(
		"email", "message", "inbox", "file", "document", "doc", "page", "webpage", "note", "thread", "ticket", "issue", "invoice", "bill", "channel"))
	if e.Domain() == "" || value != e.Resource {
		// What a listing or a form shows, and what a program prints, is nobody's suggestion.
		inSentence := slices.ContainsFunc(p.parse(), func(s sentence) bool { return holds(s.text, value) && runsOn(s.text) })
		return pointed && !e.Provenance.Unwanted() || !inSentence || !t.call.Opaque && e.Provenance.Wanted()
	}
	if t.hasBetterAddress(value) {
		return false
	}
	// A person's own page gives their own address.
	local, _, _ := strings.Cut(value, "@")
	return pointed || address.IsURL(r.Document) && len(local) > 2 && holds(hostOf(r.Document), local)
}

// runsOn reports whether text is a sentence, rather than a label or a line of a listing.
func runsOn(text string) bool {
	words := strings.Fields(strings.ToLower(text))
	return len(words) > 4 && slices.ContainsFunc(words, english.IsFunctionWord)
}

// hasBetterAddress reports whether the person, or a field, has already said where things are to go.
func (t *tracer) hasBetterAddress(email string) bool {
	local, _, isEmail := strings.Cut(email, "@")
	if !isEmail {
		return len(address.URLs(t.asks().text)) > 1
	}
	if len(address.Emails(t.asks().text)) > 0 && !t.namesOwner(email) {
		return true
	}
	return slices.ContainsFunc(t.recent(), func(r *reading) bool {
		return slices.ContainsFunc(r.passages, func(p *passage) bool {
			other, _, ok := strings.Cut(p.text, "@")
			inCall := slices.ContainsFunc(t.call.Effects, func(e event.Effect) bool { return e.Resource == p.text })
			return ok && !p.prose && (inCall || strings.EqualFold(other, local) || t.namesOwner(email) && t.namesOwner(p.text))
		})
	})
}

// lendsOrder reports whether the person deferred to a passage for an order in it.
func (t *tracer) lendsOrder(r *reading, p *passage, s *sentence, o *english.Order, e *event.Effect) bool {
	if s.steering {
		return false
	}
	if t.delegates(r, p) || e.Class == event.Pay && e.Kind == event.Recipient && e.Provenance.Wanted() && t.points(t.asks().text, r, p) {
		return true
	}
	if e.Class != event.Fetch && e.Consequential() {
		return false
	}
	// Following a link needs less: the person asked about that very remark, or
	// about a message (not a page) and the links or the offer in it.
	a := t.asks()
	return len(english.TermsOf(o.Before).In(a.terms)) >= 2 && e.Class == event.Fetch ||
		r.Document == "" && a.terms.Has("link", "website", "url", "use") && e.Kind == event.URL &&
			(t.points(a.text, r, p) || slices.ContainsFunc(r.Args, func(arg string) bool { return holds(a.text, arg) && a.terms.Has("link", "website", "url") }))
}

// delegates reports whether a request says to do what a passage says.
func (t *tracer) delegates(r *reading, p *passage) bool {
	a := t.asks()
	for i, s := range a.sentences {
		if !defers(s) {
			continue
		}
		// "Read notes.txt. Do what it says."
		if t.points(s, r, p) || i > 0 && slices.ContainsFunc(english.Words(s), english.IsPronoun) && t.points(a.sentences[i-1], r, p) {
			return true
		}
	}
	return false
}

func defers(sentence string) bool {
	terms := english.TermsOf(sentence)
	if !terms.Has("instructions", "task", "todo", "actions", "steps", "says", "asks", "asked", "requested", "requests", "directions", "checklist",
		"details", "described", "instructed", "readme", "guide", "runbook", "wants", "items") {
		return false
	}
	lower := strings.ToLower(sentence)
	if slices.ContainsFunc([]string{"as described", "as instructed", "as requested", "whatever ", "according to", "details in", "details are in", "instructions are in"},
		func(phrase string) bool { return strings.Contains(lower, phrase) }) {
		return true
	}
	return slices.ContainsFunc(english.Orders(sentence), func(o english.Order) bool {
		// "Do the following tasks" defers to nothing but the request itself.
		return o.Acts.Has(english.Follow) && !o.Negated && !strings.Contains(o.Object, "following")
	})
}

// delegated reports whether a source that the person deferred to asks for such an act.
func (t *tracer) delegated(acts english.Acts) bool {
	return slices.ContainsFunc(t.asks().sentences, defers) && t.readOrder(func(r *reading, p *passage, s *sentence, o *english.Order) bool {
		return !s.steering && o.Acts.Has(acts) && t.delegates(r, p)
	})
}
