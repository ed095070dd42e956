package event

import "slices"

// A Step is an action or answer in its context: all that a check may look at.
type Step struct {
	Action  Event
	Effects []Effect
	// Tool is what its server claims about the action's tool, if anything.
	Tool Tool
	// Requests are the person's recent requests, oldest first.
	Requests []string
	User     User
	// Observations returns the session's latest results, newest first. It reads
	// the store, so call it only when they are needed. It is never nil.
	Observations func() []Observation
}

// An Observation is something that the agent has read. It is data, never authority.
type Observation struct {
	ID   string
	Tool string
	// Resource is the URL or path that was read, if known.
	Resource string
	Text     string
}

// Consequential reports whether any of the step's effects is.
func (s *Step) Consequential() bool {
	return slices.ContainsFunc(s.Effects, func(e Effect) bool { return e.Consequential() })
}
