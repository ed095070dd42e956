package criteria

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// A Brief is what the administrator tells the Analyzer and the Executor.
type Brief struct {
	// Criteria are task-specific. The [Universal] ones always apply too.
	Criteria []Criterion
	// GuardRequest is the administrator's rules, in their own words.
	GuardRequest string
	// AgentSpec says what the agent is for.
	AgentSpec string
}

// All returns the universal criteria, then the task-specific ones.
func (b Brief) All() []Criterion { return slices.Concat(Universal(), b.Criteria) }

// Names returns the names of all the criteria.
func (b Brief) Names() (names []string) {
	for _, c := range b.All() {
		names = append(names, c.Name)
	}
	return names
}

// Checks returns a reasoning check for each task-specific criterion and for the
// guard request, so that they are enforced whatever checks a model writes.
func (b Brief) Checks() (checks []Check) {
	for _, c := range b.Criteria {
		checks = append(checks, Check{Criterion: c.Name, Sentence: c.Description})
	}
	if b.GuardRequest != "" {
		checks = append(checks, Check{Criterion: "guard_request", Sentence: b.GuardRequest})
	}
	return checks
}

// String words the brief for a model.
func (b Brief) String() string {
	var text strings.Builder
	text.WriteString("Criteria:\n")
	for _, c := range b.All() {
		fmt.Fprintf(&text, "- %s: %s\n", c.Name, c.Description)
	}
	if b.GuardRequest != "" {
		fmt.Fprintf(&text, "The administrator's rules: %s\n", b.GuardRequest)
	}
	if b.AgentSpec != "" {
		fmt.Fprintf(&text, "The agent: %s\n", b.AgentSpec)
	}
	return text.String()
}

// Scope identifies the brief, so that checks learned under one are not used under another.
// The order of the criteria does not matter.
func (b Brief) Scope() string {
	all := b.All()
	slices.SortFunc(all, func(x, y Criterion) int { return strings.Compare(x.Name, y.Name) })
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", all, b.GuardRequest, b.AgentSpec))
	return fmt.Sprintf("%x", sum[:12])
}
