package guardrail

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/host"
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

// Clone copies the parts that are changed in place.
func (s snapshot) Clone() snapshot {
	s.Gate.Holds, s.Gate.Progress = slices.Clone(s.Gate.Holds), maps.Clone(s.Gate.Progress)
	if s.Project != nil {
		s.Project = new(slices.Clone(*s.Project))
	}
	return s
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
	if s.header, s.snapshot, s.exists = store.Snapshot[snapshot](db); db.Err() != nil {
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

// clockFell returns how far the clock has gone back since the session last changed, if that is more than clocks drift.
func (s *session) clockFell() time.Duration {
	const drift = 5 * time.Minute
	if fall := time.Unix(s.Latest, 0).Sub(s.now); fall > drift {
		return fall.Round(time.Minute)
	}
	return 0
}
