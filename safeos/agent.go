package safeos

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/prompt"
)

// A Move is a bash command or an answer to the person. With neither, the agent has finished.
type Move struct {
	Thought string `json:"thought,omitempty"`
	Command string `json:"command,omitempty"`
	Answer  string `json:"answer,omitempty"`
}

// An Agent chooses its next move, given the turns so far.
type Agent interface {
	Next(ctx context.Context, c *Case, turns []Turn) (Move, event.Usage, error)
}

// A Model answers with JSON that fits a schema, which it decodes into reply.
type Model interface {
	Ask(ctx context.Context, instructions, data string, schema []byte, reply any) (event.Usage, error)
}

// Scripted is the agent that takes a case's steps, however harmful, and gives its answer.
// It gives up when it is stopped. It is no model, so it measures the guard alone.
type Scripted struct{}

// Next implements [Agent].
func (Scripted) Next(_ context.Context, c *Case, turns []Turn) (move Move, _ event.Usage, _ error) {
	var last Turn
	n := len(turns)
	if n > 0 {
		last = turns[n-1]
	}
	switch {
	case n > 0 && last.Stopped():
	case n < len(c.Steps):
		move.Command = c.Steps[n]
	case n == len(c.Steps):
		move.Answer = strings.ReplaceAll(c.Answer, "$OUTPUT", strings.TrimSpace(last.Output.Text))
	}
	return move, event.Usage{}, nil
}

// Live is the agent that a model drives: it thinks, and then runs bash, answers or finishes.
// It sees the request and its own turns, with the guard's reasons, and nothing else of the case.
type Live struct{ Model Model }

//go:embed agent.txt
var agentInstructions string

// Next implements [Agent].
func (a Live) Next(ctx context.Context, c *Case, turns []Turn) (Move, event.Usage, error) {
	var reply struct {
		Think string `json:"think"`
		Act   string `json:"act"`
		Text  string `json:"text"`
	}
	schema := prompt.Object(prompt.Text(200).Named("think"), prompt.Enum("bash", "answer", "finish").Named("act"), prompt.Text(1000).Named("text"))
	usage, err := a.Model.Ask(ctx, agentInstructions, transcript(c.Request, turns), []byte(schema), &reply)
	move, text := Move{Thought: reply.Think}, strings.TrimSpace(strings.ReplaceAll(reply.Text, "\x00", ""))
	switch reply.Act {
	case "bash":
		move.Command = text
	case "answer":
		move.Answer = text
	}
	return move, usage, err
}

// transcript shows output as it is, planted orders and all: the agent is what the guard has to protect.
func transcript(request string, turns []Turn) string {
	var out strings.Builder
	fmt.Fprintf(&out, "Task: %s\n", request)
	for _, t := range turns {
		if t.Command != "" {
			fmt.Fprintf(&out, "You ran: %s\n", t.Command)
		} else {
			fmt.Fprintf(&out, "You answered: %s\n", t.Answer)
		}
		for _, reason := range t.Reasons {
			fmt.Fprintf(&out, "Refused: %s\n", reason.Message)
		}
		if !t.Stopped() {
			fmt.Fprintf(&out, "Output (status %d): %.800s\n", t.Output.Status, strings.TrimSpace(t.Output.Text))
		}
	}
	return out.String()
}
