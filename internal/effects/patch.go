package effects

import (
	"strings"

	"github.com/handrail/handrail/event"
)

// patch reads Codex's apply_patch format.
func (c *call) patch(text string) {
	var added strings.Builder
	current := -1 // the effect that added lines belong to
	flush := func() {
		if current >= 0 {
			c.Effects[current].Content += added.String()
		}
		added.Reset()
	}
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, "+"); ok {
			added.WriteString(rest)
			continue
		}
		header, name, _ := strings.Cut(strings.TrimSpace(line), ": ")
		name = strings.TrimSpace(name)
		switch header {
		case "*** Add File":
			flush()
			current = len(c.Effects)
			c.addPath(name, event.Effect{Class: event.Write, Replaces: true})
		case "*** Update File":
			flush()
			current = len(c.Effects)
			// The old text followed by the added lines holds every command that the new text does.
			old, _ := c.env.Script(c.abs(name))
			c.addPath(name, event.Effect{Class: event.Write, Content: old + "\n"})
		case "*** Delete File":
			flush()
			current = -1
			c.addPath(name, event.Effect{Class: event.Delete})
		case "*** Move to":
			if current < 0 {
				continue
			}
			old := c.Effects[current]
			c.Effects[current] = event.Effect{Class: event.Delete, Kind: event.Path, Resource: old.Resource, Via: old.Via, From: []string{c.abs(name)}}
			current = len(c.Effects)
			c.addPath(name, event.Effect{Class: event.Write, Replaces: true, From: []string{old.Resource}, Content: old.Content})
		}
	}
	flush()
}
