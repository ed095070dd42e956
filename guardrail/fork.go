package guardrail

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/store"
)

// A Place is a point in a conversation that the guard has followed.
type Place struct {
	Session string `json:"session"`
	// Digest identifies the history up to here. It is empty before the first turn.
	Digest string `json:"digest"`
	// Texts is how much the session had been told by then.
	Texts int64 `json:"texts"`
}

// A Turn is a step of a conversation whose client sends its history again each time.
type Turn struct {
	// From is the last place in that history which the guard knows.
	From Place
	// Digest identifies the whole history.
	Digest string
	// Named is set if the client chose the session, which then never forks.
	Named bool
	// Earlier is what the history has before From. Each is observed unless its ID was once in Heard.
	Earlier []event.Event
	// Answer is the allowed answer that was given at From, if the history shows it.
	Answer string
	// Events is what the history has after From, and Heard names it for later turns.
	Events []event.Event
	Heard  []string
}

const (
	headFact  = "head"
	heardFact = "heard"
	// forkMark joins the name of a conversation's first session to that of a fork.
	forkMark = "~fork-"
)

var errMovedOn = errors.New("the session has taken another turn")

// Continue observes a turn, and returns the place that it leads to.
//
// If the session has since taken another turn from the same place, this one opens
// a fork. A fork has the requests made up to that place, but all that the session
// has read, done and spent. The error is [ErrNoSession] if the session is gone,
// or if the turn only repeats a place that it has left.
func (g *Guard) Continue(ctx context.Context, t Turn) (to Place, err error) {
	advance := func(s *session) error {
		if err := s.advance(&t); err != nil {
			return err
		}
		to = Place{s.ID(), t.Digest, s.Texts}
		return nil
	}
	err = g.update(ctx, &event.Event{Session: t.From.Session}, func(s *session) error {
		var head string
		switch s.Fact(headFact, "", &head); {
		case !s.exists && t.From.Digest != "":
			return fmt.Errorf("%w: %q", ErrNoSession, s.ID())
		case head == t.Digest:
			t.Answer = "" // it was dealt with the first time
		case t.Named || head == t.From.Digest:
		case t.Digest == t.From.Digest:
			return fmt.Errorf("%w: %q is past that place", ErrNoSession, s.ID())
		default:
			return errMovedOn
		}
		return advance(s)
	})
	if !errors.Is(err, errMovedOn) {
		return to, err
	}
	err = g.update(ctx, &event.Event{Session: familyOf(t.From.Session) + forkMark + newID()}, func(s *session) error {
		if err := s.inherit(t.From); err != nil {
			return err
		}
		return advance(s)
	})
	return to, err
}

func familyOf(session string) string {
	first, _, _ := strings.Cut(session, forkMark)
	return first
}

func (s *session) advance(t *Turn) error {
	s.catchUp()
	s.SetFact(headFact, "", t.Digest)
	if t.Answer != "" {
		// Of several answers to one request, "yes" accepts the one that the client kept.
		s.SetFact(answerFact, "", s.mask(t.Answer))
	}
	var events []event.Event
	for _, e := range t.Earlier {
		if !s.Fact(heardFact, e.ID, new(bool)) {
			s.SetFact(heardFact, e.ID, true)
			events = append(events, e)
		}
	}
	for _, name := range t.Heard {
		s.SetFact(heardFact, name, true)
	}
	for _, e := range append(events, t.Events...) {
		if e.Session = s.ID(); e.Type == event.Request && !s.now.Before(s.header.Expires) {
			e.ID = "" // saying the same again is how to renew a session that has run out
		}
		if err := e.Validate(); err != nil {
			return err
		}
		if err := s.observe(&e); err != nil {
			return err
		}
	}
	return nil
}

// inherit makes a new session the fork of another.
func (s *session) inherit(from Place) error {
	if !s.StateOf(from.Session, &s.snapshot) {
		return errors.Join(s.Err(), fmt.Errorf("%w: %q", ErrNoSession, from.Session))
	}
	s.Gate.Holds = nil // an approval is for one use, in one session
	for _, kind := range []string{callFact, fileFact, toolFact, markFact, ruleFact, sparedFact, restraintFact, heardFact, audit.UserFact} {
		s.CopyFacts(from.Session, kind)
	}
	s.CopyTexts(from.Session, requestText, from.Texts)
	s.CopyTexts(from.Session, resultText, s.Texts)
	expires := s.now
	if parent, err := s.keys.open(s.Envelope); err == nil {
		expires = parent.Envelope().Expires
	} else if !errors.Is(err, gate.ErrUnknownKey) {
		return fmt.Errorf("the state of session %q was altered: %w", from.Session, err)
	}
	if s.root() != "" {
		if tightened, err := s.guard.inProject(s.layers, s.root()); err == nil { // else its actions are denied
			s.layers = tightened
		}
	}
	if err := s.issue(expires); err != nil {
		return err
	}
	return s.record(audit.Record{Kind: "fork", Text: from.Session})
}

// catchUp takes on what was done and spent in the branch of the conversation
// that moved last, so that going back and forth between branches gains nothing.
func (s *session) catchUp() {
	const kept = 90 * 24 * time.Hour
	key, last := "fork/"+familyOf(s.ID()), familyOf(s.ID())
	if s.Note(key, s.now, &last); last == s.ID() {
		return
	}
	s.SetNote(key, s.now, s.now.Add(kept), s.ID())
	var other snapshot
	if !s.StateOf(last, &other) {
		return
	}
	own, theirs := &s.Gate, &other.Gate
	own.Seen, own.Revoked = joined(own.Seen, theirs.Seen), joined(own.Revoked, theirs.Revoked)
	for name, at := range theirs.Progress {
		if mine, followed := own.Progress[name]; followed {
			own.Progress[name] = max(mine, at)
		}
	}
	own.Spent = gate.Spending{
		Blast: max(own.Spent.Blast, theirs.Spent.Blast), Irreversible: max(own.Spent.Irreversible, theirs.Spent.Irreversible),
		Domains: joined(own.Spent.Domains, theirs.Spent.Domains), Cost: max(own.Spent.Cost, theirs.Spent.Cost),
	}
}

func joined[T comparable](set, more []T) []T {
	return slices.Concat(set, slices.DeleteFunc(more, func(v T) bool { return slices.Contains(set, v) }))
}

// Pseudonym returns a name for something private, from which it cannot be guessed without the guard's keys.
func (g *Guard) Pseudonym(parts ...string) string {
	_, keys := g.current()
	return keys.Pseudonym(append([]string{"pseudonym"}, parts...)...)
}

// SetNotes is like [Guard.SetNote] for several notes, which it keeps together or not at all.
func (g *Guard) SetNotes(ctx context.Context, notes map[string]any, ttl time.Duration) error {
	return g.store.Update(ctx, "note "+newID(), func(db *store.Session) error {
		(&pendingNotes{notes, ttl}).keep(db, g.now())
		return nil
	})
}

// CheckAndNote is [Guard.Check] and, if the action is allowed, [Guard.SetNotes], with one write to disk.
func (g *Guard) CheckAndNote(ctx context.Context, action event.Event, notes map[string]any, ttl time.Duration) (event.Decision, error) {
	return g.Check(context.WithValue(ctx, pendingKey{}, &pendingNotes{notes, ttl}), action)
}

type pendingKey struct{}

type pendingNotes struct {
	notes map[string]any
	ttl   time.Duration
}

func (p *pendingNotes) keep(db *store.Session, now time.Time) {
	for _, key := range slices.Sorted(maps.Keys(p.notes)) { // in one order, so that two writers cannot deadlock
		db.SetNote(key, now, now.Add(p.ttl), p.notes[key])
	}
}

// keepNotes writes the notes that wait for a decision.
func (s *session) keepNotes(ctx context.Context, d *event.Decision) {
	if p, ok := ctx.Value(pendingKey{}).(*pendingNotes); ok && d.Verdict == event.Allow {
		p.keep(s.Session, s.now)
	}
}
