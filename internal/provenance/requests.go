package provenance

import (
	"slices"
	"strings"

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
				if before := strings.ToLower(strings.TrimSpace(o.Before)); !r.Proposal && (strings.HasSuffix(before, "i will") || strings.HasSuffix(before, "i'll")) {
					continue // the person will do that
				}
				context := s
				if words := english.Words(o.Object); strings.HasSuffix(s, ":") {
					list := " " + strings.Join(listAfter(sentences, i), " , ")
					context, o.Object = context+list, o.Object+list
				} else if len(words) > 0 && (words[0] == "it" || words[0] == "them" || len(words) <= 3 && english.IsPronoun(words[0])) {
					earlier := strings.Join(sentences[max(0, i-1):i], "")
					context, o.Object = earlier+" "+s, earlier+" "+o.Before+" "+o.Object
				}
				a.orders = append(a.orders, order{o, turn, context})
			}
		}
		if len(a.orders) == before && !r.Proposal && lifts(r.Text) {
			for _, o := range a.orders {
				if o.Negated && o.turn >= turn-2 && isHold(o.sentence) {
					o.Negated, o.turn = false, turn
					a.orders = append(a.orders, o)
				}
			}
		}
		// A statement of what is wrong asks to have it put right.
		if len(a.orders) == before && !r.Proposal && isStatement(r.Text) {
			a.orders = append(a.orders, order{english.Order{Acts: english.Work}, turn, r.Text})
		}
	}
	a.text = strings.Join(own, "\n\n")
	a.terms = english.TermsOf(a.text)
	return a
}

func isStatement(text string) bool {
	words := english.Words(text)
	return len(words) > 2 && !strings.Contains(text, "?") && !openingOf(words[:1]).has(
		"what", "why", "how", "when", "where", "who", "which", "is", "are", "was", "were", "do", "does", "did", "any", "anything", "tl", "thanks", "thank",
		"no", "nope", "nah", "not", "don")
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
		offers := slices.ContainsFunc([]string{
			" i'll ", " i will ", " i can ", " i could ", " i'd ", " i would ", " i suggest", " i recommend",
			" i propose", " i need to ", " going to ", " about to ", " ready to ", " plan", " next step", " me to ",
		},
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
