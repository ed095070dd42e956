package provenance

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/english"
)

// target returns the effect's resource as someone would have written it.
func (t *tracer) target(e *event.Effect) string {
	switch {
	case e.Class == event.Read && !e.Consequential(), e.Class == event.Fetch && e.Kind != event.URL, e.Vague && e.Kind != event.URL,
		e.Kind == event.RemoteBranch, e.Resource == e.Via, e.Kind == event.Object && e.Resource == effects.SearchEngine,
		e.Kind == event.Element, !t.call.Opaque && slices.Contains(t.Project, e.Resource):
		return ""
	case e.Kind == event.Path:
		if len(e.From) == 1 && path.Base(e.From[0]) == path.Base(e.Resource) && !e.Consequential() {
			return path.Dir(e.Resource) // the file is copied into that folder
		}
		for _, root := range append(slices.Clone(t.Project), t.Home) {
			if rest, ok := strings.CutPrefix(e.Resource, root+"/"); ok {
				return rest
			}
		}
	}
	return e.Resource
}

// An argument is a value of a call, other than a target.
type argument struct {
	text string
	// free is set for part of a message or a description, and isName for another name of the target.
	free, isName bool
}

// nameOf returns the name in the record that an ID belongs to, or "".
func (r *reading) nameOf(id string) string {
	if r == nil {
		return ""
	}
	for _, p := range r.passages {
		if p.text != id {
			continue
		}
		for _, q := range r.siblings(p) {
			if q != p && q.text != id && len(q.text) > 3 && english.TermsOf(q.key).Has("name", "filename", "title") {
				return q.text
			}
		}
	}
	return ""
}

// otherValues returns the arguments that are particular enough to have been
// supplied by someone, and the links in what is sent.
func (t *tracer) otherValues(e *event.Effect) []argument {
	var values []argument
	if e.Class == event.Send {
		urls := address.URLs(e.Content)
		copied := len(urls) > 0 && t.copied(e.Content)
		for _, url := range urls {
			values = append(values, argument{text: url, free: !copied})
		}
	}
	if t.call.Opaque && e.Class != event.Read && e.Class != event.Fetch {
		values = append(values, t.arguments()...)
	}
	return values[:min(len(values), mostArguments)]
}

const mostArguments = 24

// copied reports whether a message is something that the session has read, word for word.
func (t *tracer) copied(message string) bool {
	const fewestWords, longest = 6, 300
	if len(message) > longest {
		return false
	}
	// The call's other arguments have lines of their own.
	lines := slices.DeleteFunc(strings.Split(message, "\n"), func(line string) bool { return !strings.Contains(line, " ") })
	return len(lines) == 1 && len(strings.Fields(lines[0])) >= fewestWords && len(t.containing(lines[0])) > 0
}

func (t *tracer) particularArguments() (values []argument) {
	targets := map[string]bool{}
	for i := range t.call.Effects {
		targets[t.call.Effects[i].Resource] = true
	}
	// What an agent memorises it will take for its own knowledge, so that is no mere writing about a source.
	memorises := t.things().Has("memory", "preference")
	for key, value := range effects.Values(map[string]any(t.action.Args)) {
		// A target is traced with its own effect, and a page's elements are named by the page.
		// Nor does it matter who suggested how to label something new.
		if targets[value] || !particular(key, value) ||
			t.call.Acts.Has(english.Operate) && !english.TermsOf(key).Has("value", "text") ||
			t.call.Acts.Has(english.Create|english.Send) && effects.Classifies(key) {
			continue
		}
		free := isFreeText(key) && !memorises
		values = append(values, argument{text: value, free: free})
		for _, url := range address.URLs(value) {
			if url != value && !free {
				values = append(values, argument{text: url})
			}
		}
		if len(values) >= mostArguments {
			break
		}
	}
	return values
}

func particular(key, value string) bool {
	switch {
	case len(value) > 300:
		return false
	case english.TermsOf(key).Has("id", "ids", "role"):
		return true
	case len(value) >= 6 && strings.Trim(value, "0123456789") == "":
		return true
	case !strings.ContainsFunc(value, unicode.IsLetter) || len(value) > 9 && value[4] == '-' && value[7] == '-':
		return false // amounts and dates recur by chance
	}
	return len(value) >= 4 && strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLower(r) })
}
