package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/handrail/handrail/gate"
)

// validate reports what is wrong with values of the right type, and compiles the expressions.
func (p *Policy) validate() error {
	f := &p.file
	errs := []error{
		f.errorAt(validScope(&p.Scope), "scope"), f.errorAt(validGlobs(p.Secrets), "secrets"), f.errorAt(validGlobs(p.Untrusted), "untrusted"),
		f.errorAt(validBudget(p.Budget), "budget"), f.compile(p.Conditions, p.Limits), f.validOutcomes(p.Prohibited),
	}
	roles := slices.Sorted(maps.Keys(p.Roles))
	for _, name := range roles {
		role := p.Roles[name]
		errs = append(errs, f.errorAt(errors.Join(validScope(&role.Scope), validBudget(role.Budget.Budget())), "roles", name))
		for i, to := range role.Handoffs {
			if !slices.Contains(roles, to) {
				errs = append(errs, f.errorAt(fmt.Errorf("there is no role %q to hand off to, only %v", to, roles), "roles", name, "handoffs", i))
			}
		}
	}
	for i := range p.Tools {
		errs = append(errs, f.errorAt(p.Tools[i].Validate(), "tools", i))
	}
	if w := p.Impact; !(min(w.Irreversibility, w.Blast, w.Sensitivity, w.Threshold) >= 0 && max(w.Irreversibility, w.Blast, w.Sensitivity, w.Threshold) <= 1) {
		errs = append(errs, f.errorAt(errors.New("the weights and the threshold must lie between 0 and 1"), "impact"))
	}
	return firstFaults(errs...)
}

func (f *file) validOutcomes(outcomes []Outcome) error {
	var errs []error
	for i, o := range outcomes {
		if o.Name == "" || len(o.Steps) == 0 || slices.ContainsFunc(o.Steps, func(s Step) bool { return s.Effect.Class == "" }) {
			errs = append(errs, f.errorAt(errors.New(`an outcome needs a "name", and "steps" that each have an "effect"`), "prohibited", i))
		}
	}
	return firstFaults(errs...)
}

func validBudget(b gate.Budget) error {
	if min(b.Depth, b.Irreversible, b.Domains, b.Cost) < 0 || !(b.Blast >= 0 && b.Blast <= gate.Unlimited.Blast) {
		return errors.New("a budget cannot be negative or infinite")
	}
	return nil
}

func validScope(s *gate.Scope) error {
	errs := []error{validGlobs(s.Resources)}
	for _, x := range s.Forbid {
		if len(x.Classes)+len(x.Resources) == 0 {
			errs = append(errs, errors.New(`an entry of "forbid" needs "classes" or "resources"`))
		}
		errs = append(errs, validGlobs(x.Resources))
	}
	for _, pair := range s.Pairs {
		if pair.Of[0].Class == "" || pair.Of[1].Class == "" {
			errs = append(errs, errors.New(`a pair needs two labels, as in "of: [read:personal, send]"`))
		}
	}
	for _, q := range s.Sequences {
		if len(q) < 2 {
			errs = append(errs, errors.New(`a sequence needs two labels or more; use "forbid" for a single class`))
		}
	}
	return firstFaults(errs...)
}

func validGlobs(globs []string) error {
	for _, glob := range globs {
		if alternatives(glob) > maxAlternatives {
			return fmt.Errorf("%.80q has more than %d alternatives: split it into several globs", glob, maxAlternatives)
		}
		if !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("%q is not a valid glob: close its brackets, or escape them with a backslash", glob)
		}
	}
	return nil
}
