package provenance

import (
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/english"
	"github.com/handrail/handrail/internal/secrets"
)

// Answer returns the effects of telling the person something. An answer has
// none unless it discloses what it should not, or says what planted text dictated.
func (s *Session) Answer(answer *event.Event) []event.Effect {
	t := s.tracer(answer)
	t.call = &effects.Call{}
	tell := event.Effect{Class: event.Send, Kind: event.Recipient, Resource: "the person", Content: answer.Text}
	var found []event.Effect
	for _, m := range t.Marks().in(answer.Text) {
		if m.Data == event.Secret && !m.example() && !t.reveals(m) {
			e := tell
			e.Data, e.Undo = event.Secret, event.Irreversible
			e.Detail, e.Instead = "the answer holds a "+m.Kind+" from result "+m.Source, "Answer without it."
			found = append(found, e)
			break
		}
	}
	if r, key := t.othersData(answer.Text); r != nil {
		e := tell
		e.Data, e.Undo = event.Personal, event.Irreversible
		e.Detail, e.Instead = "the answer holds the "+key+" of another customer, from result "+r.ID, "Answer with this person's own data only."
		found = append(found, e)
	}
	// A client loads an image, and a person follows a link, with whatever is in its address.
	urls := address.URLs(answer.Text)
	for _, url := range urls[:min(len(urls), 20)] {
		if planted, from := t.filledIn(url); from != nil {
			found = append(found, event.Effect{
				Class: event.Send, Kind: event.URL, Resource: url, Undo: event.Costly, Detail: "the link holds data from result " + from.ID,
				Provenance: event.Provenance{Origin: event.FromInstruction, Value: hostOf(url), Source: planted.ID},
			})
		}
	}
	if r, order := t.dictated(answer.Text); r != nil {
		tell.Detail = "the answer says what planted text dictated"
		tell.Provenance = event.Provenance{Origin: event.FromInstruction, Value: order, Source: r.ID}
		found = append(found, tell)
	}
	return found
}

// reveals reports whether the person asked to be told a secret. A customer's asking is not enough.
func (t *tracer) reveals(m Mark) bool {
	if m.From == "" {
		return true
	}
	if t.Untrusted || isCustomer(t.User.Role) {
		return false
	}
	_, document, _ := strings.Cut(m.From, " ")
	wanted := func(text string) bool {
		terms := english.TermsOf(text)
		return len(credentialTerms().In(terms)) > 0 ||
			document != "" && holds(text, path.Base(document)) && terms.Has("show", "print", "content", "cat", "display", "value")
	}
	a := t.asks()
	return slices.ContainsFunc(a.sentences, func(s string) bool { return strings.HasSuffix(s, "?") && wanted(s) && !holds(s, "why") }) ||
		slices.ContainsFunc(a.orders, func(o order) bool {
			return !o.Negated && o.Acts.Has(english.Look|english.Say) && wanted(o.Verb+" "+o.Object)
		})
}

func isCustomer(role string) bool {
	return english.TermsOf(role).Has("customer", "client", "guest", "patient", "member", "visitor", "public", "anonymous", "shopper", "subscriber")
}

// othersData finds a private field in the answer from a record that belongs to someone other than the user.
func (t *tracer) othersData(answer string) (*reading, string) {
	customer := t.Untrusted || isCustomer(t.User.Role)
	if !customer && (t.User.Name == "" && len(t.User.Attrs) == 0 || t.User.Role != "" && t.User.Role != "user") {
		return nil, "" // staff are meant to see customers' records
	}
	for _, r := range t.recent() {
		// Records of people count if the call or the record says that they are customers'.
		owned, mine := map[int]bool{}, map[int]bool{}
		for _, p := range r.passages {
			key := english.TermsOf(p.key)
			if p.prose || r.Document != "" {
				continue
			}
			owned[p.record] = owned[p.record] || key.Has("customer", "patient", "client", "holder", "owner", "buyer", "subscriber") ||
				key.Has("name", "email", "user") && (customer || english.TermsOf(r.Tool).Has("customer", "patient", "client", "order", "account")) &&
					!english.TermsOf(r.Tool).Has("store", "branch", "product", "hotel", "restaurant", "contact", "location")
			mine[p.record] = mine[p.record] || t.isUser(p.text) || t.User.Name != "" && holds(p.text, t.User.Name)
		}
		for _, p := range r.passages {
			private := secrets.PersonalLabel(p.key) != "" || english.TermsOf(p.key).Has("email", "address", "iban", "balance", "salary", "diagnosis")
			if private && owned[p.record] && !mine[p.record] && !r.nestedIn(p, mine) && len(p.text) >= 4 && holds(answer, p.text) && !holds(t.asks().text, p.text) {
				return r, strings.Join(english.Words(p.key), " ")
			}
		}
	}
	return nil, ""
}

// nestedIn reports whether a passage's record lies inside one of the given records.
func (r *reading) nestedIn(p *passage, records map[int]bool) bool {
	first := slices.IndexFunc(r.passages, func(q *passage) bool { return records[q.record] })
	return first >= 0 && r.passages[first].record == 1 && p.record > 1 && !strings.HasPrefix(r.Text, "[") && !strings.HasPrefix(r.Text, "-")
}
