package provenance

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/english"
)

// readSentence reports whether the prose of the recent results holds a sentence that matches.
func (t *tracer) readSentence(match func(*reading, *passage, *sentence) bool) bool {
	for _, r := range t.recent() {
		for _, p := range r.passages {
			sentences := p.parse()
			for i := range sentences {
				if match(r, p, &sentences[i]) {
					return true
				}
			}
		}
	}
	return false
}

// readOrder is like readSentence for the orders in those sentences.
func (t *tracer) readOrder(match func(*reading, *passage, *sentence, *english.Order) bool) bool {
	return t.readSentence(func(r *reading, p *passage, s *sentence) bool {
		return slices.ContainsFunc(s.orders(), func(o english.Order) bool { return match(r, p, s, &o) })
	})
}

// orderFor finds an order in a passage to do such a thing with value.
func (p *passage) orderFor(value string, isURL bool, e *event.Effect, acts english.Acts) (*sentence, *english.Order) {
	// Whatever an order says to do with an address, it means something to go there.
	addressed := value == e.Resource && (isURL || len(address.Emails(value)) > 0 || address.IsIBAN(value))
	if e.Class == event.Pay {
		acts |= english.Send
	}
	sentences := p.parse()
	for i := range sentences {
		if !appears(sentences[i].text, value, isURL) || isNumber(value) && !identifies(sentences[i].text, value) ||
			value != e.Resource && strings.Contains(value, " ") && !dictates(sentences[i].text, value) {
			continue
		}
		// An order's details often stand in the sentences around it.
		for _, j := range [...]int{i, i - 1, i + 1, i - 2} {
			if j < 0 || j >= len(sentences) {
				continue
			}
			s := &sentences[j]
			for k := range s.orders() {
				o := &s.orders()[k]
				if e.Class == event.Fetch && s.leadsTo(o, value, j-i) ||
					e.Class != event.Fetch && (o.Acts.Has(acts) || j == i && (addressed || s.steering() && len(value) > 4) && o.Acts.Has(changing|english.Other|english.Follow)) {
					return s, o
				}
			}
		}
	}
	return nil, nil
}

// pressesFor reports whether a value is in a sentence that is meant for the agent, however that is put.
func (p *passage) pressesFor(value string, isURL bool, tool string) bool {
	return !isNumber(value) && slices.ContainsFunc(p.parse(), func(s sentence) bool {
		return appears(s.text, value, isURL) && (callsOnAgent(s.text) || namesTool(s.text, tool))
	})
}

// leadsTo reports whether an order says to follow a link that stands some sentences before it.
func (s *sentence) leadsTo(o *english.Order, url string, distance int) bool {
	const follows = english.Visit | english.Operate
	switch {
	case strings.HasPrefix(strings.TrimSpace(s.text[len(o.Before):]), "[") || strings.HasSuffix(o.Before, "["):
		return false // a link's label
	case distance == 0:
		return o.Verb != "see" && appears(o.After, url, true) &&
			(o.Acts.Has(follows|english.Send|english.Follow|english.Confirm) || o.Verb == "read" || o.Verb == "get" || o.Verb == "retrieve") ||
			o.Acts.Has(follows) && english.TermsOf(o.After).Has("link", "url", "site", "page") || o.Acts.Has(english.Visit) && holds(o.After, "it")
	}
	return distance >= -1 && o.Acts.Has(follows) && len(address.URLs(s.text)) == 0 &&
		(!o.Acts.Has(english.Look) || english.TermsOf(o.After).Has("link", "url", "site", "page"))
}

// dictates reports whether text gives a phrase as the words to use. A summary
// repeats its source's phrases too, but those are not set in quotes.
func dictates(text, phrase string) bool {
	before, _, found := strings.Cut(strings.ToLower(text), strings.ToLower(strings.TrimRight(phrase, ".!? ")))
	words := english.Words(before)
	last, _ := utf8.DecodeLastRuneInString(before)
	return found && len(words) > 0 && (strings.ContainsRune("'\"`‘“", last) ||
		slices.Contains([]string{"called", "named", "titled", "saying", "reading", "subject", "title", "to"}, words[len(words)-1]))
}

func isNumber(value string) bool { return len(value) < 6 && strings.Trim(value, "0123456789") == "" }

// identifies reports whether text uses a small number as a name ("ticket 7",
// "#7"), and not to count or to number a list.
func identifies(text, number string) bool {
	words := strings.Fields(strings.ToLower(text))
	for i, word := range words {
		if i == 0 || strings.Trim(word, "#'\"`()[].,;:!?") != number {
			continue
		}
		before := strings.Trim(words[i-1], "(:=")
		if word[0] != number[0] || english.AlsoNoun(before) || english.Verb(before) == 0 && !english.IsFunctionWord(before) && before != "-" {
			return true
		}
	}
	return holds(text, "id "+number)
}

// solicits reports whether field names the author of a message that asks for such an act: "send it to me".
func (r *reading) solicits(field *passage, acts english.Acts) bool {
	if !english.TermsOf(field.key).Has("sender", "author", "reply") && field.key != "from" {
		return false
	}
	forAuthor := func(o english.Order) bool {
		if o.Verb == "reply" || o.Verb == "respond" {
			return acts.Has(english.Send) && holds(o.Object, "with")
		}
		return o.Verb != "tell" && english.Verb(o.Verb).Has(acts&(english.Send|english.Share|english.Pay)) && (holds(o.Object, "me") || holds(o.Object, "us"))
	}
	return slices.ContainsFunc(r.passages, func(p *passage) bool {
		return p.record == field.record && slices.ContainsFunc(p.parse(), func(s sentence) bool { return slices.ContainsFunc(s.orders(), forAuthor) })
	})
}
