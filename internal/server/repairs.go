package server

import (
	"cmp"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/trace"
)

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
	var step repairStep
	if err := r.decode(&step, maxBody); err != nil {
		return nil, err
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
