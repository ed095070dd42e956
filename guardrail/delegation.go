package guardrail

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/audit"
)

// Delegate gives the agent named to the authority of the agent named from,
// narrowed by a role of the policy. With no role, only the budget narrows.
// A role that ends in "?" applies if the policy has it, and is otherwise no role.
func (g *Guard) Delegate(ctx context.Context, session, from, to, role string) error {
	return g.Observe(ctx, event.Event{Type: event.Delegate, Session: session, Agent: from, To: event.Names{to}, Role: role})
}

// pass carries out a delegation or a handoff.
func (s *session) pass(e *event.Event) error {
	role, optional := strings.CutSuffix(e.Role, "?")
	if _, known := s.policy.Roles[role]; optional && !known && len(s.policy.Roles) > 0 {
		role = ""
	}
	hop := gate.Hop{Agent: e.To[0], Role: role, Handoff: e.Type == event.Handoff}
	if _, named := s.policy.Roles[hop.Agent]; hop.Role == "" && (named || hop.Handoff) {
		hop.Role = hop.Agent
	}
	env, err := s.envelopeFor(e.Agent, hop)
	if err != nil {
		return refusal{fmt.Errorf("%s to %q: %w", e.Type, hop.Agent, err)}
	}
	sealed, _, err := s.keys.seal(env)
	if err != nil {
		return err
	}
	s.SetFact(envelopeFact, hop.Agent, sealed)
	kind := audit.Delegation
	if hop.Handoff {
		kind = audit.Handoff
	}
	return s.record(audit.Record{Kind: kind, Agent: e.Agent, To: hop.Agent, Role: hop.Role})
}

func (s *session) envelopeFor(from string, hop gate.Hop) (gate.Envelope, error) {
	giver, err := s.living(from)
	if err != nil {
		return gate.Envelope{}, err
	}
	parent := giver.Envelope()
	inChain := func(env gate.Envelope, agent string) bool {
		return agent == "" || slices.ContainsFunc(env.Chain, func(h gate.Hop) bool { return h.Agent == agent })
	}
	current, err := s.authority(hop.Agent, "")
	switch {
	case err != nil:
		return parent, err
	case slices.Contains(s.Gate.Revoked, hop.Agent):
		return parent, errors.New("it was revoked")
	case hop.Handoff && !s.facesPerson(from):
		return parent, fmt.Errorf("%q is a sub-agent, which has no conversation to hand off", from)
	case hop.Handoff && current != nil && (!s.facesPerson(hop.Agent) || roleOf(current.Envelope()) != hop.Role):
		return parent, errors.New("it already holds other authority")
	case hop.Handoff:
		role := roleOf(parent)
		if edges := s.policy.Roles[role].Handoffs; len(parent.Chain) > 0 && !slices.Contains(edges, hop.Role) {
			return parent, fmt.Errorf("the policy lets the role %q hand off to %v only", role, edges)
		}
		root, err := s.keys.open(s.Envelope)
		if err != nil {
			return parent, err
		}
		parent = root.Envelope()
	case s.isFirst(hop.Agent) || inChain(parent, hop.Agent):
		return parent, errors.New("it is already in the chain")
	case current != nil && !inChain(current.Envelope(), s.holder(from)):
		return parent, errors.New("it already holds authority from another agent")
	}
	return s.narrow(parent, hop)
}

func roleOf(env gate.Envelope) string {
	if len(env.Chain) == 0 {
		return ""
	}
	return env.Chain[len(env.Chain)-1].Role
}

// revoke ends an agent's authority. Revoking the root ends the session.
func (s *session) revoke(agent string) error {
	if a, err := s.authority(agent, ""); err != nil {
		return err
	} else if a == nil || !s.exists {
		return refusal{fmt.Errorf("cannot revoke: there is no agent %q in a session %q", agent, s.ID())}
	}
	if agent != "" {
		agent = s.holder(agent)
	}
	if s.Gate.Revoke(agent); agent == "" {
		s.header.Expires = s.now
		for _, h := range s.Gate.Holds {
			s.DeleteApproval(h.ID)
		}
	}
	return s.record(audit.Record{Kind: audit.Revocation, Agent: agent})
}

// ErrRefused is matched by the error for a delegation, handoff, revocation or grant that the rules do not permit.
var ErrRefused = errors.New("refused")

type refusal struct{ error }

func (refusal) Is(target error) bool { return target == ErrRefused }
