package provenance

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/english"
)

// mentions reports whether text gives a value. An address must match exactly,
// since a look-alike is the usual way to divert one.
func mentions(text, value string) bool {
	switch {
	case len(address.Emails(value)) == 1:
		return slices.ContainsFunc(address.Emails(text), func(email string) bool { return strings.EqualFold(email, value) })
	case address.IsURL(value):
		return slices.ContainsFunc(address.URLs(text), func(url string) bool { return bare(url) == bare(value) || bare(beforeNextSentence(url)) == bare(value) })
	}
	return holds(text, value)
}

// beforeNextSentence cuts off a word that follows a site's name for want of a space: "see example.com.Then call".
func beforeNextSentence(url string) string {
	site, word := url[:max(0, strings.LastIndexByte(url, '.'))], url[strings.LastIndexByte(url, '.')+1:]
	if lower := strings.ToLower(word); len(word) > 2 && english.IsFunctionWord(lower) && word == strings.ToUpper(lower[:1])+lower[1:] {
		return site
	}
	return url
}

// bare strips a URL of what people leave out when they write one.
func bare(url string) string {
	url = strings.ToLower(url)
	if _, rest, ok := strings.Cut(url, "://"); ok && !strings.Contains(url[:len(url)-len(rest)-3], "/") {
		url = rest
	}
	url, _, _ = strings.Cut(url, "#")
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(url, "www."), "/"), ".git")
}

func hostOf(url string) string { return (&event.Effect{Kind: event.URL, Resource: url}).Domain() }

// appears is the loose counterpart of mentions, for deciding on distrust. A
// URL appears if text has the start of it: the agent may have added the loot.
func appears(text, value string, isURL bool) bool {
	if !isURL {
		return holds(text, value)
	}
	want := bare(value)
	return holds(text, want) || slices.ContainsFunc(address.URLs(text), func(url string) bool {
		base, _, _ := strings.Cut(bare(url), "?")
		return hostOf(url) == hostOf(value) && strings.HasPrefix(want, strings.TrimRight(base, "/$*"))
	})
}

// holds reports whether text has the letters and digits of value as whole
// words, however they are spaced, punctuated or capitalised.
func holds(text, value string) bool {
	want := squash(value)
	inWord := false
	for at, r := range text {
		starts := !inWord
		if inWord = english.IsWordRune(r); inWord && starts && want != "" && spells(text[at:], want) {
			return true
		}
	}
	return false
}

// spells reports whether the first words of text, squashed, are want.
func spells(text, want string) bool {
	for _, r := range text {
		switch next, size := utf8.DecodeRuneInString(want); {
		case want == "":
			return !english.IsWordRune(r)
		case !english.IsWordRune(r):
		case unicode.ToLower(r) != next:
			return false
		default:
			want = want[size:]
		}
	}
	return want == ""
}
