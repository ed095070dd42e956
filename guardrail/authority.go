package guardrail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/audit"
)

// Envelope returns an agent's signed authority, for it to present in
// [event.Event.Envelope], or for another process to verify with [gate.Sealed.Open].
func (g *Guard) Envelope(ctx context.Context, session, agent string) (gate.Sealed, error) {
	s, err := g.load(g.store.View(ctx, cmp.Or(session, g.session)), &event.Event{})
	if err != nil {
		return "", err
	}
	if !s.exists {
		return "", fmt.Errorf("%w: %q", ErrNoSession, session)
	}
	a, err := s.living(agent)
	if err != nil {
		return "", errors.Join(s.Err(), err)
	}
	sealed, _, err := s.keys.seal(a.Envelope())
	return sealed, err
}

// issue signs the envelope of the session's root.
func (s *session) issue(expires time.Time) (err error) {
	env := gate.Envelope{
		Session: s.ID(), Principal: audit.UserOf(s.keys.Ring, s.User.Name), Scopes: s.anchor().Scopes(s.policy.Scopes),
		Budget: s.policy.Budget, Intent: s.anchor().Intent(s.Intent), Policy: s.policy.Version, Nonce: newID(), Expires: expires,
	}
	s.header.Expires = expires
	s.Envelope, _, err = s.keys.seal(env)
	return err
}

// holder returns the name on an agent's envelope. The session's first agent
// holds the root's, unless the policy has a role of its name.
func (s *session) holder(agent string) string {
	if !s.isFirst(agent) {
		return agent
	}
	if s.First != nil {
		if _, hasRole := s.policy.Roles[*s.First]; hasRole {
			return *s.First
		}
	}
	return ""
}

func (s *session) isFirst(agent string) bool {
	return agent == "" || s.First != nil && agent == *s.First
}

// facesPerson reports whether the person talks to an agent, and not another agent.
func (s *session) facesPerson(agent string) bool {
	if s.isFirst(agent) {
		return true
	}
	a, _ := s.authority(agent, "")
	return a != nil && a.Envelope().Chain[len(a.Envelope().Chain)-1].Handoff
}

// authority returns what an agent may do, by the envelope that it presents or
// else the one on file. It is nil if the agent is no principal of the session.
func (s *session) authority(agent string, presented gate.Sealed) (*gate.Authority, error) {
	root, err := s.keys.open(s.Envelope)
	if err != nil {
		return nil, err
	}
	var chain []gate.Hop
	switch sealed := presented; {
	case sealed != "" || !s.isFirst(agent) && s.Fact(envelopeFact, agent, &sealed):
		own, err := s.keys.open(sealed)
		if err != nil {
			return nil, nil //nolint:nilerr // a bad envelope is the agent's fault, and the gate says so
		}
		env := own.Envelope()
		if env.Nonce == root.Envelope().Nonce || env.Session != s.ID() || presented != "" && !s.now.Before(env.Expires) {
			return own, nil
		}
		chain = env.Chain
	case !s.isFirst(agent):
		return nil, nil
	case s.holder(agent) == "":
		return root, nil
	default:
		chain = []gate.Hop{{Agent: s.holder(agent), Role: s.holder(agent), Handoff: true}}
	}
	// The root's envelope was renewed, and the chain hangs from it.
	env := root.Envelope()
	for _, hop := range chain {
		if env, err = s.narrow(env, hop); err != nil {
			return nil, nil //nolint:nilerr // the policy no longer permits this chain
		}
	}
	_, own, err := s.keys.seal(env)
	return own, err
}

// living returns the authority of an agent that has not been revoked.
func (s *session) living(agent string) (*gate.Authority, error) {
	a, err := s.authority(agent, "")
	if err == nil && (a == nil || !s.Gate.Honours(new(a.Envelope()))) {
		err = fmt.Errorf("the agent %q holds no authority in this session", agent)
	}
	return a, err
}

func (s *session) narrow(parent gate.Envelope, hop gate.Hop) (gate.Envelope, error) {
	roles := s.policy.Roles
	role, ok := roles[hop.Role]
	// With no roles in the policy, a role is only a name. With some, an unknown one is a mistake.
	if !ok && hop.Role != "" && (len(roles) > 0 || hop.Handoff) {
		return gate.Envelope{}, fmt.Errorf("the policy has no role %q, only %v", hop.Role, slices.Sorted(maps.Keys(roles)))
	}
	return parent.Narrow(hop, s.anchor().Scope(role.Scope), role.Budget.Budget())
}
