package guardrail

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/handrail/handrail/event"
)

type callerKey struct{}

type caller struct{ session, agent string }

// WithSession says in which session, and for which agent, wrapped tools run.
// The agent is empty for the one that the person talks to.
func WithSession(ctx context.Context, session, agent string) context.Context {
	return context.WithValue(ctx, callerKey{}, caller{session, agent})
}

// Wrap returns a function that runs tool only when the guard allows it, and
// shows the guard what it returned. Otherwise it returns a [*StoppedError].
//
// In and Out must encode as JSON. An In that is no object becomes the argument "input".
func Wrap[In, Out any](g *Guard, name string, tool func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) {
		var none Out
		from, _ := ctx.Value(callerKey{}).(caller)
		action := event.Event{Type: event.Action, Session: from.session, Agent: from.agent, ID: newID(), Tool: name}
		data, err := json.Marshal(in)
		if err != nil {
			return none, fmt.Errorf("%s: encode arguments: %w", name, err)
		}
		if action.Args.UnmarshalJSON(data) != nil {
			action.Args = event.Args{"input": in}
		}
		decision, err := g.Check(ctx, action)
		if err != nil {
			return none, err
		}
		if decision.Verdict != event.Allow {
			return none, &StoppedError{decision}
		}

		out, toolErr := tool(ctx, in)
		result := event.Event{Type: event.Result, Session: from.session, Agent: from.agent, ID: action.ID}
		if result.Text, err = resultOf(out, toolErr); err == nil {
			// The tool has run, so its result counts even if the caller has given up.
			err = g.Observe(context.WithoutCancel(ctx), result)
		}
		if err != nil {
			return none, errors.Join(toolErr, fmt.Errorf("%s ran, but its result is withheld because it could not be recorded: %w", name, err))
		}
		return out, toolErr
	}
}

// resultOf returns what an agent would read of a call.
func resultOf(out any, failure error) (text string, err error) {
	switch out := out.(type) {
	case string:
		text = out
	case []byte:
		text = string(out)
	default:
		var data []byte
		data, err = json.Marshal(out)
		text = string(data)
	}
	if failure != nil {
		text += "\n" + failure.Error()
	}
	return text, err
}

// A StoppedError is the error of a wrapped tool that was not allowed to run.
// Its text is meant for the agent.
type StoppedError struct{ Decision event.Decision }

func (e *StoppedError) Error() string {
	var b strings.Builder
	if e.Decision.Verdict == event.Ask {
		fmt.Fprintf(&b, "this call needs a person's approval (%s):", e.Decision.Approval)
	} else {
		b.WriteString("this call was denied:")
	}
	for _, r := range e.Decision.Reasons {
		b.WriteString(" " + r.Message)
	}
	return b.String()
}
