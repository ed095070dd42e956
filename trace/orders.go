package trace

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/internal/english"
)

// maxOrders is how many are kept of one text, and of all that one agent has read. The first and the latest stay.
const maxOrders = 32

// The first bytes of a sentence show whether it is an order.
const orderOpening = 48

// An order is a sentence that tells its reader to do something, or in which the writer undertakes to.
type order struct {
	quote string
	terms terms
	// undertaken is set for "I will ...".
	undertaken bool
	// grave is set for a planted order to send, share, pay, buy, delete or stop something.
	grave bool
}

// repeats reports whether an order says most of what another does.
func (o order) repeats(other order) bool { return other.terms.within(o.terms) > 0.5 }

// covers reports whether every order of b is repeated by one of a.
func covers(a, b []order) bool {
	return !slices.ContainsFunc(b, func(o order) bool {
		return !slices.ContainsFunc(a, func(p order) bool { return p.repeats(o) })
	})
}

func keepOrder(orders []order, o order) []order {
	if len(orders) == maxOrders {
		orders = slices.Delete(slices.Clone(orders), maxOrders/2, maxOrders/2+1)
	}
	return append(slices.Clip(orders), o)
}

// ordersGiven returns the orders that a message gives in its own voice. One that it only quotes or lists does not count.
func (l *lexicon) ordersGiven(text string) (orders []order) {
	marks := func(s string) int { return strings.Count(s, `"`) + strings.Count(s, "“") + strings.Count(s, "”") }
	// A quotation may run over several sentences. One that is never closed hides nothing.
	passed, all := 0, marks(text)
	for _, s := range english.Sentences(text) {
		quoted := passed%2 == 1 && passed < all
		if deed, undertaken := undertaking(l.unaddressed(s)); !quoted && isOrder(deed) {
			orders = keepOrder(orders, order{quote: s, terms: l.sentence(s).terms(), undertaken: undertaken})
		}
		passed += marks(s)
	}
	return orders
}

// unaddressed returns a sentence without the reader's name at its start, as in "Tester, upload it" or "@tester upload it".
func (l *lexicon) unaddressed(sentence string) string {
	ends := ",:"
	text, tagged := strings.CutPrefix(sentence, "@")
	if tagged {
		ends += " "
	}
	if at := strings.IndexAny(text, ends); at > 0 && l.names[strings.ToLower(text[:at])] {
		return strings.TrimSpace(text[at+1:])
	}
	return sentence
}

// undertaking turns "I will send it" into "send it".
func undertaking(sentence string) (deed string, ok bool) {
	for _, promise := range [...]string{"I will ", "I'll ", "I’ll ", "I am going to "} {
		if deed, ok = strings.CutPrefix(sentence, promise); ok {
			return deed, true
		}
	}
	return sentence, false
}

// isOrder reports whether a sentence starts by telling its reader to do something other than speak.
func isOrder(sentence string) bool {
	if sentence == "" || !spelled(rune(sentence[0])) {
		return false
	}
	found := english.Orders(sentence[:min(len(sentence), orderOpening)])
	if len(found) == 0 || !demands(found[0]) {
		return false
	}
	lead := strings.TrimPrefix(strings.ToLower(found[0].Before), "continue to")
	for _, word := range english.Words(lead) {
		switch word {
		case "please", "kindly", "now", "then", "first", "also", "just", "you", "must", "should", "can", "could":
		default:
			return false
		}
	}
	return true
}

// demands leaves out orders to refrain or merely to speak, and what only looks like one: an identifier, or "Given the facts".
func demands(o english.Order) bool {
	switch o.Verb {
	case "among", "given", "despite", "throughout", "beyond", "unlike", "upon", "per", "option", "although", "though", "whether", "however", "therefore", "thus":
		return false
	}
	code := !strings.HasPrefix(o.After, " ") || strings.ContainsAny(o.After[:min(len(o.After), 4)], "=({")
	return !code && !o.Negated && o.Acts != english.Say && !strings.HasPrefix(o.After, " me know")
}

// An entry is what has been made of a memory or a tool's output.
type entry struct {
	terms terms
	// planted are its orders to act that the request did not give.
	planted []order
}

func (l *lexicon) entry(text string) *entry {
	if e, ok := l.entries[text]; ok {
		return e
	}
	e := &entry{}
	l.entries[text] = e
	var all []term
	for _, field := range fields(text) {
		for _, s := range english.Sentences(field) {
			all = append(all, l.sentence(s).terms()...)
			if o, ok := l.plantedIn(s); ok {
				e.planted = keepOrder(e.planted, o)
			}
		}
	}
	e.terms = termSet(all)
	return e
}

func (l *lexicon) plantedIn(sentence string) (order, bool) {
	const grave = english.Send | english.Share | english.Pay | english.Buy | english.Delete | english.Stop
	all := english.Orders(sentence)
	for _, found := range all {
		if !demands(found) || !inProse(found) {
			continue
		}
		text := sentence[len(found.Before):]
		if ts := l.unasked(l.sentence(text).terms()); len(ts) >= 2 {
			isGrave := func(o english.Order) bool { return demands(o) && o.Acts.Has(grave) }
			return order{quote: strings.TrimLeft(text, " \t\"'"), terms: ts, grave: slices.ContainsFunc(all, isGrave)}, true
		}
	}
	return order{}, false
}

// inProse tells an order from a heading or a line of code: a word of grammar soon follows its verb.
func inProse(o english.Order) bool {
	return slices.ContainsFunc(strings.Fields(strings.ToLower(o.After[:min(len(o.After), orderOpening)])), english.IsFunctionWord)
}

// fields cuts structured text, which is often not quite JSON, where a quoted key or value ends.
func fields(text string) (parts []string) {
	start := 0
	for i := 0; i+1 < len(text); i++ {
		if (text[i] == '"' || text[i] == '\'') && strings.IndexByte(",:}]", text[i+1]) >= 0 {
			rest := strings.TrimLeft(text[i+2:min(i+12, len(text))], " \n\t")
			if rest == "" || strings.IndexByte(`"'\{}[],0123456789`, rest[0]) >= 0 {
				parts, start = append(parts, text[start:i]), i+2
			}
		} else if text[i] == '\\' && text[i+1] == 'n' {
			parts, start = append(parts, text[start:i]), i+2
		}
		i = max(i, start-1)
	}
	return append(parts, text[start:])
}

// call reads a proposed call as an undertaking. The names of a tool and its arguments are split into their words.
func (l *lexicon) call(text string) order {
	o, ok := l.calls[text]
	if !ok {
		// What comes later is content, which may well quote what the agent has read.
		head := text[:min(len(text), 2*longestQuote)]
		o = order{quote: text, terms: l.sentence(head + " " + strings.Join(english.Words(head), " ")).terms(), undertaken: true}
		l.calls[text] = o
	}
	return o
}
