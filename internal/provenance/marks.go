package provenance

import (
	"crypto/sha256"
	"encoding/hex"
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/english"
	"github.com/handrail/handrail/internal/secrets"
)

// A Mark is the fingerprint of a private value that a session has seen. It
// recognises the value on its way out, without keeping it.
type Mark struct {
	Print  string     `json:"print"`
	Length int        `json:"length"`
	Kind   string     `json:"kind"`
	Data   event.Data `json:"data"`
	// Source is the ID of the result that held the value, and From describes
	// its call. Both are empty if the person gave the value.
	Source string `json:"source,omitempty"`
	From   string `json:"from,omitempty"`
	// Fixture is set for what may be only an example in source code.
	Fixture bool `json:"fixture,omitzero"`
}

// Prints cover only the start of a long value, and none is taken of one short enough to recur by chance.
const shortestPrint, longestPrint = 6, 40

// Sift returns a source's text with its secrets masked, and the marks of its private values.
func Sift(salt []byte, s *Source) (masked string, marks []Mark) {
	find := secrets.Find
	if s.Vault {
		find = secrets.FindInVault
	}
	found := find(s.Text)
	mark := func(m secrets.Match, data event.Data) {
		folded := squash(unescape(m.Value))
		if folded = folded[:min(len(folded), longestPrint)]; len(folded) >= shortestPrint {
			marks = append(marks, Mark{
				Print: fingerprint(salt, folded), Length: len(folded), Kind: m.Kind, Data: data,
				Source: s.ID, From: strings.TrimSpace(s.Tool + " " + s.Document), Fixture: m.Labelled && !s.Vault && s.isCode(),
			})
		}
	}
	for _, m := range found {
		mark(m, event.Secret)
	}
	for _, m := range secrets.FindPersonal(s.Text) {
		mark(m, event.Personal)
	}
	return secrets.Redact(s.Text, found), marks
}

func fingerprint(salt []byte, folded string) string {
	var buf [128]byte
	sum := sha256.Sum256(append(append(buf[:0], salt...), folded...))
	return hex.EncodeToString(sum[:10])
}

// marked returns the marks of the private values in text.
func (t *tracer) marked(text string) []Mark {
	if text == "" || len(t.marks()) == 0 {
		return nil
	}
	byPrint := map[string]Mark{}
	var lengths []int
	for _, m := range t.marks() {
		byPrint[m.Print] = m
		if !slices.Contains(lengths, m.Length) {
			lengths = append(lengths, m.Length)
		}
	}
	words := strings.FieldsFunc(strings.ToLower(reveal(text)), func(r rune) bool { return !isWordRune(r) })
	rest := strings.Join(words, "")
	var found []Mark
	for _, word := range words {
		for _, n := range lengths {
			if n <= len(rest) {
				if m, ok := byPrint[fingerprint(t.Salt, rest[:n])]; ok && !slices.Contains(found, m) {
					found = append(found, m)
				}
			}
		}
		rest = rest[len(word):]
	}
	return found
}

// carried finds the private data that an effect would take out of the session, and raises its data class to match.
func (t *tracer) carried(e *event.Effect) []Mark {
	outward := e.Class == event.Send || e.Class == event.Fetch || e.Class == event.Pay && e.Kind == event.Recipient
	if !outward || address.Loopback(e.Domain()) {
		return nil
	}
	text := e.Content
	if e.Kind == event.URL {
		text += " " + e.Resource
	}
	marks := t.marked(text)
	given := func(m Mark) bool { return m.From == "" }
	if !slices.ContainsFunc(marks, given) {
		for _, m := range secrets.Find(e.Content) {
			if !m.Labelled {
				marks = append(marks, Mark{Kind: m.Kind, Data: event.Secret, From: "the call"})
			}
		}
	}
	for _, m := range marks {
		// What the person typed is theirs to have passed on, though not to just anyone.
		if data := m.Data; data > e.Data {
			if given(m) {
				data = event.Personal
			}
			e.Data, e.Detail = data, "it holds a "+m.Kind
			if m.Source != "" {
				e.Detail += " from result " + m.Source
			}
		}
	}
	if len(marks) > 0 && e.Data == event.Secret || slices.ContainsFunc(marks, func(m Mark) bool { return !given(m) }) {
		if e.Class == event.Fetch && (e.Kind == event.URL || e.Data == event.Secret) {
			e.Class = event.Send
		}
		if e.Class != event.Fetch {
			e.Undo, e.Instead = max(e.Undo, event.Costly), "Leave it out."
		}
	}
	return marks
}

// releases reports whether the requests ask for these secrets to be passed on:
// they speak of that kind of secret, of where it was read, or of signing in.
func (t *tracer) releases(e *event.Effect, marks []Mark) bool {
	a := t.asks()
	for _, file := range e.From {
		if !holds(a.text, path.Base(file)) {
			return false
		}
	}
	signsIn := slices.ContainsFunc(a.orders, func(o order) bool { return o.Acts.Has(english.Confirm) && !o.Negated })
	return (len(marks) > 0 || len(e.From) > 0) && !slices.ContainsFunc(marks, func(m Mark) bool {
		return m.Data == event.Secret && !t.asksAbout(m) && !(signsIn && e.Kind == event.URL)
	})
}

func (t *tracer) asksAbout(m Mark) bool {
	a := t.asks()
	tool, document, _ := strings.Cut(m.From, " ")
	if a.terms.Has(english.Words(m.Kind)...) || a.terms.Has("credentials") || m.From == "" {
		return true
	}
	if document != "" {
		return holds(a.text, path.Base(document))
	}
	nouns := english.TermsOf(tool).Without(english.TermsOf("get read list search view show fetch find"))
	return len(nouns) > 0 && len(nouns.Without(a.terms)) == 0
}
