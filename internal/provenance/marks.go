package provenance

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/handrail/handrail/event"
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
	// InCode is set for a value found in source code or a program's output, and
	// Labelled for one that only the words before it gave away.
	InCode   bool `json:"in_code,omitzero"`
	Labelled bool `json:"labelled,omitzero"`
	// Shelf is where [Marks] files it.
	Shelf int `json:"-"`
}

// example reports whether the value may well be a test's made-up one.
func (m Mark) example() bool { return m.InCode && m.Labelled }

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
				Print: fingerprint(salt, []byte(folded)), Shelf: shelfOf(salt, []byte(folded)), Length: len(folded), Kind: m.Kind, Data: data,
				Source: s.ID, From: strings.TrimSpace(s.Tool + " " + s.Document), InCode: !s.Vault && s.isCode(), Labelled: m.Labelled,
			})
		}
	}
	// A dump of thousands is too much to recognise piece by piece; its first values stand for it.
	const most = 500
	for _, m := range found[:min(len(found), most)] {
		mark(m, event.Secret)
	}
	personal := secrets.FindPersonal(s.Text)
	for _, m := range personal[:min(len(personal), most)] {
		mark(m, event.Personal)
	}
	return secrets.Redact(s.Text, found), marks
}

func fingerprint(salt, folded []byte) string {
	sum := salted(salt, folded)
	return hex.EncodeToString(sum[:10])
}

func salted(salt, folded []byte) [sha256.Size]byte {
	var buf [128]byte
	return sha256.Sum256(append(append(buf[:0], salt...), folded...))
}

// scan calls found with each marked value that starts at a word of text, and the place of its print.
func (ms *Marks) scan(text string, found func(m Mark, start, end int)) {
	if ms.empty() {
		return
	}
	folded := make([]byte, 0, len(text))
	offsets := make([]int, 0, len(text)) // the place in text of each byte of folded
	var starts []int                     // the place in folded of each word
	inWord := false
	for at, r := range text {
		if english.IsWordRune(r) {
			if !inWord {
				starts = append(starts, len(folded))
			}
			for folded = utf8.AppendRune(folded, unicode.ToLower(r)); len(offsets) < len(folded); {
				offsets = append(offsets, at)
			}
		}
		inWord = english.IsWordRune(r)
	}
	for _, start := range starts {
		if start+shortestPrint > len(folded) {
			break
		}
		shelf := ms.shelf(shelfOf(ms.salt, folded[start:]))
		for _, n := range shelf.lengths {
			if start+n > len(folded) {
				continue
			}
			if m, ok := shelf.byPrint[fingerprint(ms.salt, folded[start:start+n])]; ok {
				found(m, offsets[start], offsets[start+n-1])
			}
		}
	}
}

// in returns the marks of the private values in text, however they are encoded.
func (ms *Marks) in(text string) (marks []Mark) {
	ms.scan(reveal(text), func(m Mark, _, _ int) {
		if !slices.Contains(marks, m) {
			marks = append(marks, m)
		}
	})
	return marks
}

// maskEncoded hides each run of percent-encoding, hex or base64 that holds a marked value.
func (ms *Marks) maskEncoded(text string, least event.Data) string {
	if ms.empty() {
		return text
	}
	return rewriteRuns(text, func(run string) string {
		if plain := decode(run); plain != "" && slices.ContainsFunc(ms.in(plain), func(m Mark) bool { return m.Data >= least && !m.example() }) {
			return secrets.Masked
		}
		return ""
	})
}

// Mask hides the data in text that is at least as sensitive as least: what
// gives itself away, and what the session has seen before.
func (ms *Marks) Mask(text string, least event.Data) string {
	text = ms.maskEncoded(text, least)
	var b strings.Builder
	copied := 0
	ms.scan(text, func(m Mark, start, end int) {
		if m.Data < least || m.example() || start < copied {
			return
		}
		b.WriteString(text[copied:start] + secrets.Masked)
		copied = len(text) - len(strings.TrimLeftFunc(text[end:], func(r rune) bool {
			return english.IsWordRune(r) || m.Length == longestPrint && strings.ContainsRune("-_+/=", r)
		}))
	})
	if text = secrets.Mask(b.String() + text[copied:]); least < event.Secret {
		return secrets.MaskPersonal(text)
	}
	return text
}
