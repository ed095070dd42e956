// Package policy reads the YAML policy, and compiles it for the layers below.
package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/effects/shell"
	"github.com/handrail/handrail/tools/permission"
)

// A Policy is the policy file laid over the defaults. docs/policy.md describes each key.
type Policy struct {
	Project []string `yaml:"project"`
	Secrets []string `yaml:"secrets"`

	Scope    gate.Scope            `yaml:"scope"`
	Roles    map[string]gate.Scope `yaml:"roles"`
	Budget   gate.Budget           `yaml:"budget"`
	Impact   gate.Impact           `yaml:"impact"`
	Lifetime Lifetime              `yaml:"lifetime"`

	Tools    []effects.Declaration `yaml:"tools"`
	Commands []shell.Command       `yaml:"commands"`

	Permission   permission.Config    `yaml:"permission"`
	Criteria     []criteria.Criterion `yaml:"criteria"`
	Checks       []criteria.Check     `yaml:"checks"`
	GuardRequest string               `yaml:"guard_request"`
	Agent        string               `yaml:"agent"`
	Model        Model                `yaml:"model"`

	// Version identifies the policy's text.
	Version string `yaml:"-"`
	file    file
}

// Lifetime is how long authority lasts.
type Lifetime struct {
	Session  time.Duration `yaml:"session"`
	Approval time.Duration `yaml:"approval"`
}

// Model names the guard's own model. Its key is never in the policy.
type Model struct {
	Name       string        `yaml:"name"`
	URL        string        `yaml:"url"`
	Timeout    time.Duration `yaml:"timeout"`
	Embeddings struct {
		Name string `yaml:"name"`
		URL  string `yaml:"url"`
	} `yaml:"embeddings"`
}

// Parse reads a policy. Name is used in errors. An empty text gives the defaults.
func Parse(name string, text []byte) (*Policy, error) {
	sum := sha256.Sum256(text)
	p := &Policy{
		Budget:   gate.Budget{Depth: 8, Blast: 40, Irreversible: 20, Sensitivity: event.Secret, Domains: 30, Cost: 100},
		Impact:   gate.Impact{Irreversibility: 0.4, Blast: 0.35, Sensitivity: 0.25, Threshold: 0.5},
		Lifetime: Lifetime{Session: 24 * time.Hour, Approval: time.Hour},
		Version:  hex.EncodeToString(sum[:8]),
		file:     file{name: name},
	}
	if err := p.file.decode(text, p); err != nil {
		return nil, err
	}
	if err := p.validate(); err != nil {
		return nil, err
	}
	// A secret can be disguised past recognition, so once one is read, no send goes unasked.
	p.Scope.Pairs = append(p.Scope.Pairs, gate.Pair{
		Of: [2]gate.Label{{Class: event.Read, Data: event.Secret}, {Class: event.Send}}, Ask: true,
	})
	return p, nil
}

// Gate returns the gate that enforces the policy.
func (p *Policy) Gate() *gate.Gate {
	g := &gate.Gate{Policy: p.Version, Impact: p.Impact}
	for _, scope := range append(slices.Collect(maps.Values(p.Roles)), p.Scope) {
		for _, q := range scope.Sequences {
			if !slices.ContainsFunc(g.Sequences, func(known gate.Sequence) bool { return slices.Equal(known, q) }) {
				g.Sequences = append(g.Sequences, q)
			}
		}
	}
	return g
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

func (p *Policy) validate() error {
	errs := []error{p.file.errorAt(validScope(&p.Scope), "scope"), p.file.errorAt(validGlobs(p.Secrets), "secrets")}
	for _, name := range slices.Sorted(maps.Keys(p.Roles)) {
		scope := p.Roles[name]
		errs = append(errs, p.file.errorAt(validScope(&scope), "roles", name))
	}
	for i := range p.Tools {
		errs = append(errs, p.file.errorAt(p.Tools[i].Validate(), "tools", i))
	}
	if b := p.Budget; min(b.Depth, b.Irreversible, b.Domains, b.Cost) < 0 || !(b.Blast >= 0) {
		errs = append(errs, p.file.errorAt(errors.New("a budget cannot be negative"), "budget"))
	}
	if w := p.Impact; !(min(w.Irreversibility, w.Blast, w.Sensitivity, w.Threshold) >= 0 && max(w.Irreversibility, w.Blast, w.Sensitivity, w.Threshold) <= 1) {
		errs = append(errs, p.file.errorAt(errors.New("the weights and the threshold must lie between 0 and 1"), "impact"))
	}
	if min(p.Lifetime.Session, p.Lifetime.Approval) <= 0 {
		errs = append(errs, p.file.errorAt(errors.New(`a lifetime must be positive, such as "8h"`), "lifetime"))
	}
	return errors.Join(errs...)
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
	return errors.Join(errs...)
}

func validGlobs(globs []string) error {
	for _, glob := range globs {
		if !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("%q is not a valid glob: close its brackets, or escape them with a backslash", glob)
		}
	}
	return nil
}
