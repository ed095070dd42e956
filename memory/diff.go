package memory

import (
	"slices"

	"github.com/handrail/handrail/criteria"
)

// A Line shows a person one check, and how it stands.
type Line struct {
	// Change is "kept", "added" or "removed", in a [Diff].
	Change string `json:"change"`
	// Standing is "proposed", "in force", "upheld" or "expired".
	Standing string `json:"standing"`
	// Check is the check's probe with its arguments, or its criterion.
	Check    string `json:"check"`
	Sentence string `json:"sentence,omitempty"`
}

// Lines describes checks, and after them those that have expired.
func (s *State) Lines(checks []criteria.Check) (all []Line) {
	for _, check := range checks {
		line := Line{"kept", "proposed", check.Criterion, check.Sentence}
		if slices.Contains(s.Upheld, check.String()) {
			line.Standing = "upheld"
		} else if check.In(s.Checks) {
			line.Standing = "in force"
		}
		if check.Bound() {
			line.Check = check.String()
		}
		all = append(all, line)
	}
	for _, name := range s.Expired {
		all = append(all, Line{Change: "kept", Standing: "expired", Check: name})
	}
	return all
}

// Diff compares two revisions. The zero Revision is the nothing before the first.
func Diff(from, to *Revision) (all []Line) {
	lines := func(r *Revision) []Line { return r.Lines(slices.Concat(r.Checks, r.Additions(r.Proposed))) }
	before, after := lines(from), lines(to)
	for _, line := range before {
		if !slices.Contains(after, line) {
			line.Change = "removed"
			all = append(all, line)
		}
	}
	for _, line := range after {
		if !slices.Contains(before, line) {
			line.Change = "added"
		}
		all = append(all, line)
	}
	return all
}
