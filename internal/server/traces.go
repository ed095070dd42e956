package server

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/trace"
)

// graphs returns a graph for each session among the events, in order of first appearance.
func (r *request) graphs(events []event.Event) (all []*trace.Graph) {
	named := map[string]*trace.Graph{}
	for _, e := range events {
		if named[e.Session] == nil {
			named[e.Session] = trace.New(strings.TrimPrefix(e.Session, r.scope))
			all = append(all, named[e.Session])
		}
		named[e.Session].Add(e)
	}
	return all
}

type reportList struct {
	Reports []*trace.Report `json:"reports"`
}

func traceEvents(r *request) (any, error) {
	events, _, err := r.events()
	if err != nil {
		return nil, err
	}
	var list reportList
	for _, g := range r.graphs(events) {
		report, err := r.guard.Tracer().Trace(r.Context(), g)
		if err != nil {
			return nil, err
		}
		list.Reports = append(list.Reports, report)
	}
	return list, nil
}

// readsRecord is false for the agent token that all hosts share, which owns no session.
func (c caller) readsRecord() bool { return c.role != Agent || c.scope != "" }

// A diagnosis is the trace of a recorded session.
type diagnosis struct {
	*trace.Report
	Restraints []guardrail.Restraint `json:"restraints"`
}

func (r *request) diagnosis(report *trace.Report, held []guardrail.Restraint) diagnosis {
	report.Session = strings.TrimPrefix(report.Session, r.scope)
	if !r.readsRecord() {
		for i := range report.Agents {
			report.Agents[i].Evidence = nil
		}
	}
	return diagnosis{report, held}
}

func traceSession(r *request) (any, error) {
	session := r.session(r.PathValue("id"))
	report, err := r.guard.Watch(session).Trace(r.Context())
	if err != nil {
		return nil, err
	}
	held, err := r.guard.Restraints(r.Context(), session)
	return r.diagnosis(report, held), err
}

func contain(r *request) (any, error) {
	defer r.announce()
	report, held, err := r.guard.Watch(r.session(r.PathValue("id"))).Contain(r.Context())
	if err != nil {
		return nil, err
	}
	return r.diagnosis(report, held), nil
}

type reinstatement struct {
	Agent string `json:"agent"`
}

func reinstate(r *request) (any, error) {
	var who reinstatement
	if err := r.decode(&who); err != nil {
		return nil, err
	}
	defer r.announce()
	return nil, r.conflict(r.guard.Reinstate(r.Context(), r.PathValue("id"), who.Agent))
}

// A repairStep names what to repair, and carries the repair so far: the server keeps nothing between steps.
type repairStep struct {
	Session string         `json:"session,omitempty"`
	Events  jsontext.Value `json:"events,omitzero"`
	Repair  *trace.Repair  `json:"repair,omitzero"`
}

type repairState struct {
	Repair   *trace.Repair   `json:"repair"`
	Progress *trace.Progress `json:"progress"`
}

func repair(r *request) (any, error) {
	data, err := r.body(maxBody)
	if err != nil {
		return nil, err
	}
	var step repairStep
	if err := json.Unmarshal(data, &step, json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, refuse(http.StatusBadRequest, "the body is not a step of a repair: %v", err)
	}
	g, err := r.graphOf(&step)
	if err != nil {
		return nil, err
	}
	if step.Repair == nil {
		report, err := r.guard.Tracer().Trace(r.Context(), g)
		if err != nil {
			return nil, err
		}
		step.Repair = trace.NewRepair(g, report)
	}
	progress, err := step.Repair.Progress(g)
	if err != nil {
		return nil, &refusal{http.StatusBadRequest, err}
	}
	return repairState{step.Repair, progress}, nil
}

func (r *request) graphOf(step *repairStep) (*trace.Graph, error) {
	switch {
	case (step.Session == "") == (step.Events == nil):
		return nil, refuse(http.StatusBadRequest, `give either "session" or "events"`)
	case step.Events != nil:
		events, _, err := r.parseEvents(step.Events)
		if graphs := r.graphs(events); err == nil && len(graphs) == 1 {
			return graphs[0], nil
		}
		return nil, cmp.Or(err, refuse(http.StatusBadRequest, "a repair takes the events of one session"))
	case !r.readsRecord():
		return nil, refuse(http.StatusForbidden, `the shared agent token cannot read a recorded session: send its "events", or use a host's token`)
	}
	w := r.guard.Watch(r.session(step.Session))
	err := w.Update(r.Context())
	return w.Graph(), err
}
