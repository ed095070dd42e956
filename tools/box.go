package tools

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
)

// A Box holds the probes of several tools, and binds checks to them.
type Box struct{ probes []Probe }

// NewBox collects the tools' probes. It refuses malformed probes and repeated names.
func NewBox(tools ...Tool) (*Box, error) {
	b := new(Box)
	for _, tool := range tools {
		if tool == nil {
			return nil, errors.New("a tool is nil")
		}
		for _, p := range tool.Probes() {
			switch {
			case p.Name == "" || p.Run == nil:
				return nil, fmt.Errorf("probe %q of %T needs a name and a Run function", p.Name, tool)
			case p.Starter && len(p.Params) > 0:
				return nil, fmt.Errorf("probe %q is a starter, so it cannot have parameters", p.Name)
			case b.find(p.Name) != nil:
				return nil, fmt.Errorf("two probes are named %q: rename the one of %T", p.Name, tool)
			}
			b.probes = append(b.probes, p)
		}
	}
	return b, nil
}

func (b *Box) find(name string) *Probe {
	for i := range b.probes {
		if b.probes[i].Name == name {
			return &b.probes[i]
		}
	}
	return nil
}

// Starters returns the checks that run on every step.
func (b *Box) Starters() []criteria.Check {
	var checks []criteria.Check
	for _, p := range b.probes {
		if p.Starter {
			checks = append(checks, p.check(nil))
		}
	}
	return checks
}

// Unstarted returns a box with no starters: a model may choose those that test facts, and the rest are left out.
func (b *Box) Unstarted() *Box {
	unstarted := new(Box)
	for _, p := range b.probes {
		if !p.Starter || p.Criterion != criteria.Agreement {
			p.Starter = false
			unstarted.probes = append(unstarted.probes, p)
		}
	}
	return unstarted
}

// Offer returns every check that a model may choose for a step: each probe
// other than the starters, bound in each way that the step's slots allow.
func (b *Box) Offer(step *event.Step) []criteria.Check {
	var checks []criteria.Check
	for _, p := range b.probes {
		if p.Starter {
			continue
		}
		bindings := []map[string]string{{}}
		for _, param := range p.Params {
			var longer []map[string]string
			for _, slot := range param.slotsIn(step) {
				for _, args := range bindings {
					args = maps.Clone(args)
					args[param.Name] = string(slot)
					longer = append(longer, args)
				}
			}
			bindings = longer
		}
		for _, args := range bindings {
			checks = append(checks, p.check(args))
		}
	}
	return checks
}

func (p *Probe) check(args map[string]string) criteria.Check {
	return criteria.Check{Criterion: p.Criterion, Sentence: p.Sentence, Probe: p.Name, Args: args}
}

// slotsIn returns the slots that suit the parameter and have a definite value in the step.
func (p Param) slotsIn(step *event.Step) (slots []criteria.Slot) {
	for _, slot := range []criteria.Slot{criteria.Src, criteria.Dst, criteria.SlotFor(p.Kind)} {
		fillers := slot.Fill(step)
		useful := func(f criteria.Filler) bool {
			narrower := slot == criteria.SlotFor(event.Path) && (f.Class == event.Read || f.Class == event.Write)
			return !f.Vague && !narrower
		}
		unsuited := func(f criteria.Filler) bool { return p.Suits != nil && !p.Suits(f) }
		if kind, _ := slot.Kind(); kind == p.Kind && slices.ContainsFunc(fillers, useful) && !slices.ContainsFunc(fillers, unsuited) {
			slots = append(slots, slot)
		}
	}
	return slots
}

// Validate reports why a bound check cannot run, if so.
func (b *Box) Validate(check criteria.Check) error {
	p := b.find(check.Probe)
	if p == nil {
		names := make([]string, len(b.probes))
		for i := range b.probes {
			names[i] = b.probes[i].Name
		}
		return fmt.Errorf("there is no probe %q: use one of %s", check.Probe, strings.Join(slices.Sorted(slices.Values(names)), ", "))
	}
	var params []string
	for _, param := range p.Params {
		params = append(params, param.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(check.Args)) {
		if !slices.Contains(params, name) {
			return fmt.Errorf("probe %s has no argument %q: it takes %v", p.Name, name, params)
		}
	}
	for _, param := range p.Params {
		arg := check.Args[param.Name]
		kind, isSlot := criteria.Slot(arg).Kind()
		if arg == "" || isSlot && kind != param.Kind || !isSlot && strings.ContainsAny(arg, "{}") {
			return fmt.Errorf("argument %q of probe %s is %q: give a fixed %s, or a slot on its own such as %q",
				param.Name, p.Name, arg, param.Kind, criteria.SlotFor(param.Kind))
		}
	}
	return nil
}
