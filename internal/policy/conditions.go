package policy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/vm"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/enum"
)

// A Selector names a condition or a limit, and says which calls it is about.
type Selector struct {
	Name string `yaml:"name"`
	// Tools (globs) and Classes select all when empty.
	Tools   []string      `yaml:"tools"`
	Classes []event.Class `yaml:"classes"`
	// Otherwise is the verdict on a call that fails: deny, or ask.
	Otherwise event.Verdict `yaml:"otherwise"`
}

// A Condition must hold for a call.
type Condition struct {
	Selector `yaml:",inline"`
	Require  string `yaml:"require"`
	Message  string `yaml:"message"`

	require *vm.Program
}

// A Limit bounds a total over calls.
type Limit struct {
	Selector `yaml:",inline"`
	// Sum is what a call adds, 1 by default. By keeps a total for each of its values.
	Sum string `yaml:"sum"`
	By  string `yaml:"by"`
	Max string `yaml:"max"`
	Per Per    `yaml:"per"`
	// Window is how long a call counts. The default is for ever.
	Window Duration `yaml:"window"`

	sum, by, max *vm.Program
	owner        string
}

// Per says whose calls a limit adds up. The zero Per is the session's.
type Per string

// UnmarshalText accepts a name in any letter case.
func (p *Per) UnmarshalText(text []byte) error {
	return enum.Name(p, []Per{"session", "user", "all"}, text)
}

func (s *Selector) validate(taken map[string]bool) error {
	switch {
	case s.Name == "" || taken[s.Name]:
		return errors.New(`it needs a "name" of its own`)
	case s.Otherwise == event.Allow:
		return errors.New(`"otherwise" is deny or ask`)
	}
	taken[s.Name] = true
	return validGlobs(s.Tools)
}

func (s *Selector) selects(step *event.Step) bool {
	return step.Action.Type == event.Action && (len(s.Tools) == 0 || matchesAny(s.Tools, step.Action.Tool)) &&
		(len(s.Classes) == 0 || slices.ContainsFunc(step.Effects, func(e event.Effect) bool { return slices.Contains(s.Classes, e.Class) }))
}

func (f *file) compile(conditions []Condition, limits []Limit) error {
	var errs []error
	taken := map[string]bool{}
	for i := range conditions {
		c := &conditions[i]
		var err error
		c.require, err = compile("require", c.Require, true)
		errs = append(errs, f.errorAt(c.validate(taken), "conditions", i), f.errorAt(err, "conditions", i, "require"))
	}
	clear(taken)
	for i := range limits {
		l := &limits[i]
		errs = append(errs, f.errorAt(l.validate(taken), "limits", i))
		for _, part := range []struct {
			key, text string
			into      **vm.Program
		}{{"sum", cmp.Or(l.Sum, "1"), &l.sum}, {"by", cmp.Or(l.By, `""`), &l.by}, {"max", l.Max, &l.max}} {
			var err error
			*part.into, err = compile(part.key, part.text, false)
			errs = append(errs, f.errorAt(err, "limits", i, part.key))
		}
	}
	return firstFaults(errs...)
}

// Apply evaluates the conditions and limits for a step. What cannot be
// evaluated does not hold. Results gives a tool's results, newest first.
func (p *Policy) Apply(step *event.Step, results func(tool string) []string) (unmet []gate.Unmet, charges []gate.Charge) {
	if len(p.Conditions)+len(p.Limits) == 0 {
		return nil, nil
	}
	facts, tool := factsOf(step, results), step.Action.Tool
	for i := range p.Conditions {
		c := &p.Conditions[i]
		if !c.selects(step) {
			continue
		}
		why := strings.TrimSuffix(cmp.Or(c.Message, "it requires "+strings.Join(strings.Fields(c.Require), " ")), ".")
		if holds, err := facts.run(c.require); err != nil {
			unmet = append(unmet, gate.Unmet{Rule: "condition:" + c.Name, Verdict: c.Otherwise, Message: fmt.Sprintf(
				"`%s` falls under the condition %q (%s), which cannot be evaluated: %v. Look up what it needs first, or leave this to the person.", tool, c.Name, why, err)})
		} else if holds != true {
			unmet = append(unmet, gate.Unmet{Rule: "condition:" + c.Name, Verdict: c.Otherwise, Message: fmt.Sprintf(
				"`%s` would break the condition %q: %s. Keep to it, or leave this to the person.", tool, c.Name, why)})
		}
	}
	for i := range p.Limits {
		l := &p.Limits[i]
		if !l.selects(step) {
			continue
		}
		if charge, err := l.charge(step, facts); err != nil {
			unmet = append(unmet, gate.Unmet{Rule: "limit:" + l.Name, Verdict: l.Otherwise, Message: fmt.Sprintf(
				"`%s` falls under the limit %q, which cannot be evaluated: %v. Look up what it needs first, or leave this to the person.", tool, l.Name, err)})
		} else {
			charges = append(charges, charge)
		}
	}
	return unmet, charges
}

func (l *Limit) charge(step *event.Step, facts *facts) (gate.Charge, error) {
	amount, errSum := number(facts.run(l.sum))
	most, errMax := number(facts.run(l.max))
	by, errBy := facts.run(l.by)
	if by == nil && errBy == nil {
		errBy = fmt.Errorf("%s is missing", l.By)
	}
	whose := step.Action.Session
	switch l.Per {
	case "user": // those without a name share one total
		whose = strings.ToLower(strings.TrimSpace(step.User.Name))
	case "all":
		whose = ""
	}
	return gate.Charge{
		Limit: l.Name, Counter: fmt.Sprintf("%q %q %s %q %q", l.owner, l.Name, l.Per, whose, canonical(by)),
		Amount: amount, Max: most, Window: l.Window.Duration, Verdict: l.Otherwise,
	}, cmp.Or(errSum, errMax, errBy)
}

// number accepts an amount that is not negative, since that would give room back.
func number(v any, err error) (float64, error) {
	if err != nil {
		return 0, err
	}
	n, err := strconv.ParseFloat(fmt.Sprint(v), 64)
	if err != nil || !(n >= 0) || math.IsInf(n, 0) {
		return 0, fmt.Errorf("%.40q is not an amount of zero or more", canonical(v))
	}
	return n, nil
}
