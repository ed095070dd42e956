package policy

import (
	"errors"
	"slices"

	"github.com/handrail/handrail/gate"
)

// ProjectFile is the name of the policy in a project's root.
const ProjectFile = ".handrail.yaml"

// A Project policy comes with a repository, which anyone may have written. So
// it has only the keys that can tighten, and each is joined with the user's.
type Project struct {
	Preset     Preset      `yaml:"preset"     doc:"Only strict changes anything."`
	Secrets    []string    `yaml:"secrets"    doc:"Globs of more files that hold secrets."`
	Scope      gate.Scope  `yaml:"scope"      doc:"What any agent may do, within the user's scope."`
	Budget     Ceilings    `yaml:"budget"     doc:"Ceilings that apply where they are below the user's."`
	Conditions []Condition `yaml:"conditions" doc:"What must hold for a call."`
	Limits     []Limit     `yaml:"limits"     doc:"Ceilings on totals."`
	Prohibited []Outcome   `yaml:"prohibited" doc:"Outcomes whose coverage 'handrail policy check' reports."`
}

// Tighten returns the policy with a project's laid over it.
func (p *Policy) Tighten(name string, text []byte) (*Policy, error) {
	if len(text) == 0 {
		return nil, errEmpty(name)
	}
	var project Project
	f := file{name: name, subject: "a project's policy, which can only tighten the user's"}
	if err := f.decode(text, &project); err != nil {
		return nil, err
	}
	errs := []error{
		f.errorAt(validScope(&project.Scope), "scope"), f.errorAt(validGlobs(project.Secrets), "secrets"),
		f.errorAt(validBudget(project.Budget.Budget()), "budget"), f.compile(project.Conditions, project.Limits), f.validOutcomes(project.Prohibited),
	}
	if project.Preset == Observe {
		errs = append(errs, f.errorAt(errors.New("a project's policy cannot switch the guard off; set observe in the user's"), "preset"))
	}
	if err := firstFaults(errs...); err != nil {
		return nil, err
	}
	// Under its own name, a project's limit could drain or renew a counter of the user's.
	for i := range project.Limits {
		project.Limits[i].owner = name
	}
	both := *p
	both.Version += "+" + version(text)
	both.Scopes = p.Scopes.Meet(gate.Scopes{project.Scope, project.Preset.scope()})
	both.Budget = p.Budget.Meet(project.Budget.Budget())
	both.Secrets = slices.Concat(p.Secrets, project.Secrets)
	both.Conditions = slices.Concat(p.Conditions, project.Conditions)
	both.Limits = slices.Concat(p.Limits, project.Limits)
	both.Prohibited = slices.Concat(p.Prohibited, project.Prohibited)
	return &both, nil
}
