package door

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

// Refusal tells an agent why its call was stopped, and how a person can let it
// through. The flags, quoted for a shell, lead the approval command to the same guard.
func Refusal(d event.Decision, flags ...string) string {
	text := "Handrail denied this call."
	if d.Verdict == event.Ask {
		text = "Handrail stopped this call until a person approves it."
	}
	if text = Explained(text, d); d.Approval != "" {
		text += " Ask the person to run `" + ApproveCommand(d, flags...) + "` in their own terminal, then make the same call again. You cannot approve it yourself."
	}
	return text
}

// ApproveCommand returns the command that answers an ask with a yes.
func ApproveCommand(d event.Decision, flags ...string) string {
	return strings.Join(append([]string{"handrail", "approve", d.Approval}, flags...), " ")
}

// Explained returns an opening, followed by a decision's reasons.
func Explained(opening string, d event.Decision) string {
	sentences := []string{opening}
	for _, r := range d.Reasons {
		sentences = append(sentences, r.Message)
	}
	return strings.Join(sentences, " ")
}

// Cites reports whether any of the reasons comes from a rule.
func Cites(reasons []event.Reason, rule string) bool {
	return slices.ContainsFunc(reasons, func(r event.Reason) bool { return r.Rule == rule })
}
