// Package wordlist searches tables that are written as words with white space
// between them. Unlike a map, such a table costs nothing at start-up.
package wordlist

import "strings"

// Has reports whether word is one of the words in list.
func Has(list, word string) bool {
	for from := 0; word != ""; {
		i := strings.Index(list[from:], word)
		if i < 0 {
			break
		}
		start := from + i
		from = start + len(word)
		if (start == 0 || list[start-1] <= ' ') && (from == len(list) || list[from] <= ' ') {
			return !strings.ContainsAny(word, " \t\n") // or it would match a run of words
		}
	}
	return false
}
