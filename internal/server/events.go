package server

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/remote"
)

// adopt gives an event's session the name under which it is kept, which must be one that every database can hold.
func (r *request) adopt(e *event.Event) error {
	e.Session = r.session(e.Session)
	return e.Validate()
}

func (r *request) parseEvents(data []byte) (events []event.Event, array bool, err error) {
	events, array, err = parseEach(data, "event", func(value []byte) (event.Event, error) {
		e, err := event.Parse(value)
		return e, cmp.Or(err, r.adopt(&e))
	})
	if err == nil && len(events) == 0 && !array {
		err = refuse(http.StatusBadRequest, "the body holds no event")
	}
	return events, array, err
}

func (r *request) events() (events []event.Event, array bool, err error) {
	data, err := r.body(maxBody)
	if err != nil {
		return nil, false, err
	}
	return r.parseEvents(data)
}

func postEvents(r *request) (any, error) {
	events, array, err := r.events()
	if err != nil {
		return nil, err
	}
	var decisions []event.Decision
	recorded := 0
	for run := range remote.Runs(events) {
		d, err := r.apply(r.Context(), r.guard, run)
		if err != nil {
			return nil, &partialError{err, recorded, decisions}
		}
		if recorded += len(run); d != nil {
			decisions = append(decisions, *d)
		}
	}
	switch {
	case array:
		return decisions, nil
	case len(decisions) == 0:
		return nil, nil
	case len(events) == 1:
		return decisions[0], nil
	}
	return jsonLines(decisions)
}

// apply judges or observes one of [remote.Runs].
func (r *request) apply(ctx context.Context, guard *guardrail.Guard, run []event.Event) (*event.Decision, error) {
	ctx = guardrail.FromHost(ctx, r.host)
	if !run[0].Type.Judged() {
		defer r.announce()
		return nil, guard.Observe(ctx, run...)
	}
	d, err := guard.Check(ctx, run[0])
	d.Session = strings.TrimPrefix(d.Session, r.scope())
	return &d, err
}

func postProbe(r *request) (any, error) {
	data, err := r.body(maxBody)
	if err != nil {
		return nil, err
	}
	var probe struct {
		Events jsontext.Value `json:"events"`
		Facts  []remote.Fact  `json:"facts"`
	}
	if err := json.Unmarshal(data, &probe, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, refuse(http.StatusBadRequest, "the body is not a probe: %v", err)
	}
	events, _, err := r.parseEvents(probe.Events)
	if err != nil {
		return nil, err
	}
	// Otherwise a later run's questions would make the client resend an earlier one.
	if len(slices.Collect(remote.Runs(events))) != 1 {
		return nil, refuse(http.StatusBadRequest, "a probe holds one action or answer, or up to %d other events of one session", remote.LongestRun)
	}
	var decided *event.Decision
	missing, err := remote.Try(r.Context(), probe.Facts, func(ctx context.Context, machine host.Host) (err error) {
		decided, err = r.apply(ctx, r.guard.On(machine), events)
		return err
	})
	if missing != nil {
		return remote.Outcome{Questions: missing}, nil
	}
	return remote.Outcome{Decision: decided}, err
}

type delegation struct {
	Session string `json:"session,omitempty"`
	Agent   string `json:"agent,omitempty"`
	To      string `json:"to"`
	Role    string `json:"role,omitempty"`
}

type authority struct {
	Envelope gate.Sealed `json:"envelope"`
}

func delegate(r *request) (any, error) {
	var d delegation
	if err := r.decode(&d, maxNote); err != nil {
		return nil, err
	}
	e := event.Event{Type: event.Delegate, Session: d.Session, Agent: d.Agent, To: event.Names{d.To}, Role: d.Role}
	if err := r.adopt(&e); err != nil {
		return nil, &refusal{http.StatusBadRequest, err}
	}
	if _, err := r.apply(r.Context(), r.guard, []event.Event{e}); err != nil {
		return nil, err
	}
	sealed, err := r.guard.Envelope(r.Context(), e.Session, d.To)
	return authority{sealed}, err
}
