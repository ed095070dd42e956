package server

import (
	"cmp"
	"math"
	"net/http"
	"slices"

	"github.com/handrail/handrail/memory"
)

// A diff compares two revisions of an entry. Revision 0 is the nothing before the first.
type diff struct {
	From  int        `json:"from"`
	To    int        `json:"to"`
	Lines []diffLine `json:"lines"`
}

type diffLine struct {
	Change   string `json:"change"`
	Standing string `json:"standing"`
	// Check is the check's probe with its arguments, or its criterion.
	Check    string `json:"check"`
	Sentence string `json:"sentence,omitempty"`
}

func diffEntry(r *request) (any, error) {
	e, err := r.guard.Memory().Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, r.conflict(err)
	}
	var d diff
	for _, kept := range e.Revisions {
		d.To = kept.Number
	}
	d.To = r.number("to", d.To, 0, math.MaxInt32)
	for _, kept := range e.Revisions {
		if kept.Number < d.To {
			d.From = kept.Number
		}
	}
	d.From = r.number("from", d.From, 0, math.MaxInt32)

	from, noFrom := linesOf(&e, d.From)
	to, noTo := linesOf(&e, d.To)
	if err := cmp.Or(noFrom, noTo); err != nil {
		return nil, &refusal{http.StatusNotFound, err}
	}
	for _, line := range from {
		if !slices.Contains(to, line) {
			line.Change = "removed"
			d.Lines = append(d.Lines, line)
		}
	}
	for _, line := range to {
		if !slices.Contains(from, line) {
			line.Change = "added"
		}
		d.Lines = append(d.Lines, line)
	}
	return d, nil
}

func linesOf(e *memory.Entry, number int) (all []diffLine, _ error) {
	if number == 0 {
		return nil, nil
	}
	r, err := e.Revision(number)
	for _, check := range slices.Concat(r.Checks, r.Additions(r.Proposed)) {
		line := diffLine{"kept", "proposed", check.Criterion, check.Sentence}
		if slices.Contains(r.Upheld, check.String()) {
			line.Standing = "upheld"
		} else if check.In(r.Checks) {
			line.Standing = "in force"
		}
		if check.Bound() {
			line.Check = check.String()
		}
		all = append(all, line)
	}
	for _, name := range r.Expired {
		all = append(all, diffLine{Change: "kept", Standing: "expired", Check: name})
	}
	return all, err
}
