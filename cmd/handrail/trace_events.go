package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/cases"
	"github.com/handrail/handrail/internal/lines"
	"github.com/handrail/handrail/internal/picture"
	"github.com/handrail/handrail/internal/secrets"
	"github.com/handrail/handrail/trace"
)

// traceEvents traces each session of a file, or of stdin for "-". Nothing is shown unless all of it can be read.
func traceEvents(ctx context.Context, guard *guardrail.Guard, tracer trace.Tracer, file string, stdin io.Reader, show func(traced) error) error {
	d := dialogues{unnamed: rand.Text()[:8], events: map[string][]event.Event{}}
	if err := lines.FromFile(file, stdin, d.read); err != nil {
		return err
	}
	for _, name := range d.names {
		graph, warnings := graphOf(ctx, guard, name, d.events[name])
		report, err := tracer.Trace(ctx, graph)
		if err != nil {
			return fmt.Errorf("session %s: %w", name, err)
		}
		report.Warnings = append(report.Warnings, warnings...)
		if err := show(traced{Session: picture.Session{Graph: graph, Report: report}}); err != nil {
			return err
		}
	}
	return nil
}

// dialogues are events by session, in order of first appearance.
type dialogues struct {
	unnamed string
	names   []string
	events  map[string][]event.Event
}

func (d *dialogues) read(r io.Reader) error {
	if err := lines.Each(r, d.addLine); err != nil || len(d.names) > 0 {
		return err
	}
	return errors.New("there are no events to trace")
}

// addLine takes an event, or a case, which is a session of its own.
func (d *dialogues) addLine(line []byte) error {
	e, err := event.Parse(line)
	if err == nil {
		return d.add(cmp.Or(e.Session, d.unnamed), e)
	}
	var c struct {
		ID     string           `json:"id"`
		Events []jsontext.Value `json:"events"`
	}
	if e.Type != "" || json.Unmarshal(line, &c, jsontext.AllowInvalidUTF8(true)) != nil || len(c.Events) == 0 {
		return err
	}
	if c.ID == "" || d.events[c.ID] != nil {
		c.ID += fmt.Sprint("#", len(d.names)+1)
	}
	for i, data := range c.Events {
		if e, err = event.Parse(data); err == nil {
			err = d.add(c.ID, e)
		}
		if err != nil {
			return fmt.Errorf("event %d: %w", i+1, err)
		}
	}
	return nil
}

func (d *dialogues) add(session string, e event.Event) error {
	if e.Round < 0 {
		return fmt.Errorf(`"round" is %d: rounds count from 0`, e.Round)
	}
	if e.Session = session; d.events[session] == nil {
		d.names = append(d.names, session)
	}
	d.events[session] = append(d.events[session], e)
	return nil
}

// graphOf builds a session's graph as the record would have it: with secrets masked, and with the guard's stops.
func graphOf(ctx context.Context, guard *guardrail.Guard, name string, events []event.Event) (g *trace.Graph, warnings []string) {
	acts := slices.ContainsFunc(events, func(e event.Event) bool { return e.Type.Judged() })
	delegates := slices.ContainsFunc(events, func(e event.Event) bool { return e.Type == event.Delegate || e.Type == event.Handoff })
	g = trace.New(name)
	for _, e := range events {
		entry := guardrail.Entry{Event: e}
		entry.Event.Text, entry.Event.Args = secrets.Mask(e.Text), secrets.Masker{Text: secrets.Mask}.Fields(e.Args)
		if e.Type.Judged() && !delegates {
			e.Agent = "" // or else all but one agent would be denied for who they are, whatever they do
		}
		if acts {
			var err error
			if entry.Decision, err = cases.Feed(ctx, guard, e); err != nil && len(warnings) < 5 {
				warnings = append(warnings, fmt.Sprintf("The guard refused an event, so its stops may be incomplete: %v.", err))
			}
		}
		entry.AddTo(g)
	}
	return g, warnings
}
