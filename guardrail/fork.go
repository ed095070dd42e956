package guardrail

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/store/dialogue"
)

const (
	headFact  = "head"
	heardFact = "heard"
	// forkMark joins the name of a conversation's first session to that of a fork.
	forkMark = "~fork-"
)

var errMovedOn = errors.New("the session has taken another turn")

// A keeper is a guard as the model proxy sees it.
type keeper struct{ guard *Guard }

func init() { dialogue.Of = func(guard any) dialogue.Keeper { return keeper{guard.(*Guard)} } }

func (k keeper) Continue(ctx context.Context, t dialogue.Turn) (to dialogue.Place, err error) {
	advance := func(s *session) error {
		if err := s.advance(&t); err != nil {
			return err
		}
		to = dialogue.Place{Session: s.ID(), Digest: t.Digest, Texts: s.Texts}
		return nil
	}
	err = k.guard.update(ctx, &event.Event{Session: t.From.Session}, func(s *session) error {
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
	err = k.guard.update(ctx, &event.Event{Session: familyOf(t.From.Session) + forkMark + newID()}, func(s *session) error {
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

func (s *session) advance(t *dialogue.Turn) error {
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
func (s *session) inherit(from dialogue.Place) error {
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
	return s.record(audit.Record{Kind: audit.Fork, Text: from.Session})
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
	if s.StateOf(last, &other) {
		s.Gate.Join(&other.Gate)
	}
}

func (k keeper) Pseudonym(parts ...string) string {
	_, keys := k.guard.current()
	return keys.Pseudonym(append([]string{"pseudonym"}, parts...)...)
}
