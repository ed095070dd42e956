package server

import (
	"cmp"
	"math"
	"net/http"

	"github.com/handrail/handrail/memory"
)

// A diff compares two revisions of an entry. Revision 0 is the nothing before the first.
type diff struct {
	From  int           `json:"from"`
	To    int           `json:"to"`
	Lines []memory.Line `json:"lines"`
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

	from, noFrom := revision(&e, d.From)
	to, noTo := revision(&e, d.To)
	if err := cmp.Or(noFrom, noTo); err != nil {
		return nil, &refusal{http.StatusNotFound, err}
	}
	d.Lines = memory.Diff(&from, &to)
	return d, nil
}

func revision(e *memory.Entry, number int) (memory.Revision, error) {
	if number == 0 {
		return memory.Revision{}, nil
	}
	return e.Revision(number)
}
