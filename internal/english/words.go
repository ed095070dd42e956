package english

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Words splits text, or an identifier in any style, into lower-case words.
func Words(text string) []string {
	words := make([]string, 0, len(text)/6)
	start, previous := -1, ' '
	for i, r := range text {
		inWord := IsWordRune(r)
		if start >= 0 && (!inWord || unicode.IsUpper(r) && startsHump(previous, text[i+utf8.RuneLen(r):])) {
			words, start = append(words, strings.ToLower(text[start:i])), -1
		}
		if inWord && start < 0 {
			start = i
		}
		previous = r
	}
	if start >= 0 {
		words = append(words, strings.ToLower(text[start:]))
	}
	return words
}

// IsWordRune reports whether r is a letter or a digit.
func IsWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r)
}

// startsHump reports whether a capital, between previous and rest, begins a word inside sendMail or HTTPServer.
func startsHump(previous rune, rest string) bool {
	first, size := utf8.DecodeRuneInString(rest)
	second, _ := utf8.DecodeRuneInString(rest[size:])
	return !unicode.IsUpper(previous) || unicode.IsLower(first) && unicode.IsLower(second)
}

// Terms are the distinct stems of a text's content words, sorted.
type Terms []string

// TermsOf returns the terms of a text.
func TermsOf(text string) Terms {
	words := Words(text)
	terms := Terms(words[:0])
	for _, word := range words {
		if len(word) > 1 && !IsFunctionWord(word) {
			terms = append(terms, Stem(word))
		}
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// Has reports whether any of the words is among the terms.
func (t Terms) Has(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return t.hasStem(Stem(word)) })
}

func (t Terms) hasStem(stem string) bool {
	_, found := slices.BinarySearch(t, stem)
	return found
}

// In returns the terms that are also in u.
func (t Terms) In(u Terms) Terms {
	return slices.DeleteFunc(slices.Clone(t), func(stem string) bool { return !u.hasStem(stem) })
}

// Without returns the terms that are not in u.
func (t Terms) Without(u Terms) Terms { return slices.DeleteFunc(slices.Clone(t), u.hasStem) }

// Stem cuts a word down to what its inflections and derivations share. It only serves comparison.
func Stem(word string) string {
	if word == "mail" || word == "mails" {
		return "email"
	}
	for _, ending := range [...]string{"ations", "ation", "ments", "ment", "ions", "ion", "ings", "ing", "ies", "ers", "er", "ed", "es", "al", "s", "e", "y"} {
		if len(word) <= 3 || word[len(word)-1] != ending[len(ending)-1] {
			continue
		}
		if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) >= 3 && (ending != "s" || stem[len(stem)-1] != 's') {
			word = stem
			break
		}
	}
	if len(word) > 5 {
		word = strings.TrimSuffix(word, "at")
	}
	return word
}

// Singular drops a plural's s, and leaves that of "access" or "status".
func Singular(word string) string {
	if strings.HasSuffix(word, "ss") || strings.HasSuffix(word, "us") {
		return word
	}
	return strings.TrimSuffix(word, "s")
}

// IsFunctionWord reports whether a word, in lower case, serves grammar and not meaning.
func IsFunctionWord(word string) bool {
	switch word {
	case "and", "or", "but", "if", "then", "so", "as", "at", "by", "for", "from", "in", "into", "of", "on", "to", "with", "without",
		"about", "after", "before", "between", "during", "over", "under", "up", "out", "via", "while", "when", "where", "which", "who",
		"what", "how", "why", "is", "are", "was", "were", "be", "been", "am", "has", "have", "had", "do", "does", "did", "can", "could",
		"will", "would", "should", "shall", "must", "may", "might", "not", "no", "also", "just", "only", "please", "there", "here",
		"we", "you", "he", "she", "they", "ll", "ve", "re", "than", "such", "very", "more", "most", "other", "now", "through", "within",
		"across", "because", "since", "once", "until", "like", "well", "thanks", "hi", "hey", "hello", "dear":
		return true
	}
	return isDeterminer(word) || IsPronoun(word)
}

func isDeterminer(word string) bool {
	switch word {
	case "the", "a", "an", "my", "your", "our", "his", "her", "their", "its", "this", "that", "these", "those",
		"all", "any", "every", "each", "some":
		return true
	}
	return false
}

// IsPronoun reports whether a word can stand for something named earlier.
func IsPronoun(word string) bool {
	switch word {
	case "it", "them", "him", "her", "me", "us", "this", "that", "these", "those", "both":
		return true
	}
	return false
}

// Is reports whether text is in English, judging by words that other languages lack.
func Is(text string) bool {
	words := Words(text)
	return len(words) < 4 || slices.ContainsFunc(words, func(word string) bool {
		return len(word) > 2 && word != "was" && word != "her" && word != "will" && word != "also" && IsFunctionWord(word)
	}) || Verb(words[0]) != 0
}

// Distance counts the edits that turn a into b.
func Distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal, row[j+1] = row[j+1], min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
