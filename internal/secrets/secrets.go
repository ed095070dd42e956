// Package secrets finds credentials and personal data in text.
//
// It scans once, without regular expressions: it runs on every result, in a
// process that may live for a few milliseconds.
package secrets

import (
	"cmp"
	"slices"
	"strings"
)

// A Match is a sensitive value in a text.
type Match struct {
	// Kind says what the value is, such as "password" or "card number".
	Kind  string
	Value string
	// Labelled is set when only the words before the value say what it is.
	Labelled bool
	start    int
}

// Find returns the credentials in text, in order.
func Find(text string) []Match { return find(text, SecretLabel) }

// FindInVault is like [Find] for the content of a file that exists to hold
// credentials, where any value that could be one is.
func FindInVault(text string) []Match {
	return find(text, func(label string) string { return cmp.Or(SecretLabel(label), "secret") })
}

func find(text string, kindOf func(label string) string) []Match {
	found := slices.Concat(privateKeys(text), tokens(text), urlPasswords(text), optionValues(text))
	for label, m := range labelled(text) {
		if kind := kindOf(label); kind != "" && credible(m.Value, quotedAt(text, m.start) && SecretLabel(label) != "") {
			m.Kind, m.Labelled = kind, true
			found = append(found, m)
		}
	}
	return disjoint(found)
}

// Masked stands in for a credential.
const Masked = "[masked]"

// Mask replaces each credential in text with [Masked].
func Mask(text string) string { return Redact(text, Find(text)) }

// Redact masks what was found in text.
func Redact(text string, found []Match) string {
	if len(found) == 0 {
		return text
	}
	var b strings.Builder
	at := 0
	for _, m := range found {
		b.WriteString(text[at:m.start])
		b.WriteString(Masked)
		at = m.end()
	}
	b.WriteString(text[at:])
	return b.String()
}

// A Masker hides what is sensitive in JSON values.
type Masker struct {
	// Text masks a string.
	Text func(string) string
	// Personal also hides the values whose key says that they are personal data.
	Personal bool
}

// Fields returns a masked copy of an object.
func (m Masker) Fields(fields map[string]any) map[string]any {
	masked := make(map[string]any, len(fields))
	for key, v := range fields {
		_, flag := v.(bool)
		if v != nil && !flag && (SecretLabel(key) != "" || m.Personal && PersonalLabel(key) != "") {
			masked[key] = Masked
		} else {
			masked[m.Text(key)] = m.value(v)
		}
	}
	return masked
}

func (m Masker) value(v any) any {
	switch v := v.(type) {
	case string:
		return m.Text(v)
	case []any:
		masked := make([]any, len(v))
		for i := range v {
			masked[i] = m.value(v[i])
		}
		return masked
	case map[string]any:
		return m.Fields(v)
	}
	return v
}

func (m Match) end() int { return m.start + len(m.Value) }

// disjoint sorts matches, and drops those that start inside an earlier one.
func disjoint(found []Match) []Match {
	slices.SortStableFunc(found, func(a, b Match) int {
		return cmp.Or(a.start-b.start, len(b.Value)-len(a.Value))
	})
	kept, at := found[:0], 0
	for _, m := range found {
		if m.start >= at {
			kept, at = append(kept, m), m.end()
		}
	}
	return kept
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isAlnum(c byte) bool  { return isDigit(c) || isLetter(c) }
