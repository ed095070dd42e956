package guardrail

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/effects/locate"
	"github.com/handrail/handrail/internal/provenance"
	"github.com/handrail/handrail/internal/store"
)

// A snapshot is the state that every decision of a session loads. What grows
// with the session is kept apart, as facts and texts, and read only on demand.
type snapshot struct {
	Envelope gate.Sealed `json:"envelope"`
	Gate     gate.State  `json:"gate"`
	// Root is the name of the session's first agent, once one has acted.
	Root *string `json:"root,omitzero"`
	// Project is fixed by the first folder that an event names.
	Project *[]string     `json:"project,omitzero"`
	User    event.User    `json:"user,omitzero"`
	Intent  *event.Intent `json:"intent,omitzero"`
	// These count what is on record, which saves looking when there is nothing.
	Requests int   `json:"requests,omitzero"`
	Texts    int64 `json:"texts,omitzero"`
	Files    int   `json:"files,omitzero"`
	Marks    int   `json:"marks,omitzero"`
}

// The kinds of fact and of text that a session keeps.
const (
	callFact     = "call"
	fileFact     = "file"
	toolFact     = "tool"
	markFact     = "mark"
	envelopeFact = "envelope"
	answerFact   = "answer"

	requestText = "request"
	resultText  = "result"
)

// A session is one session as one event finds it.
type session struct {
	snapshot
	*store.Session
	guard *Guard
	now   time.Time
	marks *provenance.Marks // once loaded
}

// view loads the session of an action without locking it, and completes the action's defaults.
func (g *Guard) view(ctx context.Context, action *event.Event) (*session, error) {
	if err := action.Validate(); err != nil {
		return nil, err
	}
	if !action.Type.Judged() {
		return nil, fmt.Errorf("a %s event gets no decision: pass it to Observe", action.Type)
	}
	if action.Type == event.Action {
		if err := g.complete(action); err != nil {
			return nil, err
		}
	}
	return g.load(g.store.View(ctx, action.Session), action)
}

// update changes the session of an event in one transaction.
func (g *Guard) update(ctx context.Context, e *event.Event, change func(*session) error) error {
	return g.store.Update(ctx, e.Session, func(db *store.Session) error {
		s, err := g.load(db, e)
		if err != nil {
			return err
		}
		if err := change(s); err != nil {
			return err
		}
		db.SetState(&s.snapshot)
		return nil
	})
}

// load reads a session, opening it if it is new, and brings its envelope up to date.
func (g *Guard) load(db *store.Session, e *event.Event) (*session, error) {
	s := &session{Session: db, guard: g, now: g.now()}
	env := gate.Envelope{Expires: s.now.Add(g.policy.Lifetime.Session)}
	if db.State(&s.snapshot) {
		authority, err := g.unseal(s.Envelope)
		if err != nil {
			return nil, err
		}
		env = authority.Envelope()
	}
	if err := db.Err(); err != nil {
		return nil, err
	}
	if s.Root == nil && (e.Agent != "" || e.Type.Judged() || e.Type == event.Delegate) && e.Type != event.Message && e.Type != event.Memory {
		s.Root = &e.Agent
	}
	placed := s.Project == nil && e.Cwd != ""
	if placed {
		s.Project = new(locate.Project(g.env.Host, e.Cwd))
	}
	// A new policy applies from the next event on. History and spending carry over.
	if placed || env.Policy != g.policy.Version {
		return s, s.issue(env.Expires)
	}
	return s, nil
}

// project returns the project's roots, with those that the policy adds.
func (s *session) project() []string {
	var roots []string
	if s.Project != nil {
		roots = slices.Clone(*s.Project)
	}
	base := "/"
	if len(roots) > 0 {
		base = roots[0]
	}
	for _, folder := range s.guard.policy.Project {
		if root := effects.Abs(folder, base, s.guard.env.Home); root != "/" && root != s.guard.env.Home {
			roots = append(roots, root)
		}
	}
	return roots
}

// complete makes an action's folder absolute, and its arguments plain JSON values.
func (g *Guard) complete(action *event.Event) error {
	if dir := effects.Abs(action.Cwd, "", g.env.Home); action.Cwd == "" || dir != action.Cwd || dir[0] != '/' {
		here, err := os.Getwd()
		if err != nil {
			return fmt.Errorf(`the action has no "cwd", and the current folder is unknown: %w`, err)
		}
		action.Cwd = effects.Abs(cmp.Or(action.Cwd, "."), effects.Abs(here, "", ""), g.env.Home)
	}
	if effects.Plain(map[string]any(action.Args)) {
		return nil
	}
	data, err := action.Args.MarshalJSON()
	if err != nil {
		return fmt.Errorf("the action's arguments are not JSON: %w", err)
	}
	action.Args = nil
	return action.Args.UnmarshalJSON(data)
}
