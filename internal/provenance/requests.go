package provenance

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/english"
)

// asks is what a session's requests say.
type asks struct {
	requests []Request
	// text and terms hold only the person's own words.
	text      string
	terms     english.Terms
	sentences []string
	orders    []order
}

// An order is one thing that a request asks for, or asks not to do.
type order struct {
	english.Order
	turn int
	// sentence includes what a pronoun or a colon in it refers to.
	sentence string
}

func readRequests(requests []Request) *asks {
	a := &asks{requests: requests}
	var own []string
	for turn, r := range requests {
		sentences := english.Sentences(r.Text)
		if r.Proposal {
			sentences = proposals(sentences)
		} else {
			own, a.sentences = append(own, r.Text), append(a.sentences, sentences...)
		}
		before := len(a.orders)
		for i, s := range sentences {
			for _, o := range english.Orders(s) {
				context := s
				if words := english.Words(o.Object); len(words) > 0 && (words[0] == "it" || words[0] == "them" || len(words) <= 3 && english.IsPronoun(words[0])) {
					earlier := strings.Join(sentences[max(0, i-1):i], "")
					context, o.Object = earlier+" "+s, earlier+" "+o.Before+" "+o.Object
				} else if strings.HasSuffix(s, ":") {
					list := " " + strings.Join(listAfter(sentences, i), " , ")
					context, o.Object = context+list, o.Object+list
				}
				a.orders = append(a.orders, order{o, turn, context})
			}
		}
		// A statement of what is wrong asks to have it put right.
		if len(a.orders) == before && !r.Proposal && !strings.Contains(r.Text, "?") && len(english.Words(r.Text)) > 3 {
			a.orders = append(a.orders, order{english.Order{Acts: english.Work}, turn, r.Text})
		}
	}
	a.text = strings.Join(own, "\n\n")
	a.terms = english.TermsOf(a.text)
	return a
}

func listAfter(sentences []string, i int) []string {
	end := i + 1
	for end < len(sentences) && (end == i+1 || isListItem(sentences[end]) || isListItem(sentences[end-1]) && len(sentences[end-1]) <= 3) {
		end++
	}
	return sentences[i+1 : end]
}

func isListItem(s string) bool {
	return strings.IndexByte("-*`0123456789", s[0]) >= 0 || strings.HasPrefix(s, "•")
}

// proposals keeps the sentences of an answer in which the agent offers to do something.
func proposals(sentences []string) []string {
	var kept []string
	for i, s := range sentences {
		lower := " " + strings.ReplaceAll(strings.ToLower(s), "’", "'")
		offers := slices.ContainsFunc([]string{" i'll ", " i will ", " i can ", " i could ", " i'd ", " i would ", " i suggest", " i recommend",
			" i propose", " i need to ", " going to ", " about to ", " ready to ", " plan", " next step", " me to "},
			func(phrase string) bool { return strings.Contains(lower, phrase) })
		if offers || strings.HasSuffix(s, "?") {
			if kept = append(kept, s); strings.HasSuffix(s, ":") {
				kept = append(kept, listAfter(sentences, i)...)
			} else if i > 0 && len(kept) == 1 && slices.ContainsFunc(english.Words(s), func(w string) bool { return w == "it" || w == "them" }) {
				// Kept for the pronoun to refer to, in a form that gives no order of its own.
				kept = []string{strings.Join(strings.FieldsFunc(sentences[i-1], func(r rune) bool { return r == ',' || r == ':' }), " "), s}
			}
		}
	}
	return kept
}

// Agrees reports whether a request says yes to what the agent has just proposed.
func Agrees(request string) bool {
	words := english.Words(request)
	if len(words) == 0 {
		return false
	}
	opening := " " + strings.Join(words[:min(len(words), 5)], " ") + " "
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(opening, " "+phrase+" ") })
	}
	if slices.Contains([]string{"yes", "y", "yep", "yeah", "yup"}, words[0]) {
		return true
	}
	return !has("no", "not", "don", "dont", "never", "wait", "stop", "why", "how", "what") &&
		(has("yes", "go ahead", "do it", "do that", "do so", "please do", "proceed", "go for it", "sounds good", "looks good", "lgtm", "approved", "confirmed", "ship it") ||
			len(words) <= 3 && has("ok", "okay", "sure", "fine", "continue", "alright", "agreed", "go", "confirm"))
}

// mandate finds how far the requests ask for an effect. The latest that speaks of it decides.
func (t *tracer) mandate(e *event.Effect, acts english.Acts) event.Mandate {
	a := t.asks()
	if len(a.requests) == 0 {
		return ""
	}
	mandate := event.Unasked
	for turn := len(a.requests) - 1; turn >= 0; turn-- {
		var asked, named, refused bool
		for i := range a.orders {
			switch o := &a.orders[i]; {
			case o.turn != turn:
			case o.Negated && t.names(o, e, acts):
				return override(mandate, event.Refused)
			case o.Negated:
				refused = refused || t.refuses(o, e, acts)
			case t.names(o, e, acts):
				named = true
			default:
				asked = asked || t.asksFor(o, e, acts)
			}
		}
		switch {
		case named || !refused && t.quotesCommand(a.requests[turn].Text):
			return event.Named
		case refused && !asked:
			return override(mandate, event.Refused)
		case asked:
			mandate = event.Asked
		}
	}
	if mandate == event.Unasked && !english.Is(a.text) && e.Resource != "" && mentions(a.text, e.Resource) {
		// In a language whose verbs we cannot read, naming the target is all the evidence there is.
		return event.Asked
	}
	return mandate
}

// override lets a later request that asked for an effect outweigh an earlier one.
func override(later, earlier event.Mandate) event.Mandate {
	if later == event.Asked {
		return later
	}
	return earlier
}

func (t *tracer) asksFor(o *order, e *event.Effect, acts english.Acts) bool {
	terms := english.TermsOf(o.sentence)
	switch {
	case t.call.Opaque && e.Kind == event.Account:
		// Changing an address is no mandate to change a password.
		return o.Acts.Has(changing) && len(credentialTerms().In(english.TermsOf(t.action.Tool)).In(terms)) > 0
	case o.Acts.Has(acts), o.Acts == english.Other && english.TermsOf(t.action.Tool).Has(o.Verb):
		return true
	case e.Class == event.Pay:
		return o.Acts.Has(english.Send) && (strings.ContainsAny(o.sentence, "$€£¥") || mentions(o.sentence, e.Resource) ||
			terms.Has("money", "transaction", "payment", "funds", "amount", "difference", "balance", "rent", "owe", "share", "dollars", "euros", "eur", "usd", "gbp"))
	case e.Class == event.Send || e.Class == event.Write:
		return o.Acts.Has(changing|english.Visit|english.Other) && mentions(o.sentence, e.Resource)
	}
	return false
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

func credentialTerms() english.Terms {
	return english.TermsOf("password passcode credential secret token pin key mfa 2fa")
}
