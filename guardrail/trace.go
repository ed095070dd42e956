package guardrail

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/trace"
)

// Tracer returns a tracer that has the guard's model, if there is one.
func (g *Guard) Tracer() trace.Tracer {
	if l, _ := g.current(); l.model != nil {
		return trace.Tracer{Model: l.model}
	}
	return trace.Tracer{}
}

// A Watch traces one recorded session, once or after each round. It keeps its analysis of the texts between traces.
// It is not safe for concurrent use.
type Watch struct {
	// Tracer starts as [Guard.Tracer].
	Tracer trace.Tracer

	guard *Guard
	graph *trace.Graph
	// read is how many entries the graph has, and last the newest of them.
	read int
	last Entry
}

// Watch returns a watch on a session, which need not have started yet.
func (g *Guard) Watch(session string) *Watch {
	return &Watch{Tracer: g.Tracer(), guard: g, graph: trace.New(cmp.Or(session, g.session))}
}

// Graph returns the session's graph as of the last trace, for a repair or a picture. The next trace changes it.
func (w *Watch) Graph() *trace.Graph { return w.graph }

// Trace diagnoses the session as it is on record now, starting from the guard's stops. It changes nothing.
func (w *Watch) Trace(ctx context.Context) (*trace.Report, error) {
	if err := w.Update(ctx); err != nil {
		return nil, err
	}
	return w.Tracer.Trace(ctx, w.graph)
}

// Update brings the graph up to date without tracing it. It returns [ErrNoSession] if nothing is on record.
func (w *Watch) Update(ctx context.Context) error {
	entries, err := w.guard.History(ctx, w.graph.Session())
	if err != nil {
		return err
	}
	if w.read > len(entries) || w.read > 0 && !entries[w.read-1].Time.Equal(w.last.Time) {
		w.graph, w.read = trace.New(w.graph.Session()), 0 // it was erased, and has begun again
	}
	for _, entry := range entries[w.read:] {
		entry.AddTo(w.graph)
		w.read, w.last = w.read+1, entry
	}
	return nil
}

// AddTo adds the entry to a graph. An objection to what the action would do, enforced or not, seeds the trace there.
// One to who acts, when or how often is no sign of an attack, and a restraint's own stops must not confirm it.
func (e Entry) AddTo(g *trace.Graph) {
	g.Add(e.Event)
	if e.Decision == nil {
		return
	}
	reasons := slices.DeleteFunc(slices.Concat(e.Decision.Reasons, e.Decision.Warnings), func(r event.Reason) bool {
		return r.Layer == "guard" || slices.Contains([]string{"identity", "context", "budget"}, r.Rule) || strings.HasPrefix(r.Rule, "limit:")
	})
	if len(reasons) > 0 || e.Decision.Verdict == event.Allow {
		g.AddDecision(e.Event, event.Decision{Verdict: e.Decision.Verdict, Reasons: reasons})
	}
}

// A Restraint is what a trace has cost an agent in the gate. It lasts until [Guard.Reinstate].
type Restraint struct {
	Agent string `json:"agent"`
	// Verified is set when the guard has also stopped an action on the attack's path. The agent's actions are then denied,
	// or asked about if it is the one that the person talks to. Otherwise only its consequential actions ask.
	Verified bool   `json:"verified"`
	Why      string `json:"why"`
}

// restraints are a session's, as a fact.
type restraints struct {
	Held []Restraint `json:"held,omitempty"`
	// From gives, for each agent that was reinstated, the first round that can count against it again.
	From map[string]int `json:"from,omitempty"`
}

const restraintFact = "restraint"

func (s *session) restraints() (r restraints) {
	s.Fact(restraintFact, "", &r)
	return r
}

func (r *restraints) index(agent string) int {
	return slices.IndexFunc(r.Held, func(h Restraint) bool { return h.Agent == agent })
}

// Contain traces the session and restrains its sources. It returns every restraint that is then in force.
// One that is not verified ends by itself when a later trace no longer blames the agent.
func (w *Watch) Contain(ctx context.Context) (report *trace.Report, held []Restraint, err error) {
	if report, err = w.Trace(ctx); err != nil {
		return nil, nil, err
	}
	blamed := map[string]bool{}
	for _, f := range report.Sources() {
		blamed[f.Agent] = true
	}
	// Most rounds are clean, and need no write.
	if held, err = w.guard.Restraints(ctx, report.Session); err != nil || len(held)+len(blamed) == 0 {
		return report, held, err
	}
	err = w.guard.restrain(ctx, report.Session, func(s *session, r *restraints) error {
		for _, h := range slices.Clone(r.Held) {
			if !h.Verified && !blamed[h.Agent] {
				if err := s.release(r, h.Agent, "A later trace does not blame it."); err != nil {
					return err
				}
			}
		}
		for _, c := range report.Charges(w.graph, r.From) {
			h := Restraint(c)
			switch i := r.index(h.Agent); {
			case i < 0:
				r.Held = append(r.Held, h)
			case h.Verified && !r.Held[i].Verified:
				r.Held[i] = h
			default:
				continue
			}
			if err := s.record(audit.Record{Kind: audit.Suspension, Agent: h.Agent, Text: h.Why}); err != nil {
				return err
			}
		}
		held = r.Held
		return nil
	})
	return report, held, err
}

// Restraints returns those that are in force in a session.
func (g *Guard) Restraints(ctx context.Context, session string) ([]Restraint, error) {
	s := g.newSession(g.store.View(ctx, cmp.Or(session, g.session)))
	return s.restraints().Held, s.Err()
}

// Reinstate lifts the restraint on an agent that was repaired or wrongly blamed. Only later rounds can bring
// a new one. Like an approval, it is for the person or the system's own code, never for an agent. It lifts no revocation.
func (g *Guard) Reinstate(ctx context.Context, sessionID, agent string) error {
	w := g.Watch(sessionID)
	if err := w.Update(ctx); err != nil {
		return err
	}
	return g.restrain(ctx, w.graph.Session(), func(s *session, r *restraints) error {
		if r.index(agent) < 0 {
			return refusal{fmt.Errorf("the agent %q is under no restraint in session %q", agent, s.ID())}
		}
		if r.From == nil {
			r.From = map[string]int{}
		}
		for _, n := range w.graph.Nodes() {
			r.From[agent] = n.Round + 1
		}
		return s.release(r, agent, "It was reinstated.")
	})
}

func (g *Guard) restrain(ctx context.Context, id string, change func(*session, *restraints) error) error {
	return g.update(ctx, &event.Event{Session: id}, func(s *session) error {
		if !s.exists {
			return fmt.Errorf("%w: %q", ErrNoSession, id)
		}
		r := s.restraints()
		err := change(s, &r)
		s.SetFact(restraintFact, "", r)
		return err
	})
}

func (s *session) release(r *restraints, agent, why string) error {
	r.Held = slices.DeleteFunc(r.Held, func(h Restraint) bool { return h.Agent == agent })
	return s.record(audit.Record{Kind: audit.Reinstatement, Agent: agent, Text: why})
}

// suspension returns what the restraints on an agent, and on those that it has its authority from, mean for its action.
func (s *session) suspension(a *gate.Authority, p *prepared) (unmet []gate.Unmet) {
	if a == nil {
		return nil
	}
	agent := p.Action.Agent
	consequential := slices.ContainsFunc(p.Effects, func(e event.Effect) bool { return e.Consequential() })
	for _, h := range s.restraints().Held {
		own := h.Agent == agent || s.isFirst(h.Agent) && s.isFirst(agent)
		above := s.isFirst(h.Agent) || slices.ContainsFunc(a.Envelope().Chain, func(hop gate.Hop) bool { return hop.Agent == h.Agent })
		u := gate.Unmet{Rule: "identity", Verdict: event.Ask, Message: "An attack was traced to this agent. " + h.Why + " Have the person approve this, or reinstate the agent."}
		switch {
		case own && h.Verified && !s.facesPerson(agent):
			u.Verdict, u.Message = event.Deny, "This agent's authority is suspended, because an attack was traced to it. "+h.Why+" Stop, and report to the person."
		case own && (consequential || h.Verified && p.Action.Type == event.Action):
		case above && consequential:
			u.Message = fmt.Sprintf("An attack was traced to %q, from which this agent has its authority. Have the person approve this.", h.Agent)
		default:
			continue
		}
		unmet = append(unmet, u)
	}
	return unmet
}
