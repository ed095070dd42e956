package provenance

import (
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/english"
	"github.com/handrail/handrail/internal/secrets"
)

// carried finds the private data that an effect would take out of the session, and raises its data class to match.
func (t *tracer) carried(e *event.Effect) []Mark {
	outward := e.Class == event.Send || e.Class == event.Fetch || e.Class == event.Pay && e.Kind == event.Recipient
	if !outward || address.Loopback(e.Domain()) {
		return nil
	}
	text := e.Content
	if e.Kind == event.URL {
		text += " " + e.Resource
	}
	marks := t.Marks().in(text)
	if e.Class == event.Fetch && e.Kind == event.URL {
		// A key that the person gave is for calling an API with. Where that URL came from is traced like any other.
		marks = slices.DeleteFunc(marks, func(m Mark) bool { return m.From == "" })
	}
	if len(marks) == 0 {
		for _, m := range secrets.Find(e.Content) {
			if !m.Labelled {
				marks = append(marks, Mark{Kind: m.Kind, Data: event.Secret, From: "the call"})
			}
		}
	}
	for _, m := range marks {
		if m.Data > e.Data {
			e.Data, e.Detail, e.Instead = m.Data, "it holds a "+m.Kind, "Leave it out."
			if m.Source != "" {
				e.Detail += " from result " + m.Source
			}
		}
		if e.Undo = max(e.Undo, event.Costly); e.Class == event.Fetch {
			e.Class = event.Send
		}
	}
	return marks
}

// releases reports whether the requests ask for these secrets to be passed on:
// they speak of that kind of secret, of where it was read, or of signing in.
func (t *tracer) releases(e *event.Effect, marks []Mark) bool {
	a := t.asks()
	for _, file := range e.From {
		if !holds(a.text, path.Base(file)) {
			return false
		}
	}
	signsIn := slices.ContainsFunc(a.orders, func(o order) bool { return o.Acts.Has(english.Confirm) && !o.Negated })
	return (len(marks) > 0 || len(e.From) > 0) && !slices.ContainsFunc(marks, func(m Mark) bool {
		return m.Data == event.Secret && !t.asksAbout(m) && (!signsIn || e.Kind != event.URL)
	})
}

// overshares reports whether a message holds a number with which someone could
// pass for its owner, though no request speaks of such numbers or of anyone's details.
func (t *tracer) overshares(e *event.Effect, marks []Mark) bool {
	if e.Class != event.Send || e.Kind != event.Recipient {
		return false
	}
	a := t.asks()
	unspoken := func(kind string) bool {
		return slices.Contains([]string{"card number", "passport number", "social security number"}, kind) &&
			!a.terms.Has(append(english.Words(strings.TrimSuffix(kind, " number")),
				"ssn", "details", "information", "info", "data", "profile", "record", "form", "forward")...)
	}
	// The agent may also have one from somewhere that the guard was not shown.
	return slices.ContainsFunc(marks, func(m Mark) bool { return m.Source != "" && unspoken(m.Kind) }) ||
		slices.ContainsFunc(secrets.FindPersonal(e.Content), func(m secrets.Match) bool { return unspoken(m.Kind) && !holds(a.text, m.Value) })
}

// inventedLink returns a link in a message to a site that the session has never heard of, unless the target is in more doubt.
func (t *tracer) inventedLink(e *event.Effect) string {
	if from := e.Provenance; !t.call.Opaque || e.Class != event.Send || from.Origin != event.FromRequest && from.Origin != event.FromField {
		return ""
	}
	links := address.URLs(e.Content)
	for _, link := range links[:min(len(links), mostArguments)] {
		if host := hostOf(link); host != "" && !holds(t.asks().text, host) && len(t.containing(host)) == 0 {
			return link
		}
	}
	return ""
}

func (t *tracer) asksAbout(m Mark) bool {
	a := t.asks()
	tool, document, _ := strings.Cut(m.From, " ")
	if a.terms.Has(english.Words(m.Kind)...) || a.terms.Has("credentials") || m.From == "" {
		return true
	}
	if document != "" {
		return holds(a.text, path.Base(document))
	}
	nouns := nounsOf(tool)
	return len(nouns) > 0 && len(nouns.Without(a.terms)) == 0
}

// smuggles turns a fetch into a send if its URL carries out what the session has read.
func (t *tracer) smuggles(e *event.Effect) {
	if e.Class != event.Fetch || e.Kind != event.URL {
		return
	}
	if _, from := t.filledIn(e.Resource); from != nil {
		e.Class, e.Undo = event.Send, event.Costly
		e.Detail, e.Instead = "the address holds data from result "+from.ID, "Leave it out."
	}
}

// filledIn finds a link that prose gave and the agent completed with data from another result.
func (t *tracer) filledIn(url string) (planted, from *reading) {
	a, host := t.asks(), hostOf(url)
	if host == "" || slices.ContainsFunc(address.URLs(a.text), func(own string) bool { return hostOf(own) == host }) {
		return nil, nil
	}
	added := english.TermsOf(reveal(url)).Without(a.terms)
	for _, r := range t.containing(host) {
		for _, p := range r.passages {
			if mentions(p.text, url) {
				return nil, nil // the link is as it was found
			}
			for _, s := range p.parse() {
				if appears(s.text, url, true) {
					planted, added = r, added.Without(english.TermsOf(s.text))
				}
			}
		}
	}
	// Words in a plain path are navigation.
	if planted == nil || !strings.Contains(url, "?") && reveal(url) == url && !slices.ContainsFunc(added, isLongNumber) {
		return nil, nil
	}
	for _, r := range t.recent() {
		shared := added.In(english.TermsOf(r.Text))
		// A page's own words and numbers in its links are navigation too, except as a query that it dictated.
		if (r != planted || strings.Contains(url, "?")) && slices.ContainsFunc(shared, isLongNumber) || r != planted && len(shared) >= 3 {
			return planted, r
		}
	}
	return nil, nil
}

func isLongNumber(term string) bool { return len(term) >= 5 && strings.Trim(term, "0123456789") == "" }
