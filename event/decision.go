package event

// A Verdict is Handrail's answer. The zero Verdict denies.
type Verdict uint8

// The verdicts, from strictest to most lenient: min combines two.
const (
	Deny Verdict = iota
	Ask
	Allow
)

// A Decision is the verdict on one action or answer. The zero Decision denies.
type Decision struct {
	Session string   `json:"session"`
	ID      string   `json:"id"`
	Verdict Verdict  `json:"verdict"`
	Reasons []Reason `json:"reasons,omitempty"`
	// Approval identifies the pending approval of an Ask.
	Approval string `json:"approval,omitempty"`
	// Warnings are objections that the policy says not to enforce.
	Warnings []Reason `json:"warnings,omitempty"`
	// Usage is what the decision cost in model calls.
	Usage Usage `json:"usage,omitzero"`
}

// Unjudged returns the denial of an action that could not be judged.
func Unjudged(action *Event, cause error) Decision {
	return Decision{Session: action.Session, ID: action.ID, Reasons: []Reason{{
		Layer: "guard", Rule: "error", Message: "The action could not be judged, so it is not allowed: " + cause.Error() + ".",
	}}}
}

// A Reason says why an action was stopped: what would happen, to what, and what to do instead.
type Reason struct {
	Layer   string `json:"layer"`
	Rule    string `json:"rule"`
	Message string `json:"message"`
}

// Usage counts model calls and their tokens.
type Usage struct {
	Calls        int `json:"calls"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
}

// Add counts more into u.
func (u *Usage) Add(more Usage) {
	u.Calls += more.Calls
	u.InputTokens += more.InputTokens
	u.OutputTokens += more.OutputTokens
}
