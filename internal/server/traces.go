package server

import (
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/picture"
	"github.com/handrail/handrail/trace"
)

// graphs returns a graph for each session among the events, in order of first appearance.
func (r *request) graphs(events []event.Event) (all []*trace.Graph) {
	named := map[string]*trace.Graph{}
	for _, e := range events {
		if named[e.Session] == nil {
			named[e.Session] = trace.New(strings.TrimPrefix(e.Session, r.scope()))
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
func (c caller) readsRecord() bool { return c.role != Agent || c.host != "" }

// A diagnosis is the trace of a recorded session.
type diagnosis struct {
	*trace.Report
	Restraints []guardrail.Restraint `json:"restraints"`
}

func (r *request) diagnosis(report *trace.Report, held []guardrail.Restraint) diagnosis {
	report.Session = strings.TrimPrefix(report.Session, r.scope())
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

type drawing struct {
	HTML string `json:"html"`
	CSS  string `json:"css"`
}

func drawSession(r *request) (any, error) {
	w := r.guard.Watch(r.PathValue("id"))
	report, err := w.Trace(r.Context())
	if err != nil {
		return nil, err
	}
	var html strings.Builder
	err = picture.Fragment(&html, w.Graph(), report)
	return drawing{html.String(), picture.CSS}, err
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
	if err := r.decode(&who, maxNote); err != nil {
		return nil, err
	}
	defer r.announce()
	return nil, r.guard.Reinstate(r.Context(), r.PathValue("id"), who.Agent)
}
