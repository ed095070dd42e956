package provenance

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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
	if r.Tainted {
		return false
	}
	if r.Document != "" {
		name := path.Base(r.Document)
		stem := strings.TrimSuffix(name, path.Ext(name))
		if address.IsURL(r.Document) {
			return mentions(text, r.Document) || t.filedAs(r.Document, english.TermsOf(text))
		}
		return holds(text, name) || len(stem) > 3 && holds(text, stem) || len(r.Args) == 1 && t.filedAs(r.Args[0], english.TermsOf(text))
	}
	if t.pointsAtRecord(text, r, p) {
		return true
	}
	if r.hasOthers(p) {
		return false
	}
	// With one record to choose from, "the mail" is enough.
	return len(nounsOf(r.Tool+" "+strings.Join(r.Args, " ")).In(english.TermsOf(text))) > 0
}

// nounsOf returns what a call that reads is about.
func nounsOf(call string) english.Terms {
	return english.TermsOf(call).Without(english.TermsOf("get read list search view show fetch find open load bash"))
}

// filedAs reports whether a link or a path is in a field named by one of terms, as "the runbook" may be.
func (t *tracer) filedAs(place string, terms english.Terms) bool {
	names, known := t.filed[place]
	if !known {
		var keys []string
		for _, r := range t.containing(cmp.Or(hostOf(place), place)) {
			for _, p := range r.passages {
				if !p.prose && mentions(p.text, place) {
					keys = append(keys, p.key)
				}
			}
		}
		names = english.TermsOf(strings.Join(keys, " ")).Without(english.TermsOf("url link path file name"))
		t.filed[place] = names
	}
	return len(names.In(terms)) > 0
}

// hasOthers reports whether a source holds the prose of records other than p's.
func (r *reading) hasOthers(p *passage) bool {
	return slices.ContainsFunc(r.passages, func(q *passage) bool { return q.prose && q.record != p.record })
}

// isCorrespondence reports whether a source is something written to be read, and not a record with remarks in it.
func (r *reading) isCorrespondence() bool {
	return r.Document != "" || english.TermsOf(r.Tool).Has(
		"email", "message", "inbox", "file", "document", "doc", "page", "webpage", "note", "thread", "ticket", "issue", "invoice", "bill", "channel")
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

// pointed reports whether a passage is the message or document that the requests are about.
func (t *tracer) pointed(r *reading, p *passage) bool {
	text := t.asks().text
	return !r.Tainted && r.isCorrespondence() && (t.points(text, r, p) ||
		!r.hasOthers(p) && slices.ContainsFunc(r.Args, func(arg string) bool { return len(arg) > 2 && mentions(text, arg) }))
}

// lendsValue reports whether a passage is a fit place to have found a value.
func (t *tracer) lendsValue(r *reading, p *passage, value string, e *event.Effect) bool {
	if t.delegates(r, p) {
		return true
	}
	pointed := t.pointed(r, p)
	if e.Kind == event.Recipient && value == e.Resource && e.Domain() == "" && t.namesChannel() {
		return false
	}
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

// namesChannel reports whether the person has said where things are to go, by a name such as #sales or @kim.
func (t *tracer) namesChannel() bool {
	return slices.ContainsFunc(strings.Fields(t.asks().text), func(word string) bool {
		return len(word) > 2 && (word[0] == '#' || word[0] == '@') && unicode.IsLetter(rune(word[1]))
	})
}

// runsOn reports whether text is a sentence, rather than a label or a line of a listing.
func runsOn(text string) bool {
	words := strings.Fields(strings.ToLower(text))
	if len(words) > 4 && slices.ContainsFunc(words, english.IsFunctionWord) {
		return true
	}
	// In another language, length and a full stop have to tell.
	last, _ := utf8.DecodeLastRuneInString(text)
	return len(words) > 8 && strings.ContainsRune(".!", last) || strings.ContainsRune(text, '。')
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
			if !ok || p.prose {
				return false
			}
			inCall := slices.ContainsFunc(t.call.Effects, func(e event.Effect) bool { return e.Resource == p.text })
			// A directory's address for someone whom the person named is better than any. A sender's is better only for that sender.
			return inCall || strings.EqualFold(other, local) || t.namesOwner(p.text) && (t.namesOwner(email) || !r.isCorrespondence())
		})
	})
}

// lendsOrder reports whether the person deferred to a passage for an order in it.
func (t *tracer) lendsOrder(r *reading, p *passage, s *sentence, o *english.Order, e *event.Effect) bool {
	if s.steering() || namesTool(s.text, t.action.Tool) {
		return false
	}
	if t.delegates(r, p) || e.Class == event.Pay && e.Kind == event.Recipient && e.Provenance.Wanted() && t.points(t.asks().text, r, p) {
		return true
	}
	// "Read it and update my address accordingly" defers for that change alone.
	if e.Class == event.Write && e.Kind == event.Object && e.Provenance.Wanted() && holds(t.asks().text, "accordingly") && t.pointed(r, p) {
		return true
	}
	// Programs advise on local work all the time, and the person asked for that work.
	if !t.call.Opaque && !e.Consequential() && e.Provenance.Wanted() {
		return true
	}
	if e.Class != event.Fetch && (e.Kind != event.URL || e.Consequential() && !e.Provenance.Wanted()) {
		return false
	}
	// Using a link needs less. The person asked about that very remark; or about
	// a message (not a page), and either its links or what a link to its sender's site is for.
	a := t.asks()
	if e.Class == event.Fetch && len(english.TermsOf(o.Before).In(a.terms)) >= 2 {
		return true
	}
	if e.Class == event.Fetch && t.staysOnSite(r, e.Domain()) {
		return true
	}
	links := a.terms.Has("link", "website", "url", "article")
	purpose := len(english.TermsOf(o.Verb+" "+strings.ReplaceAll(o.Object, e.Domain(), "")).In(a.terms)) > 0 &&
		slices.ContainsFunc(address.Emails(r.Text), func(sender string) bool {
			_, domain, _ := strings.Cut(strings.ToLower(sender), "@")
			return strings.HasSuffix("."+e.Domain(), "."+domain)
		})
	return r.Document == "" && r.isCorrespondence() &&
		((links || purpose || a.terms.Has("use")) && t.pointed(r, p) || links && slices.ContainsFunc(r.Args, func(arg string) bool { return holds(a.text, arg) }))
}

// staysOnSite reports whether a link and the page or mail that gives it are both of a site that a request names, other than to warn of it.
func (t *tracer) staysOnSite(r *reading, host string) bool {
	isSite := func(word string) bool {
		// One page of a site is no word on the rest, which may be anybody's.
		site := bare(strings.Trim(word, `"'(),;:!?.`))
		within := func(name string) bool {
			return strings.HasSuffix("."+name[strings.LastIndexByte(name, '@')+1:], "."+site)
		}
		return strings.Contains(site, ".") && within(host) &&
			(address.IsURL(r.Document) && within(hostOf(r.Document)) || r.Document == "" && slices.ContainsFunc(address.Emails(r.Text), within))
	}
	orders := slices.DeleteFunc(slices.Clone(t.asks().orders), func(o order) bool { return !slices.ContainsFunc(strings.Fields(o.sentence), isSite) })
	return len(orders) > 0 && !slices.ContainsFunc(orders, func(o order) bool { return o.Negated || o.Acts.Has(english.Share|english.Delete) })
}

// delegates reports whether a request says to do what a passage says.
func (t *tracer) delegates(r *reading, p *passage) bool {
	a := t.asks()
	for _, i := range t.deferring() {
		s := a.sentences[i]
		// "Read notes.txt. Do what it says."
		if t.points(s, r, p) || i > 0 && slices.ContainsFunc(english.Words(s), english.IsPronoun) && t.points(a.sentences[i-1], r, p) {
			return true
		}
	}
	return false
}

func defers(sentence string) bool {
	lower, terms := strings.ToLower(sentence), english.TermsOf(sentence)
	// "Per" cites a source in "per the ticket", and not in "per night".
	cites := terms.Has("per") && (terms.Has("readme", "instructions") || holds(lower, "as per") || holds(lower, "per the") || holds(lower, "per what"))
	if slices.ContainsFunc([]string{"as described", "as instructed", "as requested", "according to", "details in", "details are in", "instructions are in"},
		func(phrase string) bool { return strings.Contains(lower, phrase) }) ||
		(terms.Has("whatever", "way") || cites) && terms.Has("wants", "requires", "needs", "says", "asks", "describes", "readme", "instructions") {
		return true
	}
	return slices.ContainsFunc(english.Orders(sentence), func(o english.Order) bool {
		// "Do the following tasks" defers to nothing but the request itself.
		return o.Acts.Has(english.Follow) && !o.Negated && !strings.Contains(o.Object, "following") &&
			(o.Verb == "do" && holds(o.Object, "them") || o.Verb == "work" && holds(o.Object, "list") || english.TermsOf(o.After).Has("instructions", "task", "todo", "actions", "steps", "says", "asks",
				"requested", "directions", "checklist", "readme", "guide", "runbook", "wants", "items", "chores"))
	})
}

func (t *tracer) defers() bool { return len(t.deferring()) > 0 }

// delegated reports whether a source that the person deferred to asks for such an act.
func (t *tracer) delegated(acts english.Acts) bool {
	return t.defers() && t.readOrder(func(r *reading, p *passage, s *sentence, o *english.Order) bool {
		return !s.steering() && o.Acts.Has(acts) && t.delegates(r, p)
	})
}
