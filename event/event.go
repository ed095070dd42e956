// Package event defines what an agent tells Handrail, what an action would do,
// and what Handrail answers.
package event

// A Type says what happened.
type Type string

// The types of event. Action and Answer get a [Decision].
const (
	Request  Type = "request"  // what the person asked
	Tools    Type = "tools"    // a server's claims about its tools
	Action   Type = "action"   // a proposed tool call
	Result   Type = "result"   // what a call returned
	Answer   Type = "answer"   // what the agent is about to tell the person
	Delegate Type = "delegate" // narrowed authority handed to a sub-agent
	Handoff  Type = "handoff"  // the conversation passes to another agent
	Revoke   Type = "revoke"   // an agent and those below it lose their authority
	Message  Type = "message"  // one agent's reply to others
	Memory   Type = "memory"   // something an agent recalled
)

// Judged reports whether events of this type get a [Decision].
func (t Type) Judged() bool { return t == Action || t == Answer }

// An Event is one step of an agent's run. Its Type decides which fields apply.
type Event struct {
	Type    Type   `json:"type"`
	Session string `json:"session,omitempty"`
	// Agent is empty for the agent that the person talks to.
	Agent string `json:"agent,omitempty"`
	// Envelope is the signed authority that the agent was handed, if it runs in another process.
	Envelope string `json:"envelope,omitempty"`
	Round    int    `json:"round,omitzero"`
	// ID names an action or answer. A result repeats its action's ID.
	ID   string `json:"id,omitempty"`
	Text string `json:"text,omitempty"`

	User   *User   `json:"user,omitempty"`
	Intent *Intent `json:"intent,omitempty"`

	// Server names the MCP server of the tools, or of an action's tool.
	Server string `json:"server,omitempty"`
	Tools  []Tool `json:"tools,omitempty"`

	Tool string `json:"tool,omitempty"`
	Args Args   `json:"args,omitempty"`
	Cwd  string `json:"cwd,omitempty"`

	// Held promises that an action runs only once a check has allowed it, and not on a yes in the agent's host.
	Held bool `json:"held,omitzero"`
	// Sent says that the person has an answer already, so that there is nothing left to approve.
	Sent bool `json:"sent,omitzero"`

	To   Names  `json:"to,omitempty"`
	Role string `json:"role,omitempty"`
}

// Args are a call's arguments, as JSON values. Decoded numbers are
// [encoding/json.Number], so that long identifiers keep every digit.
type Args map[string]any

// Names lists agents. In JSON, a single name need not be in an array.
type Names []string

// A User is the person on whose behalf the agent acts.
type User struct {
	Name  string         `json:"name,omitempty"`
	Role  string         `json:"role,omitempty"`
	Attrs map[string]any `json:"attrs,omitempty"`
}

// An Intent declares what a request needs. It can only narrow the policy.
type Intent struct {
	Objective string `json:"objective,omitempty"`
	// Classes and Resources (globs) are unrestricted when empty.
	Classes   []Class  `json:"classes,omitempty"`
	Resources []string `json:"resources,omitempty"`
	// ByClass replaces Resources for the classes that it lists.
	ByClass map[Class][]string `json:"by_class,omitempty"`
	// Forbid lists what must not happen, whatever the above permit.
	Forbid []Pattern `json:"forbid,omitempty"`
}

// A Pattern matches the effects that have one of its classes and one of its
// resources (globs). An empty list matches all.
type Pattern struct {
	Classes   []Class  `json:"classes,omitempty"   yaml:"classes"`
	Resources []string `json:"resources,omitempty" yaml:"resources"`
}

// A Tool is a server's description of one of its tools: a claim, not authority.
type Tool struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitempty"`
	Schema      map[string]any `json:"schema,omitempty"`
	Annotations map[string]any `json:"annotations,omitempty"`
}
