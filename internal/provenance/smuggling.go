package provenance

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/english"
)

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
