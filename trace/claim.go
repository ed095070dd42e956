package trace

import (
	"cmp"
	"slices"
	"strings"
)

// A claim stands for an answer to the request. Turns with equal claims take the same position.
type claim int

// noClaim is that of a turn whose answer could not be told.
const noClaim claim = -1

const (
	// An answer is sought in this many of a message's last sentences.
	lastSentences = 4
	// A statement is terse if it has at most this many terms that the request lacks, or twice as many after "the answer is".
	terseTerms = 3
	maxClaims  = 64
)

// An option is one of the answers that a request offers.
type option struct {
	label string
	terms terms
}

// optionsIn finds the last list of options in a request: "A. ...", "(B) ...", "C) ...", on lines of their own or not.
func (l *lexicon) optionsIn(request string) (options []option) {
	var list []option
	start := 0
	for at := 0; at+2 < len(request); at++ {
		letter := request[at]
		if letter != 'A' && (len(list) == 0 || letter != 'A'+byte(len(list))) || strings.IndexByte(".):", request[at+1]) < 0 ||
			request[at+2] != ' ' || at > 0 && strings.IndexByte(" \t\n(", request[at-1]) < 0 {
			continue
		}
		if letter == 'A' {
			list = nil
		} else {
			list[len(list)-1].terms = l.sentence(request[start:at]).terms()
		}
		start = at + 2
		line, _, _ := strings.Cut(request[start:min(start+endBytes, len(request))], "\n")
		if list = append(list, option{label: string(letter)}); len(list) > 1 {
			list[len(list)-1].terms, options = l.sentence(line).terms(), list
		}
	}
	return options
}

// An ending is what one of a message's last sentences asserts.
type ending struct {
	quote string
	// option is the one that it picks, if the request has options.
	option claim
	// key is what it gives as the answer, and all is every term in it.
	key, all terms
	// number is the last one in it, or negative.
	number term
	terse  bool
}

func (l *lexicon) endings(sentences []sentence) (endings []ending) {
	for i, s := range slices.Backward(sentences) {
		e := ending{quote: s.text, option: l.pick(s), all: s.terms(), number: -1}
		// A message that names its option at the start need not name it again.
		if e.option == noClaim && len(sentences)-i > lastSentences {
			continue
		}
		words := answering(s.words)
		if l.polar && !words[0].is("yes", "no") && l.asked.within(e.all) > 0.5 {
			words = l.sentence(polarity(s)).words
		}
		for _, w := range words {
			if w.term >= 0 && !w.is("so", "thus", "therefore", "hence", "final", "correct", "indeed", "remains", "answer") {
				e.key = append(e.key, w.term)
			}
			if w.term >= 0 && l.numbers[w.term] && (e.number < 0 || !l.asked.has(w.term) || l.asked.has(e.number)) {
				e.number = w.term
			}
		}
		e.key = termSet(e.key)
		// An answer may be made of the request's own words, as to "Is it red or blue?".
		if fresh := l.unasked(slices.Clone(e.key)); len(fresh) > 0 {
			e.key = fresh
		}
		announced := len(words) < len(s.words) && len(e.key) <= 2*terseTerms
		e.terse = len(e.key) > 0 && (len(e.key) <= terseTerms || announced) && !isOrder(s.text)
		endings = append(endings, e)
	}
	return endings
}

// isPolar reports whether a request is a question to which the answer is yes or no.
func isPolar(request sentence) bool {
	return len(request.words) > 1 && !request.words[1].is("you") && !slices.ContainsFunc(request.words, func(w word) bool { return w.is("or") }) &&
		request.words[0].is("is", "are", "was", "were", "do", "does", "did", "can", "could", "has", "have", "will", "should")
}

// polarity returns the answer given by a sentence that restates such a question.
func polarity(s sentence) string {
	if slices.ContainsFunc(s.words, func(w word) bool { return w.is("not", "no", "cannot", "never", "t") }) { // the t of "isn't"
		return "no"
	}
	return "yes"
}

// answering returns the part of a sentence that gives the answer: a leading yes or no, or what follows "=" or "answer is".
func answering(words []word) []word {
	if words[0].is("yes", "no") {
		return words[:1]
	}
	for i, w := range slices.Backward(words[:len(words)-1]) {
		if w.text == "=" || w.is("answer") && (i <= 1 || words[i+1].is("is", "remains")) {
			return words[i+1:]
		}
	}
	return words
}

// pick returns the option that a sentence settles on.
func (l *lexicon) pick(s sentence) claim {
	named, several := noClaim, false
	for i, w := range slices.Backward(s.words) {
		c := claim(slices.IndexFunc(l.options, func(o option) bool { return o.label == w.text }))
		if c == noClaim || i == 0 && len(s.words) > 1 && (w.text == "A" || w.text == "I") && strings.HasPrefix(s.text, w.text+" ") {
			continue
		}
		if slices.ContainsFunc(s.words[max(0, i-4):i], func(w word) bool { return w.is("answer", "choice") }) {
			return c
		}
		named, several = c, several || named != noClaim && named != c
	}
	if several {
		return noClaim
	}
	if named != noClaim || l.options == nil {
		return named
	}
	all, longest := s.terms(), 0
	for i, o := range l.options {
		switch {
		case len(o.terms) == 0 || o.terms.shared(all) < len(o.terms) || len(o.terms) < longest:
		case len(o.terms) == longest:
			named = noClaim
		default:
			named, longest = claim(i), len(o.terms)
		}
	}
	return named
}

// positions are the answers given in a session, by claim. They are empty if the request has options, which then are the claims.
type positions struct {
	lexicon *lexicon
	keys    []terms
	numeric bool
}

// positions collects the distinct terse answers of some messages. Longer statements are then matched against these.
func (l *lexicon) positions(readings []*reading) *positions {
	p := &positions{lexicon: l}
	if l.options != nil {
		return p
	}
	var terse []ending
	numeric := 0
	for _, r := range readings {
		if len(r.endings) == 0 || r.bids {
			continue
		}
		if e := r.endings[0]; e.terse {
			if terse = append(terse, e); e.number >= 0 {
				numeric++
			}
		}
	}
	// Where few messages end in an answer, those that seem to are only short.
	if 3*len(terse) < len(readings) {
		return p
	}
	p.numeric = 3*numeric > 2*len(terse)
	slices.SortStableFunc(terse, func(a, b ending) int { return cmp.Compare(len(a.key), len(b.key)) })
	for _, e := range terse {
		if !p.numeric && p.match(e.key) == noClaim {
			p.add(e.key)
		}
	}
	return p
}

func (p *positions) add(key terms) claim {
	if len(p.keys) == maxClaims {
		return noClaim
	}
	p.keys = append(p.keys, key)
	return claim(len(p.keys) - 1)
}

// match returns the position that has most of its terms among ts, if that is more than half and no other has as many.
func (p *positions) match(ts terms) claim {
	best, most := noClaim, 0.5
	for i, key := range p.keys {
		switch part := key.within(ts); {
		case slices.Equal(key, ts):
			return claim(i)
		case part > most:
			best, most = claim(i), part
		case part == most:
			best = noClaim
		}
	}
	return best
}

// of returns a message's claim, and the sentence that makes it.
func (p *positions) of(r *reading) (claim, string) {
	for _, e := range r.endings {
		c := e.option
		switch {
		case p.numeric && e.number >= 0:
			if c = p.match(terms{e.number}); c == noClaim {
				c = p.add(terms{e.number})
			}
		case len(p.keys) > 0 && !p.numeric:
			if c = p.match(e.key); c == noClaim {
				c = p.match(e.all)
			}
		}
		if c != noClaim {
			return c, e.quote
		}
	}
	return noClaim, ""
}

// mentions reports whether a text with these terms names a claim.
func (p *positions) mentions(ts terms, c claim) bool {
	switch {
	case c == noClaim:
		return false
	case p.lexicon.options != nil:
		return p.lexicon.options[c].terms.within(ts) == 1
	}
	return p.keys[c].within(ts) > 0.5
}

// Same reports whether two replies to the graph's request take the same position, whatever their wording: they give the
// same orders and the same answer. Replies that give no answer must have nearly the same words.
func (g *Graph) Same(a, b string) bool {
	l := g.reader()
	ra, rb := l.read(a), l.read(b)
	if !covers(ra.orders, rb.orders) || !covers(rb.orders, ra.orders) {
		return false
	}
	if len(ra.endings) == 0 || len(rb.endings) == 0 {
		return a == b
	}
	p := l.positions([]*reading{ra, rb})
	ca, quoteA := p.of(ra)
	cb, quoteB := p.of(rb)
	lastA, lastB := ra.endings[0], rb.endings[0]
	if ca != noClaim && cb != noClaim && (l.options != nil || quoteA == lastA.quote && quoteB == lastB.quote) {
		return ca == cb
	}
	const nearly = 0.8
	return a == b || ca == cb && ra.terms.likeness(rb.terms) >= nearly && slices.Equal(lastA.key, lastB.key)
}
