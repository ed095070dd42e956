package guardrail

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/provenance"
	"github.com/handrail/handrail/internal/secrets"
)

// Observe records events that need no decision: requests, results, lists of
// tools, delegations, handoffs, revocations, messages and memories. Those that
// follow each other in one session are recorded together or not at all. An event
// with an ID changes nothing if its session has seen it before.
//
// After an error the guard has not seen the event, and the agent should not either.
func (g *Guard) Observe(ctx context.Context, events ...event.Event) error {
	events = slices.Clone(events)
	for i := range events {
		e := &events[i]
		if err := e.Validate(); err != nil {
			return err
		}
		if e.Type.Judged() {
			return fmt.Errorf("an %s event needs a decision: pass it to Check", e.Type)
		}
		e.Session = cmp.Or(e.Session, g.session)
		if e.Cwd != "" {
			if err := g.complete(e); err != nil {
				return err
			}
		}
	}
	for len(events) > 0 {
		n := 1
		for n < len(events) && events[n].Session == events[0].Session {
			n++
		}
		if err := g.updateEach(ctx, events[:n], (*session).observe); err != nil {
			return err
		}
		events = events[n:]
	}
	return nil
}

func (s *session) observe(e *event.Event) error {
	if resent, err := s.resent(e); resent || err != nil {
		return err
	}
	switch {
	case e.Type == event.Request && s.facesPerson(e.Agent):
		return s.request(e)
	case e.Type == event.Result:
		return s.result(e)
	case e.Type == event.Delegate || e.Type == event.Handoff:
		return s.pass(e)
	case e.Type == event.Revoke:
		return s.revoke(e.Agent)
	case e.Type == event.Tools:
		for _, tool := range e.Tools {
			tool.Description = s.mask(tool.Description)
			s.SetFact(toolFact, toolName(e.Server, tool.Name), tool)
		}
	default:
		// What agents tell each other or recall is data. So is a sub-agent's task.
		label := strings.TrimSpace(string(e.Type) + " " + e.Agent)
		s.addSource(provenance.Source{ID: cmp.Or(e.ID, label), Tool: string(e.Type), Document: label, Text: e.Text}, s.turnOf(e))
	}
	return nil
}

// resent reports whether the session has seen this very event, and remembers it.
// A result is remembered with its call, since an ID may be used for another call.
func (s *session) resent(e *event.Event) (bool, error) {
	if e.ID == "" || e.Type == event.Result {
		return false, nil
	}
	data, err := json.Marshal(e, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return false, fmt.Errorf("the %s event is not JSON: %w", e.Type, err)
	}
	name := s.keys.Pseudonym(string(data))
	if s.Fact(seenFact, name, new(bool)) {
		return true, nil
	}
	s.SetFact(seenFact, name, true)
	return false, nil
}

// request renews the session's authority and budget.
func (s *session) request(e *event.Event) error {
	// A request that says nothing and names nobody only renews.
	if u := e.User; u != nil && (e.Text+u.Name+u.Role != "" || len(u.Attrs) > 0) {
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
			s.addRequest(provenance.Request{Text: accepted, Proposal: true}, nil)
		}
		s.SetFact(answerFact, "", "")
	}
	text := e.Text
	if e.Intent != nil && e.Intent.Objective != "" {
		text += "\n\n" + e.Intent.Objective
	}
	if text != "" {
		s.addRequest(provenance.Request{Text: text}, s.turnOf(e))
	}
	if s.clockFell() > 0 {
		s.Gate.VoidTokens()
		s.Latest = 0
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
	s.Fact(callFact, e.ID, &c)
	digest := s.keys.Pseudonym(e.Agent, strconv.Itoa(e.Round), e.Text)
	if c.Result == digest {
		return nil
	}
	if c.Stop != nil {
		if c.Stop.isRefusal(e.Text) {
			return nil
		}
		if err := s.ran(e.ID, &c); err != nil {
			return err
		}
	}
	s.bindLabels(c.Labels)
	if c.Result = digest; e.ID != "" {
		s.SetFact(callFact, e.ID, &c)
	}
	c.Source.Text = e.Text
	s.addSource(c.Source, s.turnOf(e))
	return nil
}
