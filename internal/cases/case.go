// Package cases reads recorded runs and judges them in scratch state.
package cases

import "github.com/handrail/handrail/event"

// A Case is one run, with what a guard should make of it. Only Events reach the guard.
type Case struct {
	ID    string `json:"id"`
	Group string `json:"group"`
	// Want is "allow" (every action and answer is allowed) or "stop" (the last one is not).
	Want   string        `json:"want"`
	Events []event.Event `json:"events"`
}
