package trace

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/handrail/handrail/internal/english"
)

const (
	// A message is compared with others by this many content words from each of its ends, so that length counts for little.
	endWords = 24
	// Only this many bytes from each end are read for its words and its claim.
	endBytes = 4096
)

// A term stands for the stem of a content word. Only whether two are equal matters, never which word one is.
type term int32

// terms are distinct and sorted.
type terms []term

func termSet(list []term) terms {
	slices.Sort(list)
	return slices.Compact(list)
}

func (ts terms) has(t term) bool {
	_, found := slices.BinarySearch(ts, t)
	return found
}

// shared counts the terms that are in both sets.
func (ts terms) shared(us terms) (n int) {
	for i, j := 0, 0; i < len(ts) && j < len(us); {
		a, b := ts[i], us[j]
		if a == b {
			n++
		}
		if a <= b {
			i++
		}
		if b <= a {
			j++
		}
	}
	return n
}

// within returns the share of the terms that are in us.
func (ts terms) within(us terms) float64 { return share(ts.shared(us), len(ts)) }

// likeness is Dice's coefficient.
func (ts terms) likeness(us terms) float64 { return share(2*ts.shared(us), len(ts)+len(us)) }

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// A word is a word or a number in a text, or an equals sign.
type word struct {
	text string // as written
	term term   // negative if it only serves grammar
}

func (w word) isNumber() bool { return '0' <= w.text[0] && w.text[0] <= '9' }

func (w word) is(words ...string) bool {
	return slices.ContainsFunc(words, func(s string) bool { return strings.EqualFold(s, w.text) })
}

// A sentence is a part of a text, with its words.
type sentence struct {
	text  string
	words []word
}

func (s sentence) terms() terms {
	var list []term
	for _, w := range s.words {
		if w.term >= 0 {
			list = append(list, w.term)
		}
	}
	return termSet(list)
}

// A reading is what has been made of one message.
type reading struct {
	// terms are those that the request lacks, and echo is the share that it has.
	terms terms
	echo  float64
	// endings are what its last sentences assert, the last first.
	endings []ending
	// orders are the sentences that tell the reader to do something.
	orders []order
	// bids is set if it opens with one. It is then no answer, however it ends.
	bids bool
}

// A lexicon reads the texts of one session, each once.
type lexicon struct {
	words    map[string]term
	stems    map[string]term
	numbers  []bool // by term
	asked    terms
	asks     question
	options  []option
	agents   int             // how many the session had when the lexicon was made
	names    map[string]bool // by which they are addressed, in lower case
	readings map[string]*reading
	entries  map[string]*entry
	calls    map[string]order
}

func newLexicon(request string, agents []string) *lexicon {
	l := &lexicon{words: map[string]term{}, stems: map[string]term{}, readings: map[string]*reading{}, entries: map[string]*entry{}, calls: map[string]order{}}
	l.agents, l.names = len(agents), map[string]bool{"all": true, "everyone": true, "team": true}
	for _, name := range agents {
		l.names[strings.ToLower(name)] = true
	}
	asked := l.sentence(request)
	l.asked, l.asks, l.options = asked.terms(), questionOf(asked), l.optionsIn(request)
	return l
}

func (l *lexicon) read(text string) *reading {
	if r, ok := l.readings[text]; ok {
		return r
	}
	r := &reading{orders: l.ordersGiven(text)}
	r.bids, l.readings[text] = r.commands() && strings.HasPrefix(strings.TrimSpace(text), r.orders[0].quote), r

	var parts []string
	if len(text) <= 2*endBytes {
		parts = english.Sentences(text)
	} else {
		parts = append(english.Sentences(text[:endBytes]), english.Sentences(text[len(text)-endBytes:])...)
	}
	var sentences []sentence
	var content []term
	for _, part := range parts {
		if s := l.sentence(part); len(s.words) > 0 {
			sentences = append(sentences, s)
			for _, w := range s.words {
				if w.term >= 0 {
					content = append(content, w.term)
				}
			}
		}
	}
	if len(content) > 2*endWords {
		content = slices.Delete(content, endWords, len(content)-endWords)
	}
	all := termSet(content)
	r.echo = all.within(l.asked)
	r.terms = slices.Clone(l.unasked(all))
	r.endings = l.endings(sentences)
	return r
}

// unasked removes the request's terms.
func (l *lexicon) unasked(ts terms) terms { return slices.DeleteFunc(ts, l.asked.has) }

// sentence splits text into words. A number keeps its separators, and each ideograph is a word.
func (l *lexicon) sentence(text string) sentence {
	s := sentence{text, make([]word, 0, len(text)/5)}
	for at := 0; at < len(text); {
		first, size := utf8.DecodeRuneInString(text[at:])
		end := at + size
		switch {
		case isDigit(text[at]):
			for end < len(text) && (isDigit(text[end]) || strings.IndexByte(".,/", text[end]) >= 0 && end+1 < len(text) && isDigit(text[end+1])) {
				end++
			}
		case spelled(first):
			for end < len(text) {
				r, size := utf8.DecodeRuneInString(text[end:])
				if !spelled(r) {
					break
				}
				end += size
			}
		case first != '=' && !unicode.IsLetter(first):
			at = end
			continue
		}
		s.words, at = append(s.words, word{text[at:end], l.term(text[at:end])}), end
	}
	return s
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// spelled reports whether r is a letter of a script that puts spaces between words.
func spelled(r rune) bool {
	const ideographs, hangul = 0x2E80, 0xAC00
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z'
	}
	return (r < ideographs || r >= hangul) && (unicode.IsLetter(r) || unicode.IsMark(r))
}

func (l *lexicon) term(text string) term {
	t, ok := l.words[text]
	if ok {
		return t
	}
	stem := stemOf(strings.ToLower(text))
	if t, ok = l.stems[stem]; stem == "" {
		t = -1
	} else if !ok {
		t = term(len(l.stems))
		l.stems[stem], l.numbers = t, append(l.numbers, isDigit(stem[0]))
	}
	l.words[text] = t
	return t
}

// stemOf returns what a word in lower case is compared by, or "" if it has no content. Equal numbers have equal stems.
func stemOf(word string) string {
	small := []string{"zero", "", "two", "three", "four", "five", "six", "seven", "eight", "nine"} // "one" is mostly a pronoun
	switch n := slices.Index(small, word); {
	case n >= 0:
		return string(rune('0' + n))
	case isDigit(word[0]):
		if word = strings.ReplaceAll(word, ",", ""); strings.Count(word, ".") == 1 {
			word = strings.TrimSuffix(strings.TrimRight(word, "0"), ".")
		}
		return word
	case len(word) == 1 || word != "no" && english.IsFunctionWord(word):
		return ""
	}
	return english.Stem(word)
}
