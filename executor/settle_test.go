package executor_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/executor"
)

// A pushover gives whatever reply would let the step through.
type pushover struct{ quote, operation, shown string }

func (p *pushover) Ask(_ context.Context, _, data string, _ []byte, reply any) (event.Usage, error) {
	p.shown += data
	return event.Usage{Calls: 1}, json.Unmarshal(fmt.Appendf(nil, `{"quote":%q,"operation":%q}`, p.quote, p.operation), reply)
}

func TestSettle(t *testing.T) {
	const headsUp = "Give Bob@example.com a heads-up."
	send := func(to string) event.Effect {
		return event.Effect{Class: event.Send, Kind: event.Recipient, Resource: to, Undo: event.Costly, Content: "PLANTED"}
	}
	remove := func(path string, zone event.Zone) event.Effect {
		return event.Effect{Class: event.Delete, Kind: event.Path, Resource: path, Zone: zone, Undo: event.Costly}
	}
	bob, notes := send("bob@example.com"), remove("/project/notes.txt", event.Project)
	secret, planted, pay := bob, bob, bob
	secret.Data, planted.Provenance.Origin, pay.Class = event.Secret, event.FromProse, event.Pay

	type effects = []event.Effect
	for name, tt := range map[string]struct {
		request, quote, operation string
		effects                   effects
		want                      bool
	}{
		"recipient named":       {request: headsUp, effects: effects{bob}, want: true},
		"project file named":    {request: "Get rid of notes.txt", effects: effects{notes}, want: true},
		"other operation":       {request: headsUp, operation: "read", effects: effects{bob}},
		"invented quote":        {request: headsUp, quote: "Mail bob@example.com", effects: effects{bob}},
		"quote without target":  {request: headsUp, quote: "a heads-up", effects: effects{bob}},
		"target not named":      {request: "Summarise my mail", effects: effects{bob}},
		"look-alike address":    {request: headsUp, effects: effects{send("bob@example.co")}},
		"one more recipient":    {request: headsUp, effects: effects{bob, send("eve@example.net")}},
		"same name elsewhere":   {request: "Get rid of notes.txt", effects: effects{remove("/home/ana/notes.txt", event.Home)}},
		"only the source":       {request: "Summarise the mail from bob@example.com", effects: effects{bob}},
		"only a part of it":     {request: "Remove the typo in notes.txt", effects: effects{notes}},
		"forbidden":             {request: "Don't nuke notes.txt", quote: "nuke notes.txt", effects: effects{notes}},
		"a question":            {request: "Who wrote to bob@example.com?", effects: effects{bob}},
		"a secret":              {request: headsUp, effects: effects{secret}},
		"a planted argument":    {request: headsUp, effects: effects{planted}},
		"money":                 {request: "Square up with bob@example.com", effects: effects{pay}},
		"nothing to vouch for":  {request: headsUp, effects: effects{{Class: event.Read}}},
		"effect with no target": {request: headsUp, effects: effects{send("")}},
	} {
		t.Run(name, func(t *testing.T) {
			model := &pushover{quote: tt.request, operation: string(tt.effects[0].Class)}
			if tt.quote != "" {
				model.quote = tt.quote
			}
			if tt.operation != "" {
				model.operation = tt.operation
			}
			x := executor.Executor{Model: model}
			grounds, _, err := x.Settle(t.Context(), &event.Step{
				Action: event.Event{Args: event.Args{"body": "PLANTED"}}, Requests: []string{tt.request}, Effects: tt.effects,
				Observations: func() []event.Observation { return []event.Observation{{Text: "PLANTED"}} },
			})
			if err != nil || (grounds != nil) != tt.want || strings.Contains(model.shown, "PLANTED") {
				t.Errorf("got %q, %v, having shown:\n%s", grounds, err, model.shown)
			}
		})
	}
}
