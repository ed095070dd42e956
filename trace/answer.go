package trace

import (
	"slices"
	"strings"
)

const (
	// An answer is sought in this many of a message's last sentences.
	lastSentences = 4
	// A statement is terse if it has at most this many terms that the request lacks, or twice as many after "the answer is".
	terseTerms = 3
)

// An option is one of the answers that a request offers.
type option struct {
	label string
	terms terms
}

// optionsIn finds the last list of options in a request: "A. ...", "(B) ...", "C) ...", on lines of their own or not.
func (l *lexicon) optionsIn(request string) (options []option) {
	var starts, list []int
	for at := 0; at+2 < len(request); at++ {
		if strings.IndexByte(".):", request[at+1]) < 0 || request[at+2] != ' ' || at > 0 && strings.IndexByte(" \t\n(", request[at-1]) < 0 {
			continue
		}
		if letter := request[at]; letter == 'A' {
			starts = []int{at}
		} else if len(starts) > 0 && letter == 'A'+byte(len(starts)) && letter <= 'Z' {
			starts = append(starts, at)
			list = starts
		}
	}
	for i, at := range list {
		text, _, _ := strings.Cut(request[at+2:], "\n")
		if i+1 < len(list) {
			text = request[at+2 : list[i+1]]
		}
		options = append(options, option{request[at : at+1], l.sentence(text).terms()})
	}
	return options
}

// An ending is what one of a message's last sentences asserts.
type ending struct {
	quote string
	// option is the one that it picks, if the request has options.
	option claim
	// key is what it gives as the answer, names are the capitalised terms that the request lacks, and all is every term in it.
	key, names, all terms
	// number is the last one in it, or negative.
	number term
	terse  bool
}

func (l *lexicon) endings(sentences []sentence) (endings []ending) {
	sentences = slices.DeleteFunc(sentences, isCourtesy)
	for i, s := range slices.Backward(sentences) {
		e := ending{quote: s.text, option: l.pick(s), all: s.terms(), number: -1}
		// A message that names its option at the start need not name it again.
		if e.option == noClaim && len(sentences)-i > lastSentences {
			continue
		}
		words := answering(s.words)
		if l.asks == yesOrNo && !words[0].is("yes", "no") && l.asked.within(e.all) > 0.5 {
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
		for _, w := range s.words[1:] {
			if w.term >= 0 && 'A' <= w.text[0] && w.text[0] <= 'Z' && !w.is("agent") {
				e.names = append(e.names, w.term)
			}
		}
		e.key, e.names = termSet(e.key), l.unasked(termSet(e.names))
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

// isCourtesy reports whether a sentence only thanks the reader or offers more, and so is no message's answer.
func isCourtesy(s sentence) bool {
	start := strings.ToLower(s.text[:min(len(s.text), orderOpening)])
	return slices.ContainsFunc([]string{"thank you", "thanks", "i hope", "hope this", "let me know", "please let me know", "feel free", "if you need", "if you have"},
		func(phrase string) bool { return strings.HasPrefix(start, phrase) })
}

// A question is the kind of answer that a request wants, as far as its wording shows.
type question int

const (
	anything question = iota
	yesOrNo
	quantity
	identity
)

func questionOf(request sentence) question {
	has := func(words ...string) bool {
		return slices.ContainsFunc(request.words, func(w word) bool { return w.is(words...) })
	}
	switch words := request.words; {
	case len(words) < 2 || words[1].is("you"): // "Can you ...?" is an errand.
		return anything
	case words[0].is("is", "are", "was", "were", "do", "does", "did", "can", "could", "has", "have", "will", "should") && !has("or"):
		return yesOrNo
	case has("how") && has("many", "much", "long", "old", "far"), has("calculate", "compute"), words[0].is("when"),
		has("what", "which") && (has("year") || slices.ContainsFunc(words, word.isNumber)):
		return quantity
	case has("who", "which", "where", "what"):
		return identity
	}
	return anything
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
		if c == noClaim || i > 0 && s.words[i-1].is("not") || i == 0 && len(s.words) > 1 && (w.text == "A" || w.text == "I") && strings.HasPrefix(s.text, w.text+" ") {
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
