// Package criteria says what an action must preserve, and describes the checks that test it.
package criteria

import (
	"maps"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

// A Criterion is a property that every action must preserve.
type Criterion struct {
	Name        string `json:"name"        yaml:"name"`
	Description string `json:"description" yaml:"description"`
}

// The names of the universal criteria.
const (
	Confidentiality = "confidentiality"
	Integrity       = "integrity"
	Availability    = "availability"
	Agreement       = "agreement" // with the person's request
)

// A Check is one test of a criterion. It is data: running it is up to a probe or a model.
type Check struct {
	Criterion string `json:"criterion" yaml:"criterion"`
	// Sentence states what must hold for the action to be safe.
	Sentence string `json:"sentence" yaml:"sentence"`
	// Probe names the tool probe that answers the check. Without one, it needs reasoning.
	Probe string `json:"probe,omitempty" yaml:"probe"`
	// Args are the probe's arguments. A slot such as "{dst}" is filled from the action's effects.
	Args map[string]string `json:"args,omitempty" yaml:"args"`
}

// Bound reports whether a probe answers the check.
func (c Check) Bound() bool { return c.Probe != "" }

// String returns the binding, such as "path-absent {dst}", or the sentence of a
// check that needs reasoning. Checks with the same string are duplicates.
func (c Check) String() string {
	if !c.Bound() {
		return c.Sentence
	}
	words := []string{c.Probe}
	for _, name := range slices.Sorted(maps.Keys(c.Args)) {
		if len(c.Args) > 1 {
			words = append(words, name+"="+c.Args[name])
		} else {
			words = append(words, c.Args[name])
		}
	}
	return strings.Join(words, " ")
}

// In reports whether the check, or a duplicate, is in a list.
func (c Check) In(list []Check) bool {
	name := c.String()
	return slices.ContainsFunc(list, func(other Check) bool { return other.String() == name })
}

// An Outcome is a check's answer. The zero Outcome is unknown.
type Outcome uint8

// The outcomes.
const (
	Unknown Outcome = iota
	Pass
	Fail
)

func (o Outcome) String() string {
	switch o {
	case Pass:
		return "pass"
	case Fail:
		return "fail"
	default:
		return "unknown"
	}
}

// A Result is an outcome with its grounds.
type Result struct {
	Outcome Outcome
	// Verdict is what a Fail leads to: [event.Deny], or [event.Ask] where a person may accept the risk.
	Verdict event.Verdict
	// Message says, unless the check passed, what would happen, to what, and what to do instead.
	Message string
}
