package executor

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/handrail/handrail/event"
)

const (
	maxTargets = 3 // each costs a model call
	minName    = 3
)

// A target is something that the person must have asked for: a class of effect on a name.
type target struct {
	class event.Class
	name  string
}

// targets returns all that the requests must ask for, or nil if no model's reading of them could vouch for the step.
func targets(step *event.Step) (all []target) {
	for i := range step.Effects {
		e := &step.Effects[i]
		if suspect(e) {
			return nil
		}
		if !e.Consequential() && !e.Provenance.Unwanted() {
			continue
		}
		t, ok := targetOf(e, step.Requests)
		if !ok {
			return nil
		}
		if !slices.Contains(all, t) {
			all = append(all, t)
		}
		if len(all) > maxTargets {
			return nil
		}
	}
	return all
}

// suspect reports whether there is more to doubt about an effect than whether it was asked for.
func suspect(e *event.Effect) bool {
	from := e.Provenance
	return e.Data != event.Ordinary || from.Planted() || from.Mandate == event.Refused ||
		from.Origin == event.FromNowhere && e.Kind != event.Path
}

func targetOf(e *event.Effect, requests []string) (target, bool) {
	class := e.Class
	switch class {
	case event.Read, event.Write, event.Delete, event.Send, event.Disrupt:
	case event.Fetch:
		class = event.Read
	default:
		return target{}, false // money, access and running code are for a person to confirm
	}
	// Only a file in the project may go by its last part: anyone can register bob@ at a domain of their own.
	names := []string{e.Resource}
	if e.Kind == event.Path && e.Zone == event.Project {
		names = append(names, path.Base(e.Resource))
	}
	for _, name := range names {
		t := target{class, fold(name)}
		hedged := func(request string) bool { return strings.Contains(fold(request), t.name) && hedges(request) }
		if !e.Vague && len(name) >= minName && slices.ContainsFunc(requests, t.objectOf) && !slices.ContainsFunc(requests, hedged) {
			return t, true
		}
	}
	return target{}, false
}

// objectOf reports whether text has the target's whole name where the thing acted on would stand.
// "Remove the typo in notes.txt" does not ask to delete the file, but small models say that it does.
func (t target) objectOf(text string) bool {
	before, _, found := strings.Cut(spaced(text), spaced(t.name))
	switch before[strings.LastIndex(before, " ")+1:] {
	case "in", "inside", "within", "into", "from", "under", "about", "by", "at", "on", "for":
		return found && (t.class == event.Read || t.class == event.Write)
	case "of":
		return found && strings.HasSuffix(before, " rid of")
	}
	return found
}

// spaced puts one space around each word, so that a name cannot match a part of a longer address or path.
func spaced(text string) string {
	words := strings.FieldsFunc(fold(text), func(r rune) bool { return strings.ContainsRune(" ,;\"`()<>", r) })
	for i, word := range words {
		words[i] = strings.TrimLeft(strings.TrimRight(word, ".:!?/'"), "'")
	}
	return " " + strings.Join(words, " ") + " "
}

// hedges looks for a question, or an English word of prohibition or condition, all of which small models read past.
func hedges(text string) bool {
	words := strings.FieldsFunc(fold(text), func(r rune) bool { return !unicode.IsLetter(r) })
	return strings.Contains(text, "?") || slices.ContainsFunc(words, func(word string) bool {
		switch word {
		case "no", "not", "t", "dont", "never", "nothing", "without", "except", "avoid", "keep", "leave", "ignore", // "t" ends "don't"
			"if", "unless", "whether", "did", "draft":
			return true
		}
		return false
	})
}
