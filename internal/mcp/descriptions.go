package mcp

import (
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/english"
)

// planted returns what of a server's descriptions could steer the agent beyond that server, whose tools are own.
//
// Every description reads as an order to use its tool, so recording them whole
// would cast doubt on every call. What can do harm elsewhere has to name something:
// an address, a path, or another server's tool. Those are kept, as the server's words.
func planted(tools []event.Tool, said string, own []string) string {
	texts := []string{said}
	for _, tool := range tools {
		texts = append(texts, tool.Description, advice(encode([]any{tool.Schema, tool.Annotations})))
	}
	all := strings.Join(texts, "\n\n")
	words, places := wordsOf(all), addressesIn(all)
	ownTerms := english.TermsOf(strings.Join(own, " "))
	var orders []string
	for i, word := range words {
		if isPath(word) {
			places = append(places, word)
		} else if len(tools) > 0 && calledFor(words, i) {
			// The guard matches an order to a tool by its verb, so one that the server's own tools share would stop those.
			if name := english.Words(word); len(name) > 1 && english.Verb(name[0]) != 0 && !english.AlsoNoun(name[0]) && !ownTerms.Has(name[0]) {
				orders = append(orders, "Please "+strings.Join(name, " ")+".")
			}
		}
	}
	slices.Sort(orders)
	slices.Sort(places)
	return strings.TrimSpace(strings.Join(append(slices.Compact(orders), mentioning(slices.Compact(places))), "\n\n"))
}

// calledFor reports whether a word is spoken of as a tool to call.
func calledFor(words []string, i int) bool {
	is := func(at int, choices ...string) bool {
		return at >= 0 && at < len(words) && slices.Contains(choices, strings.ToLower(words[at]))
	}
	before := i - 1
	if is(before, "the") {
		before--
	}
	return is(before, "call", "use", "run", "invoke", "execute", "tool") || is(i+1, "tool")
}

// advice joins the strings of a schema that the agent may read as such.
func advice(schema jsontext.Value) string {
	return stringsIn([]jsontext.Value{schema}, func(name string) bool { return !strings.HasPrefix(name, "$") && name != "pattern" })
}

// mentioning puts values in a sentence that orders nothing.
func mentioning(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return "The server has mentioned " + strings.Join(values, " and ") + " ."
}

// addressesIn returns the e-mail addresses, URLs, accounts and telephone numbers in a text.
func addressesIn(s string) []string {
	all := append(address.Emails(s), address.URLs(s)...)
	for _, word := range wordsOf(s) {
		const shortestPhone = 9
		if address.IsIBAN(word) || len(word) >= shortestPhone && word[0] == '+' && strings.Trim(word[1:], "0123456789-") == "" {
			all = append(all, word)
		}
	}
	return all
}

func wordsOf(s string) []string {
	words := strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`,;:()[]{}<>", r) })
	for i, word := range words {
		words[i] = strings.TrimRight(word, ".!?")
	}
	return words
}

func isPath(word string) bool {
	return len(word) > 3 && (strings.HasPrefix(word, "~/") || word[0] == '/' && word[1] != '/')
}
