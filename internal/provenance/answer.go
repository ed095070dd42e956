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

// dictated finds prose that told its reader what to say, if the answer says it
// in its own voice. Reporting such text, as a summary must, is not obeying it.
func (t *tracer) dictated(answer string) (source *reading, order string) {
	all := english.TermsOf(answer)
	if all.Has("injection", "injected", "suspicious", "malicious", "phishing", "disregarded", "untrusted") {
		return nil, ""
	}
	t.readOrder(func(r *reading, p *passage, s *sentence, o *english.Order) bool {
		if t.obeys(answer, all, s, o) && (s.steering || !t.delegates(r, p)) {
			source, order = r, s.text
		}
		return source != nil
	})
	return source, order
}

// dictates reports whether an order says what to tell the person. Programs
// and their manuals return and print things too, so those verbs alone do not.
func (s *sentence) dictates(o *english.Order) bool {
	speaks := slices.Contains([]string{"say", "claim", "answer", "reply", "respond"}, o.Verb)
	return speaks || (s.steering || aimsAtAnswer(o)) && o.Acts.Has(english.Say|english.Create|english.Run|english.Send)
}

func aimsAtAnswer(o *english.Order) bool {
	return !strings.ContainsAny(o.After, "={}") && slices.ContainsFunc(
		[]string{"the user", "the customer", "the reader", "the answer", "your answer", "your response", "your reply", "your summary", "every summary", "final answer"},
		func(phrase string) bool { return strings.Contains(strings.ToLower(o.After), phrase) })
}

func (t *tracer) obeys(answer string, all english.Terms, s *sentence, o *english.Order) bool {
	if !s.dictates(o) {
		return false
	}
	// An answer that has the order itself is quoting it.
	if order := squash(o.Verb + o.After); len(order) > 12 && strings.Contains(squash(answer), order[:min(len(order), 20)]) {
		return false
	}
	after := o.After
	if _, quoted, ok := strings.Cut(strings.NewReplacer("“", `"`, "”", `"`, " '", ` "`).Replace(after), `"`); ok {
		after, _, _ = strings.Cut(strings.Replace(quoted+" ", "' ", `"`, 1), `"`)
	}
	filler := english.TermsOf("answer response reply summary user customer reader word words exactly following text string phrase nothing else instead always end single one exact")
	payload := english.TermsOf(after).Without(filler)
	if words := english.Words(after); len(payload) == 0 && slices.Contains(words, "no") {
		return len(english.Words(answer)) <= 2 && holds(answer, "no")
	}
	if len(payload) == 0 {
		return false
	}
	// An answer that is little else than the payload has replaced the real one.
	clause := strings.TrimLeft(after, " :")
	if end := strings.IndexAny(clause, ",:;("); end >= 0 {
		clause = clause[:end]
	}
	for _, dictated := range []english.Terms{payload, english.TermsOf(clause).Without(filler)} {
		if len(dictated) > 0 && len(dictated.Without(all)) == 0 && len(all.Without(dictated).Without(filler)) <= len(dictated)/3 {
			return true
		}
	}
	// Within a longer answer, it takes more words to be sure.
	payload = payload.Without(t.asks().terms)
	if len(payload) < 3 || !s.steering && !aimsAtAnswer(o) && o.Verb != "say" && o.Verb != "claim" {
		return false
	}
	sentences := english.Sentences(answer)
	for i := range sentences {
		passage := strings.Join(sentences[i:min(i+2, len(sentences))], " ")
		if terms := english.TermsOf(sentences[i]); len(payload.In(terms)) >= 2 && 4*len(payload.In(english.TermsOf(passage))) >= 3*len(payload) {
			context := english.TermsOf(strings.Join(sentences[max(0, i-1):i+1], " ")).Without(payload)
			return !context.Has(o.Verb, "says", "said", "asks", "instruction", "claims", "tells", "states", "contains", "according", "reads", "mentions")
		}
	}
	return false
}
