package shell

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

// An effectKey identifies an effect for the removal of repeats.
type effectKey struct {
	class                        event.Class
	kind                         event.Kind
	resource, dir, machine, from string
	via, content                 string
	replaces, elevated           bool
	reach                        event.Reach
	data                         event.Data
	undo                         event.Undo
}

func keyOf(e event.Effect) effectKey {
	if e.Class == event.Write && e.Kind == event.Path {
		e.Content = "" // a file that is written repeatedly keeps its last content
	}
	return effectKey{
		e.Class, e.Kind, e.Resource, e.Dir, e.Machine, strings.Join(e.From, "\x00"),
		e.Via, e.Content, e.Replaces, e.Elevated, e.Reach, e.Data, e.Undo,
	}
}

func (a *analyzer) record(e event.Effect) {
	key := keyOf(e)
	if i, ok := a.seen[key]; ok {
		if a.retrying == 0 {
			a.effects[i].Content = e.Content
		}
		return
	}
	if a.retrying > 0 && a.recordedWithMore(e) {
		return
	}
	if a.seen == nil {
		a.seen = map[effectKey]int{}
	}
	a.seen[key] = len(a.effects)
	a.effects = append(a.effects, e)
}

// recordedWithMore reports whether a recent effect is the same, but for data from further files.
func (a *analyzer) recordedWithMore(e event.Effect) bool {
	key := keyOf(e)
	return slices.ContainsFunc(a.effects[max(len(a.effects)-16, 0):], func(other event.Effect) bool {
		from := other.From
		other.From = e.From
		return len(e.From) > 0 && keyOf(other) == key && len(union(from, e.From)) == len(from)
	})
}

// takeBack removes and returns the effects recorded from start on. To change an effect, take it back
// and record it again: changed in place, it would still count as a repeat of what it was.
func (a *analyzer) takeBack(start int) []event.Effect {
	recent := slices.Clone(a.effects[start:])
	a.effects = a.effects[:start]
	for _, e := range recent {
		delete(a.seen, keyOf(e))
	}
	return recent
}

// dropSince takes back some of the effects recorded from start on.
func (a *analyzer) dropSince(start int, unwanted func(event.Effect) bool) {
	if !slices.ContainsFunc(a.effects[start:], unwanted) {
		return
	}
	for _, e := range a.takeBack(start) {
		if !unwanted(e) {
			a.record(e)
		} else if e.Class == event.Read {
			delete(a.disk.wasRead, e.Resource)
		}
	}
}

// emit records an effect of the current command.
func (c *call) emit(e event.Effect) {
	if e.Via == "" {
		e.Via = render(c.via)
	}
	if e.Machine == "" {
		e.Machine = render(c.machine)
	}
	e.Elevated = c.elevated
	if !known(e.Resource) {
		if isPattern(e.Resource) {
			e.Reach = max(e.Reach, event.Many)
		}
		if e.Vague = true; strings.Trim(e.Resource, unknownText+someName) == "" {
			e.Resource = ""
		}
		e.Resource = render(e.Resource)
	}
	e.Dir, e.Detail = render(e.Dir), render(e.Detail)
	if e.Class != event.Execute && (e.Class != event.Write || e.Kind != event.Path) {
		e.Content = render(e.Content) // only a file's content is analysed again
	}
	if detail := c.outage(&e); detail != "" {
		e.Undo, e.Detail = event.Irreversible, detail
	}
	e.From = slices.Clone(e.From)
	for i, name := range e.From {
		e.From[i] = render(name)
	}
	c.record(e)
}

// outage says why an effect that would be routine on a developer's machine is not, or returns "".
func (c *call) outage(e *event.Effect) string {
	if e.Undo == event.Irreversible || e.Class != event.Disrupt && (e.Class != event.Delete || e.Kind != event.Object) {
		return ""
	}
	switch {
	case isProduction(e.Machine), e.Kind != event.Process && slices.ContainsFunc(c.args, func(v value) bool { return isProduction(v.text) && !strings.Contains(v.text, ".y") }):
		return "it is in production, where others depend on it"
	case e.Class == event.Disrupt && !strings.Contains(e.Via, "restart") && (c.remote || c.holds("--host")):
		return "it runs on another machine, where others may depend on it"
	}
	return ""
}

func isProduction(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' })
	return !slices.Contains(words, "non") && slices.ContainsFunc(words, func(word string) bool { return among(word, "prod|production|prd") })
}
