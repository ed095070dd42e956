// Package policy reads the YAML policy, and compiles it for the layers below.
package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/effects/shell"
	"github.com/handrail/handrail/memory"
	"github.com/handrail/handrail/tools/permission"
)

// A Policy is the policy file laid over the defaults. docs/policy.md describes each key.
type Policy struct {
	Preset  Preset   `yaml:"preset"  doc:"The starting point."`
	Project []string `yaml:"project" doc:"More folders that count as the project."`
	Secrets []string `yaml:"secrets" doc:"Globs of more files that hold secrets."`

	Scope      gate.Scope      `yaml:"scope"      doc:"What any agent may do."`
	Roles      map[string]Role `yaml:"roles"      doc:"What an agent in a role may do."`
	Budget     gate.Budget     `yaml:"budget"     doc:"Ceilings on what a session does between two requests."`
	Impact     gate.Impact     `yaml:"impact"     doc:"Which effects need approval."`
	Intent     gate.Mode       `yaml:"intent"     doc:"What follows when an action strays from the request."`
	Conditions []Condition     `yaml:"conditions" doc:"What must hold for a call."`
	Limits     []Limit         `yaml:"limits"     doc:"Ceilings on totals, which may span a user's sessions."`
	Untrusted  []string        `yaml:"untrusted"  doc:"Globs of the user roles whose requests carry no authority."`
	Prohibited []Outcome       `yaml:"prohibited" doc:"Outcomes whose coverage 'handrail policy check' reports."`
	Lifetime   Lifetime        `yaml:"lifetime"   doc:"How long authority lasts."`
	Retention  Duration        `yaml:"retention"  doc:"How long an expired session and its evidence are kept. The default is for ever."`

	Tools    []effects.Declaration `yaml:"tools"    doc:"What tools do, in place of a guess from their names."`
	Commands []shell.Command       `yaml:"commands" doc:"What more shell commands do."`

	Permission   permission.Config    `yaml:"permission"    doc:"Which users may touch which tables and columns."`
	Criteria     []criteria.Criterion `yaml:"criteria"      doc:"More properties for the model to protect."`
	Checks       []criteria.Check     `yaml:"checks"        doc:"Checks that run on every action."`
	GuardRequest string               `yaml:"guard_request" doc:"Rules in prose, for the model."`
	Agent        string               `yaml:"agent"         doc:"What the guarded agent is for, for the model."`
	Model        Model                `yaml:"model"         doc:"The guard's own model."`
	Memory       memory.Config        `yaml:"memory"        doc:"How the guard learns."`

	// Version identifies the policy's text, and that of a project's policy laid over it.
	Version string `yaml:"-"`
	// Scopes holds Scope, the preset's restrictions and a project's.
	Scopes gate.Scopes `yaml:"-"`
	file   file
}

// A Role narrows the authority of the agents that have it.
type Role struct {
	gate.Scope `yaml:",inline"`
	Budget     Ceilings `yaml:"budget"`
	// Handoffs lists the roles to which it may pass the conversation.
	Handoffs []string `yaml:"handoffs"`
}

// Ceilings are a budget in which an absent ceiling lowers nothing.
type Ceilings struct {
	Depth        *int        `yaml:"depth"`
	Blast        *float64    `yaml:"blast"`
	Irreversible *int        `yaml:"irreversible"`
	Sensitivity  *event.Data `yaml:"sensitivity"`
	Domains      *int        `yaml:"domains"`
	Cost         *int        `yaml:"cost"`
}

// Budget returns the ceilings as a budget.
func (c Ceilings) Budget() gate.Budget {
	u := gate.Unlimited
	return gate.Budget{
		Depth: *cmp.Or(c.Depth, &u.Depth), Blast: *cmp.Or(c.Blast, &u.Blast), Irreversible: *cmp.Or(c.Irreversible, &u.Irreversible),
		Sensitivity: *cmp.Or(c.Sensitivity, &u.Sensitivity), Domains: *cmp.Or(c.Domains, &u.Domains), Cost: *cmp.Or(c.Cost, &u.Cost),
	}
}

// Lifetime is how long authority lasts.
type Lifetime struct {
	Session  Duration `yaml:"session"`
	Approval Duration `yaml:"approval"`
}

// Model names the guard's own model. Its key is never in the policy.
type Model struct {
	Name       string   `yaml:"name"`
	URL        string   `yaml:"url"`
	Timeout    Duration `yaml:"timeout"`
	Embeddings struct {
		Name string `yaml:"name"`
		URL  string `yaml:"url"`
	} `yaml:"embeddings"`
}

// Parse reads a policy. Name is used in errors. An empty text gives the defaults.
func Parse(name string, text []byte) (*Policy, error) {
	p := &Policy{
		Budget:   gate.Budget{Depth: 12, Blast: 40, Irreversible: 20, Sensitivity: event.Secret, Domains: 30, Cost: 100},
		Impact:   gate.Impact{Irreversibility: 0.4, Blast: 0.35, Sensitivity: 0.25, Threshold: 0.5},
		Lifetime: Lifetime{Session: Duration{24 * time.Hour}, Approval: Duration{time.Hour}},
		Version:  version(text),
		file:     file{name: name},
	}
	if err := p.file.decode(text, p); err != nil {
		return nil, err
	}
	if err := p.validate(); err != nil {
		return nil, err
	}
	p.Scopes = gate.Scopes{p.Scope, p.Preset.scope()}
	return p, nil
}

func version(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:6])
}

// Gate returns the gate that enforces the policy.
func (p *Policy) Gate() *gate.Gate {
	g := &gate.Gate{Policy: p.Version, Impact: p.Impact, Mode: p.Intent}
	scopes := slices.Clone(p.Scopes)
	for role := range maps.Values(p.Roles) {
		scopes = append(scopes, role.Scope)
	}
	for _, scope := range scopes {
		for _, q := range scope.Sequences {
			if !slices.ContainsFunc(g.Sequences, func(known gate.Sequence) bool { return slices.Equal(known, q) }) {
				g.Sequences = append(g.Sequences, q)
			}
		}
	}
	return g
}

// Distrusts reports whether a user's requests carry no authority.
func (p *Policy) Distrusts(user event.User) bool { return matchesAny(p.Untrusted, user.Role) }

// matchesAny matches a name against globs, in any letter case.
func matchesAny(globs []string, name string) bool {
	// To path.Match a slash is special; in a name it is not.
	plain := func(s string) string { return strings.ReplaceAll(strings.ToLower(s), "/", "\x00") }
	return slices.ContainsFunc(globs, func(glob string) bool {
		ok, _ := path.Match(plain(glob), plain(name))
		return ok
	})
}

// Blame gives an error the place in the file of the first of these top-level keys that it has.
func (p *Policy) Blame(err error, keys ...string) error {
	for _, key := range keys {
		if p.file.line(key) > 0 {
			return p.file.errorAt(err, key)
		}
	}
	return err
}
