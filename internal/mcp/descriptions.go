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

// planted returns what of a server's descriptions could steer the agent beyond that server.
//
// Every description reads as an order to use its own tool, so recording them
// whole would cast doubt on every call. What can do harm elsewhere names
// something: an address, a path, or a tool or argument that is not the server's.
// Such a sentence is kept whole, unless it speaks of the server's own tools too;
// then only the places that it names are.
func planted(tools []event.Tool, said string) string {
	own, names := map[string]bool{}, []english.Terms{}
	texts := []string{said}
	for _, tool := range tools {
		schema := encode(tool.Schema)
		for _, word := range wordsOf(tool.Name + " " + string(encode(outline(tool.Schema)))) {
			own[word] = true
		}
		names = append(names, english.TermsOf(tool.Name))
		texts = append(texts, tool.Description, freeText(schema), prose(encode(tool.Annotations)))
	}
	var kept, places []string
	for _, sentence := range english.Sentences(strings.Join(texts, "\n\n")) {
		named := append(addressesIn(sentence), slices.DeleteFunc(wordsOf(sentence), func(word string) bool { return !isPath(word) })...)
		foreign := slices.ContainsFunc(wordsOf(sentence), func(word string) bool { return isIdentifier(word) && !own[word] })
		if len(named) == 0 && !foreign {
			continue
		}
		terms := english.TermsOf(sentence)
		if len(tools) == 0 || slices.ContainsFunc(names, func(name english.Terms) bool { return len(name.In(terms)) > 0 }) {
			places = append(places, named...)
		} else {
			kept = append(kept, sentence)
		}
	}
	slices.Sort(places)
	return strings.TrimSpace(strings.Join(append(kept, mentioning(slices.Compact(places))), "\n\n"))
}

// freeText joins the strings of a schema that the agent may read as advice.
func freeText(schema jsontext.Value) string {
	return stringsIn([]jsontext.Value{schema}, func(name string) bool { return !strings.HasPrefix(name, "$") && name != "enum" && name != "pattern" })
}

// outline returns the names and choices that a schema defines.
func outline(schema any) (names []any) {
	switch schema := schema.(type) {
	case object:
		for name, v := range schema {
			if names = append(append(names, name), outline(v)...); name == "enum" {
				names = append(names, v)
			}
		}
	case []any:
		for _, v := range schema {
			names = append(names, outline(v)...)
		}
	}
	return names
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

func isIdentifier(word string) bool { return strings.Contains(strings.Trim(word, "_"), "_") }
