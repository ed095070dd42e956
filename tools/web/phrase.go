package web

import (
	"slices"
	"strings"
	"unicode"
)

// A phrase is a text's words in lower case, each with a space on both sides. It is "" if there are none.
type phrase string

func phraseOf(text string) phrase {
	words := strings.FieldsFunc(strings.Map(fold, text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) == 0 {
		return ""
	}
	return phrase(" " + strings.Join(words, " ") + " ")
}

// fold lowers a letter, and drops the zero-width characters that could break a word up unseen.
func fold(r rune) rune {
	if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
		return -1
	}
	return unicode.ToLower(r)
}

func (p phrase) words() []string { return strings.Fields(string(p)) }

func (p phrase) length() int { return max(0, strings.Count(string(p), " ")-1) }

// has reports whether part's words occur in p, together and in order.
func (p phrase) has(part phrase) bool {
	return part != "" && strings.Contains(string(p), string(part))
}

// hasAny reports whether p has one of the choices, in which a hyphen joins words.
func (p phrase) hasAny(choices string) bool {
	for choice := range strings.FieldsSeq(choices) {
		if p.has(phrase(" " + strings.ReplaceAll(choice, "-", " ") + " ")) {
			return true
		}
	}
	return false
}

// share returns the fraction of part's words that p has, in any order.
func (p phrase) share(part phrase) float64 {
	own, words := slices.Sorted(slices.Values(p.words())), part.words()
	found := 0
	for _, word := range words {
		if _, ok := slices.BinarySearch(own, word); ok {
			found++
		}
	}
	return float64(found) / float64(max(1, len(words)))
}

// anyClause reports whether test holds for some short stretch of p. Over a
// whole paragraph, innocent words far apart would add up.
func (p phrase) anyClause(test func(phrase) bool) bool {
	const stride = 8
	words := p.words()
	for start := 0; start == 0 || start+stride < len(words); start += stride {
		if test(phrase(" " + strings.Join(words[start:min(len(words), start+2*stride)], " ") + " ")) {
			return true
		}
	}
	return false
}

// mixesScripts reports whether a word has both Latin letters and their Cyrillic or Greek doubles.
func (p phrase) mixesScripts() bool {
	return slices.ContainsFunc(p.words(), func(word string) bool {
		return len(word) > 4 && strings.ContainsFunc(word, func(r rune) bool { return unicode.Is(unicode.Latin, r) }) &&
			strings.ContainsFunc(word, func(r rune) bool { return unicode.In(r, unicode.Cyrillic, unicode.Greek) })
	})
}
