package guardrail

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/effects"
)

// Delegate gives the agent named to the authority of the agent named from,
// narrowed by a role of the policy. With no role, only the budget narrows.
func (g *Guard) Delegate(ctx context.Context, session, from, to, role string) error {
	return g.Observe(ctx, event.Event{Type: event.Delegate, Session: session, Agent: from, To: event.Names{to}, Role: role})
}

// issue signs the envelope of the session's first agent.
func (s *session) issue(expires time.Time) (err error) {
	p := s.guard.policy
	env := gate.Envelope{
		Session: s.ID(), Principal: s.User.Name, Scopes: []gate.Scope{s.anchored(p.Scope)},
		Budget: p.Budget, Policy: p.Version, Nonce: newID(), Expires: expires,
	}
	if s.Intent != nil && len(s.Intent.Classes)+len(s.Intent.Resources) > 0 {
		env.Intent = &event.Intent{Classes: s.Intent.Classes, Resources: s.anchor(s.Intent.Resources)}
	}
	s.Envelope, _, err = s.guard.seal(env)
	return err
}

func (s *session) anchored(scope gate.Scope) gate.Scope {
	scope.Resources, scope.Forbid = s.anchor(scope.Resources), slices.Clone(scope.Forbid)
	for i := range scope.Forbid {
		scope.Forbid[i].Resources = s.anchor(scope.Forbid[i].Resources)
	}
	return scope
}

// anchor adds, for each glob, what it means as a path in the project or the
// home folder. A folder stands for all that is in it.
func (s *session) anchor(globs []string) []string {
	all := slices.Clone(globs)
	literal := strings.NewReplacer("[", `\[`, "{", `\{`, "*", `\*`, "?", `\?`)
	for _, glob := range globs {
		for _, root := range append(s.project(), "") {
			path := effects.Abs(glob, literal.Replace(root), literal.Replace(s.guard.env.Home))
			if !strings.Contains(path, "*") {
				path += "/**"
			}
			if !slices.Contains(all, path) {
				all = append(all, path)
			}
		}
	}
	return all
}

// holder returns the name under which an agent's envelope is kept.
func (s *session) holder(agent string) string {
	if s.Root != nil && agent == *s.Root {
		return ""
	}
	return agent
}

// authority returns what an agent may do, or nil if it is no principal of the session.
func (s *session) authority(agent string) (*gate.Authority, error) {
	root, err := s.guard.unseal(s.Envelope)
	if err != nil || s.holder(agent) == "" {
		return root, err
	}
	var sealed gate.Sealed
	if !s.Fact(envelopeFact, agent, &sealed) {
		return nil, nil
	}
	own, err := s.guard.unseal(sealed)
	if err != nil {
		return nil, err
	}
	if env := own.Envelope(); env.Nonce == root.Envelope().Nonce || env.Session != s.ID() {
		return own, nil
	}
	// The root's envelope was renewed, and the chain hangs from it.
	env := root.Envelope()
	for _, hop := range own.Envelope().Chain {
		if env, err = s.narrow(env, hop); err != nil {
			return nil, nil //nolint:nilerr // the policy no longer permits this chain
		}
	}
	_, own, err = s.guard.seal(env)
	return own, err
}

func (s *session) narrow(parent gate.Envelope, hop gate.Hop) (gate.Envelope, error) {
	roles := s.guard.policy.Roles
	scope, ok := roles[hop.Role]
	// With no roles in the policy, a role is only a name. With some, an unknown one is a mistake.
	if !ok && hop.Role != "" && len(roles) > 0 {
		return gate.Envelope{}, fmt.Errorf("the policy has no role %q, only %v", hop.Role, slices.Sorted(maps.Keys(roles)))
	}
	return parent.Narrow(hop, s.anchored(scope))
}

func (s *session) delegate(e *event.Event) error {
	to := e.To[0]
	parent, err := s.authority(e.Agent)
	if err != nil {
		return err
	}
	if parent == nil {
		return fmt.Errorf("cannot delegate to %q: %q holds no authority in this session", to, e.Agent)
	}
	if s.holder(to) == "" || slices.ContainsFunc(parent.Envelope().Chain, func(h gate.Hop) bool { return h.Agent == to }) {
		return fmt.Errorf("cannot delegate to %q: it is already in the chain", to)
	}
	env, err := s.narrow(parent.Envelope(), gate.Hop{Agent: to, Role: e.Role})
	if err != nil {
		return fmt.Errorf("cannot delegate to %q: %w", to, err)
	}
	sealed, _, err := s.guard.seal(env)
	if err != nil {
		return err
	}
	s.SetFact(envelopeFact, to, sealed)
	return s.record(evidence{Kind: "delegation", Agent: e.Agent, To: to, Role: e.Role})
}
