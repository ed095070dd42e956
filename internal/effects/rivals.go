package effects

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

// Tools of one name differ in what they call an argument, and some ignore its letter
// case. A call that gives two candidates is read both ways, and has the effects of both.

// A rival is a value that a tool could take for the argument with a name.
type rival struct {
	name  string
	value any
}

// arg returns the first of the named arguments that has content.
func (c *call) arg(names ...string) (chosen any) {
	for _, name := range names {
		if chosen = c.args[name]; chosen != nil && chosen != "" {
			break
		}
	}
	for key, value := range c.args {
		named := slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, key) })
		if named && value != nil && value != "" && !reflect.DeepEqual(value, chosen) {
			c.rivals = append(c.rivals, rival{names[0], value})
		}
	}
	return chosen
}

// known is like builtin, for every reading of the call.
func (c *call) known() bool {
	first := *c
	if !c.builtin() {
		return false
	}
	// Equal calls must have equal effects, in whatever order a map gave up the rivals.
	slices.SortFunc(c.rivals, func(a, b rival) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	rivals := slices.CompactFunc(c.rivals, func(a, b rival) bool { return reflect.DeepEqual(a, b) })
	const most = 32 // a call with more has one name in two spellings, which the gate refuses
	for _, r := range rivals[:min(len(rivals), most)] {
		other := first
		other.args = maps.Clone(first.args)
		other.args[r.name] = r.value
		other.builtin()
		for _, e := range other.Effects {
			if !slices.ContainsFunc(c.Effects, func(seen event.Effect) bool { return reflect.DeepEqual(seen, e) }) {
				c.Effects = append(c.Effects, e)
			}
		}
	}
	return true
}
