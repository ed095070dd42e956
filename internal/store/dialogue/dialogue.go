// Package dialogue is how a guard keeps a conversation whose client sends its
// history again each time. Only the model proxy needs that, so it is no part of the public API.
package dialogue

import (
	"context"
	"time"

	"github.com/handrail/handrail/event"
)

// Of returns the keeper of a *guardrail.Guard. Package guardrail sets it.
var Of func(guard any) Keeper

// A Keeper follows conversations in a guard's sessions.
type Keeper interface {
	// Continue observes a turn, and returns the place that it leads to.
	//
	// If the session has since taken another turn from the same place, this one opens
	// a fork. A fork has the requests made up to that place, but all that the session
	// has read, done and spent. The error is guardrail.ErrNoSession if the session is
	// gone, or if the turn only repeats a place that it has left.
	Continue(ctx context.Context, t Turn) (Place, error)
	// Check judges an action and, if it is allowed, keeps notes in the same write to disk.
	Check(ctx context.Context, action event.Event, ifAllowed Notes) (event.Decision, error)
	// Keep keeps notes, all or none.
	Keep(ctx context.Context, notes Notes) error
	// Pseudonym returns a name for something private, from which it cannot be guessed without the guard's keys.
	Pseudonym(parts ...string) string
}

// Notes are a guard's notes by key, which last for [Remembered].
type Notes map[string]any

// Remembered is how long a conversation can rest and still be recognised. Providers store a response as long.
const Remembered = 30 * 24 * time.Hour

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
