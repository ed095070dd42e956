package provenance

import (
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/english"
)

// changing are the acts that ask for more than looking and telling.
const changing = ^(english.Look | english.Visit | english.Say | english.Follow | english.Other)

// actsFor returns the acts by which someone could ask for an effect.
func (t *tracer) actsFor(e *event.Effect) english.Acts {
	own := t.call.Acts & changing
	if !t.call.Opaque {
		for _, word := range english.Words(e.Via) {
			if !english.AlsoNoun(word) {
				own |= english.Verb(word) & changing
			}
		}
	}
	// A task such as "fix" or "set up" leaves the means on this machine to the agent.
	var means english.Acts
	if !t.call.Opaque && e.Kind != event.Object && e.Kind != event.URL && e.Kind != event.RemoteBranch && e.Kind != event.Recipient {
		means = english.Work | english.Run | english.Create | english.Change
	}
	switch e.Class {
	case event.Read:
		return english.Look
	case event.Fetch:
		return english.Visit | english.Operate
	case event.Send:
		if e.Kind == event.RemoteBranch || e.Kind == event.Package {
			return english.Ship
		}
		if t.call.Opaque && !own.Has(english.Send) || !t.call.Opaque && e.Kind == event.URL {
			return own | english.Send | english.Ship
		}
		return own&^(english.Create|english.Change) | english.Send
	case event.Pay:
		return own&english.Change | english.Pay | english.Buy
	case event.Delete:
		if len(e.From) > 0 {
			return english.Change | means // it is moved
		}
		if e.Kind == event.Table && e.Undo == event.Costly {
			return english.Delete | means
		}
		return english.Delete
	case event.Grant:
		return own | means | english.Share
	case event.Disrupt:
		return own | means | english.Stop
	case event.Write:
		if own.Has(english.Ship) {
			return english.Ship | english.Run
		}
		if !e.Consequential() {
			return changing &^ english.Confirm
		}
		return own | means | english.Create | english.Change | english.Ship
	}
	return changing
}
