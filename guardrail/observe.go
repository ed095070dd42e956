package guardrail

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/provenance"
	"github.com/handrail/handrail/internal/secrets"
)

// Observe records an event that needs no decision: a request, a result, a
// list of tools, a delegation, a handoff, a revocation, a message or a memory.
//
// After an error the guard has not seen the event, and the agent should not either.
func (g *Guard) Observe(ctx context.Context, e event.Event) error {
	if err := e.Validate(); err != nil {
		return err
	}
	if e.Type.Judged() {
		return fmt.Errorf("an %s event needs a decision: pass it to Check", e.Type)
	}
	e.Session = cmp.Or(e.Session, g.session)
	if e.Cwd != "" {
		if err := g.complete(&e); err != nil {
			return err
		}
	}
	return g.update(ctx, &e, func(s *session) error {
		switch {
		case e.Type == event.Request && s.facesPerson(e.Agent):
			return s.request(&e)
		case e.Type == event.Result:
			return s.result(&e)
		case e.Type == event.Delegate || e.Type == event.Handoff:
			return s.pass(&e)
		case e.Type == event.Revoke:
			return s.revoke(e.Agent)
		case e.Type == event.Tools:
			for _, tool := range e.Tools {
				tool.Description = s.mask(tool.Description)
				s.SetFact(toolFact, tool.Name, tool)
			}
		default:
			// What agents tell each other or recall is data. So is a sub-agent's task.
			label := strings.TrimSpace(string(e.Type) + " " + e.Agent)
			s.addSource(provenance.Source{ID: cmp.Or(e.ID, label), Tool: string(e.Type), Document: label, Text: e.Text})
		}
		return nil
	})
}

// request renews the session's authority and budget.
func (s *session) request(e *event.Event) error {
	if e.User != nil {
		s.User = *e.User
		s.User.Attrs = secrets.Masker{Text: s.mask}.Fields(s.User.Attrs)
		if user := audit.UserOf(s.keys.Ring, s.User.Name); user != "" {
			s.SetFact(audit.UserFact, user, true)
		}
	}
	if e.Intent != nil {
		s.Intent = new(*e.Intent)
		s.Intent.Objective = "" // it is kept with the request
	}
	var answer string
	if s.Fact(answerFact, "", &answer) && answer != "" {
		if accepted := provenance.Accepted(answer, e.Text); accepted != "" {
			s.addRequest(provenance.Request{Text: accepted, Proposal: true})
		}
		s.SetFact(answerFact, "", "")
	}
	text := e.Text
	if e.Intent != nil && e.Intent.Objective != "" {
		text += "\n\n" + e.Intent.Objective
	}
	if text != "" {
		s.addRequest(provenance.Request{Text: text})
		s.Sparing = s.Sparing || provenance.Spares(text)
	}
	if slices.Contains(s.Gate.Revoked, "") {
		return nil
	}
	if !s.policy.Distrusts(s.User) {
		s.Gate.Renew()
	}
	return s.issue(s.now.Add(s.policy.Lifetime.Session.Duration))
}

func (s *session) result(e *event.Event) error {
	c := call{Source: provenance.Source{ID: e.ID}}
	if s.Fact(callFact, e.ID, &c) && c.Stop != nil {
		if c.Stop.isRefusal(e.Text) {
			return nil
		}
		if err := s.ran(e.ID, &c); err != nil {
			return err
		}
	}
	s.bindLabels(c.Labels)
	c.Source.Text = e.Text
	s.addSource(c.Source)
	return nil
}
