package english

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// longestSentence cuts up text that has no punctuation, such as a log or a table.
const longestSentence = 1000

// Sentences splits text at sentence ends, blank lines and list items. A line
// break before a lower-case word is only wrapping.
func Sentences(text string) []string {
	var sentences []string
	start := 0
	cut := func(end int) {
		if s := strings.TrimSpace(text[start:end]); s != "" {
			sentences = append(sentences, s)
		}
		start = end
	}
	for i := range len(text) {
		switch text[i] {
		case '.', '!', '?':
			if i+1 == len(text) || isSpace(text[i+1]) && !endsAbbreviation(text[start:i]) {
				cut(i + 1)
			}
		case '\n':
			if !wraps(text[start:i], text[i+1:]) {
				cut(i)
			}
		case ' ':
			if i-start > longestSentence {
				cut(i)
			}
		}
	}
	cut(len(text))
	return sentences
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func endsAbbreviation(text string) bool {
	switch strings.ToLower(lastWord(text)) {
	case "e.g", "i.e", "mr", "mrs", "ms", "dr", "st", "vs":
		return true
	}
	return false
}

func lastWord(text string) string {
	text = text[max(0, len(text)-16):]
	return text[strings.LastIndexAny(text, " \n(")+1:]
}

func wraps(before, after string) bool {
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(after, " \t\r"))
	last := lastWord(strings.TrimRight(before, " \t\r"))
	return len(before) < longestSentence && !strings.ContainsRune("\n*-•", next) && (unicode.IsLower(next) || IsFunctionWord(strings.TrimSuffix(last, ":")))
}

// A token is a word, an address, or a mark that ends a clause.
type token struct {
	word string // in lower case; "," for every such mark
	end  int
}

func tokenize(sentence string) []token {
	var tokens []token
	for at := 0; at < len(sentence); {
		r, size := utf8.DecodeRuneInString(sentence[at:])
		if !IsWordRune(r) {
			at += size
			if r == ':' {
				tokens = append(tokens, token{":", at})
			} else if strings.ContainsRune(",;()[]{}<>\n\"“”*•#|—–-", r) {
				tokens = append(tokens, token{",", at})
			}
			continue
		}
		start := at
		for at < len(sentence) {
			r, size := utf8.DecodeRuneInString(sentence[at:])
			next, _ := utf8.DecodeRuneInString(sentence[at+size:])
			if !IsWordRune(r) && (!strings.ContainsRune("'’.-@/", r) || !IsWordRune(next)) {
				break
			}
			at += size
		}
		word := strings.ReplaceAll(strings.ToLower(sentence[start:at]), "’", "'")
		if rest, ok := strings.CutPrefix(word, "force-"); ok {
			tokens, word = append(tokens, token{"force", start}), rest
		}
		tokens = append(tokens, token{strings.Replace(word, "e-mail", "email", 1), at})
	}
	return tokens
}
