package server

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/handrail/handrail/memory"
)

type memoryList struct {
	// Scope identifies the criteria in force.
	Scope   string         `json:"scope"`
	Total   int            `json:"total"`
	Entries []memory.Entry `json:"entries"`
}

// entries returns those of the policy's scope, or of all.
func (r *request) entries() ([]memory.Entry, error) {
	m, all, session := r.guard.Memory(), r.flag("all"), r.query("session")
	entries, err := m.List(r.Context())
	return slices.DeleteFunc(entries, func(e memory.Entry) bool {
		return !all && e.Scope != m.Scope() || session != "" && !e.Touched(session)
	}), err
}

func listMemory(r *request) (any, error) {
	all, err := r.entries()
	return memoryList{r.guard.Memory().Scope(), len(all), page(all, r.number("offset", 0, 0, math.MaxInt32), r.number("limit", 200, 1, 10_000))}, err
}

func exportMemory(r *request) (any, error) {
	all, err := r.entries()
	if err != nil {
		return nil, err
	}
	records := make([]memory.Record, len(all))
	for i := range all {
		records[i] = all[i].Record()
	}
	return jsonLines(records)
}

type imported struct {
	Changed   int `json:"changed"`
	Unchanged int `json:"unchanged"`
}

func importMemory(r *request) (any, error) {
	adopt := r.flag("adopt")
	data, err := r.body(maxBody)
	if err = cmp.Or(r.err, err); err != nil {
		return nil, err
	}
	records, _, err := parseEach(data, "record", func(value []byte) (record memory.Record, _ error) {
		if json.Unmarshal(value, &record, json.RejectUnknownMembers(true)) != nil {
			return record, errors.New("it is not an entry as an export has them")
		}
		if adopt {
			record.Scope = ""
		}
		return record, nil
	})
	if err != nil {
		return nil, err
	}
	changed, err := r.guard.Memory().Import(r.Context(), records)
	return imported{changed, len(records) - changed}, r.conflict(err)
}

// onEntry makes a handler of something that memory does with the entry in the path.
func onEntry(do func(*memory.Memory, context.Context, string) (memory.Entry, error)) func(*request) (any, error) {
	return func(r *request) (any, error) {
		e, err := do(r.guard.Memory(), r.Context(), r.PathValue("id"))
		return e, r.conflict(err)
	}
}

type rollback struct {
	Revision int `json:"revision"`
}

func rollBackEntry(r *request) (any, error) {
	var to rollback
	if err := r.decode(&to, maxNote); err != nil {
		return nil, err
	}
	e, err := r.guard.Memory().Rollback(r.Context(), r.PathValue("id"), to.Revision)
	return e, r.conflict(err)
}

func forgetCheck(r *request) (any, error) {
	m, number := r.guard.Memory(), r.number("number", 0, 1, math.MaxInt32)
	e, err := m.Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, r.conflict(err)
	}
	checks := e.Current()
	if number == 0 || number > len(checks) {
		return nil, refuse(http.StatusNotFound, "the entry has no such check")
	}
	e, err = m.ForgetCheck(r.Context(), e.ID, checks[number-1])
	return e, r.conflict(err)
}
