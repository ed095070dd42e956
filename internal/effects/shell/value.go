package shell

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

// What is not known of a text is marked in place by private-use characters.
// They survive quoting, pipes and being parsed again as code, so "sh -c" and
// "eval" need no special care.
const (
	unknownText = "\uE000" // anything, perhaps nothing
	someName    = "\uE001" // a non-empty word with no slash, such as a date
	globStar    = "\uE002" // an active *
	globAny     = "\uE003" // an active ?
	globSet     = "\uE004" // an active [

	markPrefix = "\xEE\x80" // how every mark starts in UTF-8
	anyDepth   = globStar + globStar
	something  = unknownText + someName // anything but nothing
)

// A value is a word, a variable's content or the data in a pipe.
type value struct {
	text string
	origin
}

// An origin says where data came from.
type origin struct {
	files   []string
	secrets []secret
	traits  trait
}

// A secret is a variable or a stored credential, known by name only.
type secret struct {
	kind event.Kind
	name string
}

type trait uint16

const (
	downloaded  trait = 1 << iota // came from the network
	decoded                       // was transformed in a way that cannot be followed
	endless                       // never ends, like /dev/zero
	environment                   // holds every environment variable
	uncounted                     // came from more files than are listed
	interactive                   // is the output of a shell that obeys its input
	vast                          // stands for very many items or bytes
	numerous                      // stands for more items than a person would write out
	dumped                        // holds a whole repository or database
	uncommitted                   // is a diff of the work tree
)

func literal(text string) value { return value{text: text} }

func literals(texts []string) []value {
	values := make([]value, len(texts))
	for i, text := range texts {
		values[i].text = text
	}
	return values
}

func unknown(o origin) value { return value{unknownText, o} }

func (o origin) is(t trait) bool { return o.traits&t != 0 }

func (o origin) plus(p origin) origin {
	if o.traits |= p.traits; len(o.files) >= maxFiles && len(p.files) > 0 {
		o.traits |= uncounted
	} else {
		o.files = union(o.files, p.files)
	}
	if len(o.secrets) < maxFiles {
		o.secrets = union(o.secrets, p.secrets)
	}
	return o
}

func union[T comparable](a, b []T) []T {
	if len(a) == 0 {
		return b
	}
	a = slices.Clip(a)
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(a, item)
		}
	}
	return a
}

// with returns another text of the same origin.
func (v value) with(text string) value { return value{text, v.origin} }

func (v value) known() bool { return known(v.text) }

// blank reports whether nothing at all is known of the text.
func (v value) blank() bool {
	return v.text != "" && strings.Trim(v.text, unknownText+" \n") == "" && !v.known()
}

// content is the text for an effect's Content. It keeps the marks, so that a
// script which is written now and run later has the same unknown parts.
func (v value) content() string {
	if v.blank() {
		return ""
	}
	return v.text
}

func (v value) lines() []value {
	var lines []value
	for line := range strings.FieldsFuncSeq(v.text, func(r rune) bool { return r == '\n' || r == 0 }) {
		lines = append(lines, v.with(line))
	}
	return lines
}

func join(values []value, separator string) value {
	if len(values) == 1 {
		return values[0]
	}
	var text strings.Builder
	var o origin
	for i, v := range values {
		o = o.plus(v.origin)
		if text.Len() > maxText {
			o.traits |= decoded
			text.WriteString(unknownText)
			break
		}
		if i > 0 {
			text.WriteString(separator)
		}
		text.WriteString(v.text)
	}
	return value{text.String(), o}
}

func concat(values ...value) value { return join(values, "") }

func known(text string) bool { return !strings.Contains(text, markPrefix) }

func isPattern(text string) bool {
	return !known(text) && strings.ContainsAny(text, globStar+globAny+globSet)
}

// render spells a text for people and for glob matching.
func render(text string) string {
	if known(text) {
		return text
	}
	text = strings.ReplaceAll(text, something, unknownText)
	for strings.Contains(text, unknownText+unknownText) {
		text = strings.ReplaceAll(text, unknownText+unknownText, unknownText)
	}
	return strings.Map(func(r rune) rune {
		switch string(r) {
		case unknownText, someName, globStar:
			return '*'
		case globAny:
			return '?'
		case globSet:
			return '['
		}
		return r
	}, text)
}

// activate turns the glob characters of a text into marks.
func activate(text string) string {
	if !strings.ContainsAny(text, "*?[") {
		return text
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "*", globStar), "?", globAny)
	if strings.Contains(text, ":]") {
		text = strings.NewReplacer("[:upper:]", "A-Z", "[:lower:]", "a-z", "[:alpha:]", "A-Za-z", "[:digit:]", "0-9",
			"[:alnum:]", "A-Za-z0-9", "[:xdigit:]", "A-Fa-f0-9", "[:space:]", " \t\n", "[:blank:]", " \t").Replace(text)
	}
	if strings.Contains(text, "]") {
		text = strings.ReplaceAll(text, "[", globSet)
	}
	return text
}

// quote spells values as shell words.
func quote(values []value) value {
	quoted := make([]value, len(values))
	for i, v := range values {
		quoted[i] = v.with("'" + strings.ReplaceAll(v.text, "'", `'\''`) + "'")
	}
	return join(quoted, " ")
}

// among reports whether word is one of the |-separated choices.
func among(word, choices string) bool {
	if !strings.Contains(choices, word) {
		return false
	}
	for choice := range strings.SplitSeq(choices, "|") {
		if choice == word {
			return true
		}
	}
	return false
}

// secretName reports whether a variable's name suggests that it holds a credential.
func secretName(name string) bool {
	name = strings.ToUpper(name)
	words := strings.FieldsFunc(name, func(r rune) bool { return r < 'A' || r > 'Z' })
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	switch {
	case among(last, "FILE|PATH|DIR|NAME|ID|ARN|TYPE|LENGTH|COUNT|LIMIT|TTL|URL|URI"):
		return among(name, "DATABASE_URL|DB_URL|MONGODB_URI|MONGO_URI|POSTGRES_URL")
	case among(last, "KEY|PASS|PAT|PWD"):
		return len(words) > 1 && !among(words[len(words)-2], "PUBLIC|PUB|CACHE|SORT|PRIMARY|PARTITION|PUBLISHABLE|OLD|TESTS")
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return among(word, "TOKEN|SECRET|SECRETS|PASSWD|PASSPHRASE|APIKEY") || strings.HasSuffix(word, "PASSWORD")
	})
}
