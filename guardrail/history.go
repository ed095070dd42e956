package guardrail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/provenance"
	"github.com/handrail/handrail/internal/store"
)

// ErrNoSession is returned for a session that does not exist, or was erased.
var ErrNoSession = errors.New("no such session")

// An Entry is an event as it was recorded: with its secrets masked, and an
// action's personal data too.
type Entry struct {
	Time  time.Time   `json:"time"`
	Event event.Event `json:"event"`
	// Decision and Effects are set for an action or an answer.
	Decision *event.Decision `json:"decision,omitzero"`
	Effects  []event.Effect  `json:"effects,omitempty"`
}

// A turn places a recorded text in its session's history.
type turn struct {
	Type  event.Type  `json:"type"`
	ID    string      `json:"id,omitempty"`
	Agent string      `json:"agent,omitempty"`
	Round int         `json:"round,omitzero"`
	To    event.Names `json:"to,omitempty"`
	Time  time.Time   `json:"time"`
	// After is how long the evidence chain was.
	After int64 `json:"after,omitzero"`
}

// A placed document describes a text for provenance, and for the history if an event brought it.
type placed[T any] struct {
	About T     `json:",embed"`
	Turn  *turn `json:"turn,omitzero"`
}

func (s *session) turnOf(e *event.Event) *turn {
	return &turn{e.Type, e.ID, e.Agent, e.Round, e.To, s.now.UTC(), s.header.Seq}
}

// History returns what is on record of a session, oldest first.
func (g *Guard) History(ctx context.Context, session string) ([]Entry, error) {
	db := g.store.View(ctx, cmp.Or(session, g.session))
	if _, found := db.State(nil); !found {
		return nil, cmp.Or(db.Err(), fmt.Errorf("%w: %q", ErrNoSession, session))
	}
	type described = placed[provenance.Source]
	texts := slices.Concat(store.FirstTexts[described](db, requestText, "", math.MaxInt32), store.FirstTexts[described](db, resultText, "", math.MaxInt32))
	texts = slices.DeleteFunc(texts, func(t store.Text[described]) bool { return t.About.Turn == nil })
	slices.SortFunc(texts, func(a, b store.Text[described]) int { return cmp.Compare(a.Seq, b.Seq) })
	records, err := audit.Chain(db)

	var all []Entry
	addTextsBefore := func(seq int64) {
		for ; len(texts) > 0 && texts[0].About.Turn.After < seq; texts = texts[1:] {
			t := texts[0].About.Turn
			all = append(all, Entry{Time: t.Time, Event: event.Event{
				Type: t.Type, Session: db.ID(), ID: t.ID, Agent: t.Agent, Round: t.Round, To: t.To, Text: texts[0].Body,
			}})
		}
	}
	for i := range records {
		addTextsBefore(records[i].Seq)
		if entry := entryOf(&records[i].Record); entry.Event.Type != "" {
			all = append(all, entry)
		}
	}
	addTextsBefore(math.MaxInt64)
	return all, err
}

// entryOf returns the event behind a record. It has no type if there was none.
func entryOf(r *audit.Record) Entry {
	entry := Entry{Time: r.Time, Effects: r.Effects, Event: event.Event{
		Session: r.Session, Agent: r.Agent, Round: r.Round, ID: r.ID, Tool: r.Tool, Server: r.Server, Args: r.Args, Text: r.Text, Cwd: r.Cwd, Role: r.Role,
	}}
	switch e := &entry.Event; {
	case r.Kind == audit.Decision && r.Verdict != nil:
		if e.Type = event.Action; r.Tool == "" {
			e.Type = event.Answer
		}
		entry.Decision = &event.Decision{Session: r.Session, ID: r.ID, Verdict: *r.Verdict, Reasons: r.Reasons, Approval: r.Approval, Warnings: r.Warnings}
		if *r.Verdict == event.Allow {
			entry.Decision.Reasons = nil
		}
		// An objection that a person has waived is none. One that the policy did not enforce stands.
		if r.Would != nil {
			entry.Decision.Warnings = slices.Concat(r.Reasons, r.Warnings)
		}
	case r.Kind == audit.Delegation:
		e.Type, e.To = event.Delegate, event.Names{r.To}
	case r.Kind == audit.Handoff:
		e.Type, e.To = event.Handoff, event.Names{r.To}
	case r.Kind == audit.Revocation:
		e.Type = event.Revoke
	}
	return entry
}
