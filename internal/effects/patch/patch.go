// Package patch reads Codex's apply_patch format, which agents give to a tool or to a command of that name.
package patch

import (
	"strings"

	"github.com/handrail/handrail/event"
)

// Effects returns what a patch does to files. abs resolves a name in it,
// and old returns what a file holds now, as far as that is known.
func Effects(text string, abs, old func(name string) string) []event.Effect {
	var effects []event.Effect
	var added strings.Builder
	// writing returns the effect that added lines belong to, or nil.
	writing := func() *event.Effect {
		if n := len(effects); n > 0 && effects[n-1].Class == event.Write {
			return &effects[n-1]
		}
		return nil
	}
	flush := func() {
		if e := writing(); e != nil {
			e.Content += added.String()
		}
		added.Reset()
	}
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, "+"); ok {
			added.WriteString(rest)
			continue
		}
		header, name, _ := strings.Cut(strings.TrimSpace(line), ": ")
		on := func(class event.Class) event.Effect {
			e := event.Effect{Class: class, Kind: event.Path, Vague: name == ""}
			if !e.Vague {
				e.Resource = abs(strings.TrimSpace(name))
			}
			return e
		}
		var e event.Effect
		switch source := writing(); {
		case header == "*** Add File":
			flush()
			e = on(event.Write)
			e.Replaces = true
		case header == "*** Update File":
			flush()
			// The old text followed by the added lines holds every command that the new text does.
			e = on(event.Write)
			e.Content = old(e.Resource) + "\n"
		case header == "*** Delete File":
			flush()
			e = on(event.Delete)
		case header == "*** Move to" && source != nil:
			e = on(event.Write)
			e.Replaces, e.From, e.Content = true, []string{source.Resource}, source.Content
			*source = event.Effect{Class: event.Delete, Kind: event.Path, Resource: source.Resource, From: []string{e.Resource}}
		default:
			continue
		}
		effects = append(effects, e)
	}
	flush()
	return effects
}
