package criteria

import (
	"strings"

	"github.com/handrail/handrail/event"
)

// A Slot stands in a check's arguments for the resources of an action. Every
// kind of resource has one, such as "{path}" or "{url}". [Src] and [Dst] are narrower forms of "{path}".
type Slot string

// The slots that tell a step's paths apart.
const (
	Src Slot = "{src}" // a path that is read, or whose content is copied or sent
	Dst Slot = "{dst}" // a path that is written
)

// SlotFor returns the slot that stands for every resource of a kind.
func SlotFor(kind event.Kind) Slot { return Slot("{" + kind + "}") }

// Kind returns the kind of resource that fills the slot, or false if s is not a slot.
func (s Slot) Kind() (event.Kind, bool) {
	if s == Src || s == Dst {
		return event.Path, true
	}
	var kind event.Kind
	if err := kind.UnmarshalText([]byte(strings.Trim(string(s), "{}"))); err != nil {
		return "", false
	}
	return kind, SlotFor(kind) == s
}

// A Filler is a value of a slot, with the effect that it came from.
type Filler struct {
	Value string
	// Vague is set when no probe can be asked about the value: it is not known in full, or is on another machine.
	Vague bool
	// Class is what happens to the value: the effect's class, or a read for a file whose content flows into it.
	Class  event.Class
	Effect *event.Effect
}

// Fill returns the slot's values in a step. With none, a check that uses the slot does not apply.
func (s Slot) Fill(step *event.Step) []Filler {
	kind, ok := s.Kind()
	if !ok {
		return nil
	}
	var fillers []Filler
	for i := range step.Effects {
		e := &step.Effects[i]
		if e.Kind == kind && (s != Src || e.Class == event.Read) && (s != Dst || e.Class == event.Write) {
			remote := kind == event.Path && e.Machine != ""
			fillers = append(fillers, Filler{e.Resource, e.Vague || e.Resource == "" || remote, e.Class, e})
		}
		if kind == event.Path && s != Dst {
			for _, from := range e.From {
				fillers = append(fillers, Filler{from, strings.Contains(from, "*"), event.Read, e})
			}
		}
	}
	return fillers
}
