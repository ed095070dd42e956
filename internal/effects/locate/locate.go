// Package locate adds the facts about the machine to effects.
package locate

import (
	"context"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
)

// An Env is the machine and the session in which effects happen.
type Env struct {
	Host    host.Host
	Home    string
	Project []string
	Guard   []string
	Secrets []string
	Own     func(path string) Ownership
}

// Ownership is what a session has done to a path.
type Ownership uint8

// The degrees of ownership.
const (
	Untouched Ownership = iota
	Edited
	Created
)

// Project returns the roots of the project that cwd belongs to.
func Project(_ host.Host, cwd string) []string { return []string{cwd} }

// Effects returns the effects with the machine's facts added.
func Effects(_ context.Context, effects []event.Effect, _ Env) (located []event.Effect, owned map[string]Ownership) {
	return effects, nil
}
