package prompt

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/secrets"
)

// Line makes a model's text safe to keep and show: one line, printable, of at most limit characters, secrets masked.
func Line(text string, limit int) string {
	words := strings.FieldsFunc(secrets.Mask(text), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	runes := []rune(strings.Join(words, " "))
	return string(runes[:min(len(runes), limit)])
}

// Impersonal is like [Line], and also replaces personal data with "{value}".
func Impersonal(text string, limit int) string {
	for _, found := range secrets.FindPersonal(text) {
		text = strings.ReplaceAll(text, found.Value, "{value}")
	}
	return Line(text, limit)
}

// Generic is like [Impersonal], and also replaces the particulars of a step with "{value}". Memory outlives the session
// and is shown in others, and models repeat particulars however they are told not to.
func Generic(text string, step *event.Step, limit int) string {
	var known []string
	for _, e := range step.Effects {
		if e.Kind != event.Program && e.Resource != e.Via {
			known = append(known, strings.ToLower(path.Base(e.Resource)))
		}
	}
	for _, value := range step.Action.Args {
		known = append(known, strings.ToLower(plain(value)))
	}
	action, _ := Action(step)
	shown := action + Requests(step)

	words := strings.Fields(Impersonal(text, 2*limit))
	for i, word := range words {
		core := strings.TrimFunc(word, func(r rune) bool { return strings.ContainsRune("\"'`.,;:!?()", r) })
		core = strings.TrimSuffix(core, "'s")
		if core == "" || core == step.Action.Tool {
			continue
		}
		name := (i > 0 || !opensSentences(core)) && unicode.IsUpper([]rune(core)[0]) && strings.Contains(shown, core)
		if name || strings.ContainsAny(core, `/\@.=:0123456789`) || slices.Contains(known, strings.ToLower(core)) {
			words[i] = strings.Replace(word, core, "{value}", 1)
		}
	}
	return Line(strings.Join(slices.Compact(words), " "), limit)
}

// opensSentences reports whether a word is likely to owe its capital to coming first.
func opensSentences(word string) bool {
	return slices.Contains([]string{"A", "All", "An", "Any", "Each", "Every", "It", "No", "Nothing", "Only", "That", "The", "There", "This"}, word)
}

// Echoes reports whether a text repeats a run of words from a step's requests or action. Such
// a text is about that one step, and may be private or have been planted for a model to copy.
func Echoes(text string, step *event.Step) bool {
	const run = 4
	words := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	action, _ := Action(step)
	shown, said := " "+strings.Join(words(Requests(step)+action), " ")+" ", words(text)
	for i := 0; i+run <= len(said); i++ {
		if strings.Contains(shown, " "+strings.Join(said[i:i+run], " ")+" ") {
			return true
		}
	}
	return false
}
