package guardrail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/adaptive"
	"github.com/handrail/handrail/internal/audit"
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
	// First is the name of the session's first agent, once one has acted.
	First *string `json:"first,omitzero"`
	// Project is fixed by the first folder that an event names.
	Project *[]string     `json:"project,omitzero"`
	User    event.User    `json:"user,omitzero"`
	Intent  *event.Intent `json:"intent,omitzero"`
	// Sparing is set once a request has said to leave a file alone.
	Sparing bool `json:"sparing,omitzero"`
	// Unread is the ID of the last result that was too large to index in full.
	Unread *string `json:"unread,omitzero"`
	// Latest is the latest time, in Unix seconds, at which the session has changed.
	Latest int64 `json:"latest,omitzero"`
	// These count what is on record, which saves looking when there is nothing.
	Requests int   `json:"requests,omitzero"`
	Texts    int64 `json:"texts,omitzero"`
	Files    int   `json:"files,omitzero"`
	Marks    int   `json:"marks,omitzero"`
	Rules    int   `json:"rules,omitzero"`
	Outside  int   `json:"outside,omitzero"`
}

// The kinds of fact and of text that a session keeps.
const (
	callFact     = "call"
	fileFact     = "file"
	toolFact     = "tool"
	markFact     = "mark"
	envelopeFact = "envelope"
	answerFact   = "answer"
	ruleFact     = "rule"
	sparedFact   = "spared"
	seenFact     = "seen"

	requestText = "request"
	resultText  = "result"
)

// A session is one session as one event finds it.
type session struct {
	snapshot
	*store.Session
	// layers are those of the policy in force for the session's project.
	*layers
	guard *Guard
	// host is where actions run, and home the person's folder there.
	host   host.Host
	home   string
	keys   *keys
	header store.Header
	exists bool
	// fault is what is wrong with the project's policy.
	fault error
	now   time.Time

	// These are loaded on first use.
	marks     *provenance.Marks
	requests  []provenance.Request
	anyLabels *bool
	labels    map[string]Label
	// after runs once the transaction is over.
	after []func(context.Context) error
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
	db := g.store.View(ctx, action.Session)
	if action.Envelope != "" && action.Agent == "" {
		// An envelope says whose it is. A bad one leaves the action to be denied.
		if a, err := g.newSession(db).keys.open(gate.Sealed(action.Envelope)); err == nil {
			action.Agent = a.Envelope().Agent()
		}
	}
	return g.load(db, action)
}

// update changes the session of an event in one transaction.
func (g *Guard) update(ctx context.Context, e *event.Event, change func(*session) error) error {
	return g.updateEach(ctx, []event.Event{*e}, func(s *session, _ *event.Event) error { return change(s) })
}

// updateEach is like update for several events of one session.
func (g *Guard) updateEach(ctx context.Context, events []event.Event, change func(*session, *event.Event) error) error {
	var s *session
	var opened bool
	var chores []func(context.Context) error
	err := g.store.Update(ctx, events[0].Session, func(db *store.Session) (err error) {
		for i := range events {
			if s, err = g.load(db, &events[i]); err != nil {
				return err
			}
			if err := change(s, &events[i]); err != nil {
				return err
			}
			s.Latest = max(s.Latest, s.now.Unix())
			db.SetState(s.header, &s.snapshot)
			opened, chores = opened || !s.exists, append(chores, s.after...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	// Each new session pays for clearing away a few old ones.
	if age := s.policy.Retention.Duration; age > 0 && opened {
		chores = append(chores, func(ctx context.Context) error {
			_, err := audit.Trail{Store: g.store, Keys: s.keys.Ring}.Prune(ctx, age, s.now, 4)
			return err
		})
	}
	for _, chore := range chores {
		if err := chore(ctx); err != nil {
			g.opts.Log.Warn().Err(err).Msg("the event is recorded, but the upkeep after it failed")
		}
	}
	return nil
}

// teach tells memory what a person made of a stop.
func (s *session) teach(causes []adaptive.Cause, approved bool) {
	if len(causes) > 0 {
		s.after = append(s.after, func(ctx context.Context) error { return s.checks.Feedback(ctx, s.ID(), causes, approved) })
	}
}

func (g *Guard) newSession(db *store.Session) *session {
	s := &session{Session: db, guard: g, host: g.opts.Host, home: g.userHome(), now: g.now()}
	if s.layers, s.keys = g.current(); g.shared {
		s.keys = g.sharedKeys(db)
	}
	return s
}

// load reads a session, opening it if it is new, and brings its envelope up to date.
func (g *Guard) load(db *store.Session, e *event.Event) (s *session, err error) {
	s = g.newSession(db)
	if s.header, s.exists = db.State(&s.snapshot); db.Err() != nil {
		return nil, db.Err()
	}
	opens := e.Type.Judged() || e.Type == event.Delegate || e.Type == event.Handoff || e.Type == event.Request && e.Agent != ""
	if s.First == nil && opens && e.Envelope == "" {
		s.First = new(e.Agent)
	}
	placed := s.place(e)
	if s.root() != "" {
		// A fault in one project's policy denies its actions, and must not end other sessions.
		var tightened *layers
		if tightened, s.fault = g.inProject(s.layers, s.root()); s.fault == nil {
			s.layers = tightened
		}
	}
	if erased := !s.exists && s.header.Seq > 0; erased {
		return s, s.issue(s.header.Expires) // it stays over until a request renews it
	} else if !s.exists {
		return s, s.issue(s.now.Add(s.policy.Lifetime.Session.Duration))
	}
	root, err := s.keys.open(s.Envelope)
	switch {
	case errors.Is(err, gate.ErrUnknownKey):
		return s, s.issue(s.now) // revoking its key ends it likewise
	case err != nil:
		return nil, fmt.Errorf("the state of session %q was altered: %w", s.ID(), err)
	case root.Envelope().Policy != s.policy.Version:
		// A new policy applies from the next event on. History and spending carry over.
		s.Gate.VoidTokens()
		fallthrough
	case placed:
		return s, s.issue(root.Envelope().Expires)
	}
	return s, nil
}

// place fixes the project by the first folder that an event names, and adds
// those that the person gave to an MCP server. It reports whether the project changed.
func (s *session) place(e *event.Event) (changed bool) {
	if e.Cwd == "" || s.Project != nil && (e.Type != event.Message || e.Server == "") {
		return false
	}
	if s.Project == nil {
		s.Project, changed = new([]string), true
	}
	for _, root := range locate.Project(s.host, e.Cwd) {
		if !slices.Contains(*s.Project, root) {
			*s.Project, changed = append(*s.Project, root), true
		}
	}
	return changed
}

// clockFell returns how far the clock has gone back since the session last changed, if that is more than clocks drift.
func (s *session) clockFell() time.Duration {
	const drift = 5 * time.Minute
	if fall := time.Unix(s.Latest, 0).Sub(s.now); fall > drift {
		return fall.Round(time.Minute)
	}
	return 0
}

// root returns the project's main folder, or "".
func (s *session) root() string {
	if s.Project == nil || len(*s.Project) == 0 {
		return ""
	}
	return (*s.Project)[0]
}

// project returns the project's roots, with those that the policy adds.
func (s *session) project() []string {
	var roots []string
	if s.Project != nil {
		roots = slices.Clone(*s.Project)
	}
	for _, folder := range s.policy.Project {
		if root := effects.Abs(folder, cmp.Or(s.root(), "/"), s.home); root != "/" && root != s.home {
			roots = append(roots, root)
		}
	}
	return roots
}

// complete makes an action's folder absolute, and its arguments plain JSON values.
func (g *Guard) complete(action *event.Event) error {
	if dir := effects.Abs(action.Cwd, "", ""); action.Cwd == "" || dir != action.Cwd || dir[0] != '/' {
		here, err := os.Getwd()
		if err != nil {
			return fmt.Errorf(`the action has no "cwd", and the current folder is unknown: %w`, err)
		}
		action.Cwd = effects.Abs(cmp.Or(action.Cwd, "."), effects.Abs(here, "", ""), g.userHome())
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
