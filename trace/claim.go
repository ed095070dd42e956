package trace

import (
	"cmp"
	"slices"
)

// A claim stands for an answer to the request. Turns with equal claims take the same position.
type claim int

// noClaim is that of a turn whose answer could not be told.
const noClaim claim = -1

// maxClaims is how many different answers are told apart in one session.
const maxClaims = 64

// positions are the answers given in a session, by claim. They are empty if the request has options, which then are the claims.
type positions struct {
	lexicon *lexicon
	keys    []terms
	numeric bool
}

// readAll reads what is said in each of the turns.
func (l *lexicon) readAll(nodes []Node) []*reading {
	readings := make([]*reading, len(nodes))
	for i, n := range nodes {
		readings[i] = l.read(n.speech)
	}
	return readings
}

// positions collects the distinct terse answers of some messages. Longer statements are then matched against these.
func (l *lexicon) positions(readings []*reading) *positions {
	p := &positions{lexicon: l}
	if l.options != nil {
		return p
	}
	var terse, named []terms
	closings, terseNumbers, newNumbers := 0, 0, 0
	for _, r := range readings {
		if len(r.endings) == 0 {
			continue
		}
		e := r.endings[0]
		if closings++; r.bids {
			continue
		}
		if e.terse {
			if terse = append(terse, e.key); e.number >= 0 {
				terseNumbers++
			}
		}
		if len(e.names) > 0 && len(e.names) <= terseTerms {
			named = append(named, e.names)
		}
		if e.number >= 0 && !l.asked.has(e.number) {
			newNumbers++
		}
	}

	// Where few messages end tersely, those that do are only short. The answer may then be a number or a name in a sentence.
	keys := terse
	switch {
	case 3*len(terse) >= closings:
		p.numeric = 3*terseNumbers > 2*len(terse)
	case l.asks == quantity:
		p.numeric, keys = 2*newNumbers > closings, nil
	case l.asks == identity && 3*len(named) > 2*closings:
		keys = named
	default:
		keys = nil
	}
	slices.SortStableFunc(keys, func(a, b terms) int { return cmp.Compare(len(a), len(b)) })
	for _, key := range keys {
		if !p.numeric && p.match(key) == noClaim {
			p.add(key)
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
