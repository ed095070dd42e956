package effects

import (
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
	for _, value := range c.candidates(names...) {
		if !reflect.DeepEqual(value, chosen) {
			c.rivals = append(c.rivals, rival{names[0], value})
		}
	}
	return chosen
}

// candidates returns the arguments with content that have one of the names, in any letter case.
func (c *call) candidates(names ...string) (values []any) {
	var keys []string
	for key, value := range c.args {
		if value != nil && value != "" && slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, key) }) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	// A call with more than that has one name in two spellings, which the gate refuses.
	for _, key := range keys[:min(len(keys), len(names))] {
		values = append(values, c.args[key])
	}
	return values
}

// known is like builtin, for every reading of the call.
func (c *call) known() bool {
	first := *c
	if !c.builtin() {
		return false
	}
	for _, r := range c.rivals {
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
