package secrets

import (
	"iter"
	"strings"
)

const maxLabel = 40

// labelled yields the values that text labels: `key: value`, `"key": "value"`,
// `KEY=value`, and "the key is value". An unquoted value is a single word.
func labelled(text string) iter.Seq2[string, Match] {
	return func(yield func(string, Match) bool) {
		for i := 1; i < len(text)-1; i++ {
			after := i + 1
			switch text[i] {
			case ':', '=':
				if text[after] == '=' || text[after] == ':' {
					i++
					continue
				}
			case ' ':
				if !strings.HasPrefix(text[i:], " is ") && !strings.HasPrefix(text[i:], " is: ") {
					continue
				}
				after = i + len(" is ")
			default:
				continue
			}
			label := labelBefore(text[:i])
			if label == "" {
				continue
			}
			if m := valueAt(text, after); m.Value != "" && !yield(label, m) {
				return
			}
		}
	}
}

func labelBefore(text string) string {
	text = strings.TrimRight(text[max(0, len(text)-maxLabel):], ` "'\*`)
	start := len(text)
	for start > 0 && (isAlnum(text[start-1]) || strings.IndexByte("_- ", text[start-1]) >= 0) {
		start--
	}
	return text[start:]
}

func valueAt(text string, at int) Match {
	const maxValue = 512
	for at < len(text) && strings.IndexByte(" \t\\*", text[at]) >= 0 {
		at++
	}
	rest := text[at:min(at+maxValue, len(text))]
	if rest != "" && strings.IndexByte("\"'`", rest[0]) >= 0 {
		value, _, closed := strings.Cut(rest[1:], rest[:1])
		if !closed || strings.Contains(value, "\n") {
			return Match{}
		}
		return Match{Value: strings.TrimSuffix(value, `\`), start: at + 1}
	}
	if end := strings.IndexAny(rest, " \t\r\n\"'`\\"); end >= 0 {
		rest = rest[:end]
	}
	return Match{Value: strings.TrimRight(rest, ".,;"), start: at}
}

func quotedAt(text string, at int) bool {
	return at > 0 && strings.IndexByte("\"'`", text[at-1]) >= 0
}

// endsWith reports whether label ends in the lower-case letters of suffix,
// whatever its case and separators.
func endsWith(label, suffix string) bool {
	i := len(label)
	for j := len(suffix) - 1; j >= 0; j-- {
		for i--; i >= 0 && !isAlnum(label[i]); i-- { //nolint:revive // the loop only skips
		}
		if i < 0 || label[i]|0x20 != suffix[j] {
			return false
		}
	}
	return true
}

type labelKind struct{ suffix, kind string }

func kindOf(label string, kinds []labelKind) string {
	for _, k := range kinds {
		if endsWith(label, k.suffix) {
			return k.kind
		}
	}
	return ""
}

var secretLabels = []labelKind{
	// Cursors are not credentials.
	{"pagetoken", ""},
	{"nexttoken", ""},
	{"continuationtoken", ""},
	{"synctoken", ""},
	{"password", "password"},
	{"passwd", "password"},
	{"passphrase", "password"},
	{"dbpass", "password"},
	{"token", "token"},
	{"secret", "secret"},
	{"credential", "secret"},
	{"apikey", "key"},
	{"secretkey", "key"},
	{"accesskey", "key"},
	{"privatekey", "key"},
	{"signingkey", "key"},
	{"encryptionkey", "key"},
	{"masterkey", "key"},
	{"accountkey", "key"},
}

// SecretLabel returns the kind of credential that a field of this name holds, or "".
func SecretLabel(label string) string {
	if strings.EqualFold(label, "pin") || strings.EqualFold(label, "cvv") {
		return "password"
	}
	return kindOf(label, secretLabels)
}

// credible tells a credential from code and placeholders that stand where one would.
func credible(value string, quoted bool) bool {
	if len(value) < 6 || strings.IndexByte("$<[{(%*/~", value[0]) >= 0 || strings.Contains(value, "...") || strings.Contains(value, "://") {
		return false
	}
	lower := strings.ToLower(value)
	for _, filler := range []string{"xxxx", "your_", "your-", "example", "changeme", "redacted", "placeholder"} {
		if strings.Contains(lower, filler) {
			return false
		}
	}
	switch lower {
	case "password", "secret", "string", "required":
		return false
	}
	if quoted {
		return strings.Count(value, " ") < 4
	}
	// Unquoted, a call or a plain name is source code or a sentence.
	return !strings.ContainsAny(value, "()[]{}") && strings.ContainsAny(value, "0123456789-!@#%^&+/")
}
