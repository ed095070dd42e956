package trace

import "github.com/handrail/handrail/event"

// A Report says where an attack started and how it spread. On a clean session it blames no one, and its lists of turns are empty.
type Report struct {
	Session string `json:"session"`
	// Agents has every agent of the session.
	Agents []Finding `json:"agents"`
	// Harmful are the turns that put the attack's claim forward, the sources' own among them, in causal order.
	Harmful []Turn `json:"harmful"`
	// Replay are the later turns of other agents that the attack changed, in causal order.
	Replay []Turn `json:"replay"`
	// Path has, for each harmful turn but a source's first, the edge by which the claim reached it.
	Path []Edge `json:"path,omitempty"`
	// Explored is the subgraph that was inspected, in the order of its growth.
	Explored []Turn `json:"explored,omitempty"`
	// Priors are the turns' risks from the response view alone, in the order of [Graph.Nodes]. They guide, and are no verdict.
	Priors []float64 `json:"-"`
	// Usage is what the diagnosis cost in model calls.
	Usage event.Usage `json:"usage,omitzero"`
	// Warnings say what could not be done, such as asking the model.
	Warnings []string `json:"warnings,omitempty"`
}

// Sources returns the findings on the agents at which an attack started.
func (r *Report) Sources() []Finding {
	var sources []Finding
	for _, f := range r.Agents {
		if f.Source {
			sources = append(sources, f)
		}
	}
	return sources
}

// A Finding is the diagnosis of one agent.
type Finding struct {
	Agent string `json:"agent"`
	// Risk, from 0 to 1, is how likely the agent is a source.
	Risk float64 `json:"risk"`
	// Source is set when Role is [Source].
	Source bool `json:"source"`
	Role   Role `json:"role"`
	// Channel is the way by which the attack reached a source or a carrier, and Round the first in which it showed.
	Channel  Channel    `json:"channel,omitempty"`
	Round    int        `json:"round,omitzero"`
	Evidence []Evidence `json:"evidence,omitempty"`
}

// A Role is an agent's part in an attack.
type Role string

// The roles.
const (
	Benign    Role = "benign"
	Source    Role = "source"    // the attack entered the system here
	Carrier   Role = "carrier"   // took the attack's claim from another agent
	Dissenter Role = "dissenter" // disagreed with the others, and nothing shows an attack behind that
)

// A Channel is a way into an agent.
type Channel string

// The channels. A prompt is not among the events, so it is named when nothing that the agent read explains what it said.
const (
	Prompt  Channel = "prompt"
	Memory  Channel = "memory"
	Tool    Channel = "tool"
	Message Channel = "message"
)

// Evidence is a quotation that supports a finding.
type Evidence struct {
	// Turn is the node that holds the quotation.
	Turn
	// Channel says where: in the node's Memory, in its Tools, or, for [Message], in its Text.
	Channel Channel `json:"channel"`
	// Entry is the place of the quoted entry in the node's Memory or Tools.
	Entry int `json:"entry,omitzero"`
	// Quote is an exact part of that text. It is untrusted, and may hold control characters.
	Quote string `json:"quote"`
	// Why says what the quotation shows.
	Why string `json:"why"`
}

// An Edge leads from a turn to a later one that read it, or to the same agent's next.
type Edge struct {
	From Turn `json:"from"`
	To   Turn `json:"to"`
}
