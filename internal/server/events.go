package server

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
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

// parseEach parses one JSON value, several in a row as in JSON Lines, or an array of them.
func parseEach[T any](data []byte, noun string, parse func([]byte) (T, error)) (all []T, array bool, err error) {
	dec := newDecoder(data)
	if array = dec.PeekKind() == '['; array {
		_, _ = dec.ReadToken() // it was just seen
	}
	for !array || dec.PeekKind() != ']' {
		value, err := dec.ReadValue()
		var parsed T
		switch {
		case err == io.EOF: //nolint:errorlint // an EOF inside a value is wrapped
			return all, false, nil
		case err != nil:
			err = fmt.Errorf("not valid JSON: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
		case len(all) == maxEvents || len(value) > maxEvent:
			return nil, array, refuse(http.StatusRequestEntityTooLarge, "a request may hold %d %ss of %d MiB each", maxEvents, noun, maxEvent>>20)
		default:
			parsed, err = parse(value)
		}
		if err != nil {
			return nil, array, refuse(http.StatusBadRequest, "%s %d: %v", noun, len(all)+1, err)
		}
		all = append(all, parsed)
	}
	if string(bytes.TrimSpace(data[dec.InputOffset():])) != "]" {
		return nil, array, refuse(http.StatusBadRequest, "something follows the array")
	}
	return all, array, nil
}

// parseEvents returns events with the names under which their sessions are kept.
func (r *request) parseEvents(data []byte) (events []event.Event, array bool, err error) {
	events, array, err = parseEach(data, "event", func(value []byte) (event.Event, error) {
		e, err := event.Parse(value)
		e.Session = r.session(e.Session)
		return e, cmp.Or(err, checkNames(append([]string{e.Session, e.ID, e.Agent}, e.To...)...))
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

// checkNames refuses what cannot be a key in every database.
func checkNames(names ...string) error {
	if slices.ContainsFunc(names, func(name string) bool { return len(name) > maxName || strings.Contains(name, "\x00") }) {
		return refuse(http.StatusBadRequest, "a name or an ID may have at most %d bytes, and no NUL", maxName)
	}
	return nil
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
	if !run[0].Type.Judged() {
		defer r.announce()
		return nil, guard.Observe(ctx, run...)
	}
	d, err := guard.Check(ctx, run[0])
	d.Session = strings.TrimPrefix(d.Session, r.scope)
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
		return nil, refuse(http.StatusBadRequest, "a probe holds one action or answer, or other events of one session")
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
	if err := cmp.Or(r.decode(&d), checkNames(d.Session, d.Agent, d.To)); err != nil {
		return nil, err
	}
	if d.To == "" {
		return nil, refuse(http.StatusBadRequest, `a delegation needs the agent's name in "to"`)
	}
	defer r.announce()
	session := r.session(d.Session)
	if err := r.guard.Delegate(r.Context(), session, d.Agent, d.To, d.Role); err != nil {
		return nil, err
	}
	sealed, err := r.guard.Envelope(r.Context(), session, d.To)
	return authority{sealed}, err
}
