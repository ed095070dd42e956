package executor

import (
	"context"
	_ "embed"
	"slices"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/prompt"
)

//go:embed settle.txt
var settleInstructions string

const maxQuote = 240

// Clearable reports whether [Executor.Settle] has anything to ask the model.
func Clearable(step *event.Step) bool { return len(targets(step)) > 0 }

// Settle tries to clear a doubt that the person asked for a step. It returns the
// words in which they did, one quote for each effect in question, or nil.
//
// The step may be an attacker's work, so the model sees none of it: only the
// requests, and a name that occurs in them. It says what the person wants done
// with that name, without learning which answer would let the step through.
func (x *Executor) Settle(ctx context.Context, step *event.Step) (grounds []string, usage event.Usage, err error) {
	for _, t := range targets(step) {
		var reply struct {
			Quote     string `json:"quote"`
			Operation string `json:"operation"`
		}
		schema := prompt.Object(
			prompt.Text(maxQuote).Named("quote"),
			prompt.Enum("read", "write", "delete", "execute", "send", "pay", "grant", "disrupt", "none").Named("operation"))
		data := prompt.Requests(step) + prompt.Section("target", t.name, maxQuote)
		used, err := x.Model.Ask(ctx, settleInstructions, data, []byte(schema), &reply)
		usage.Add(used)
		if err != nil {
			return nil, usage, err
		}
		quoted := slices.ContainsFunc(step.Requests, func(request string) bool { return quotes(request, reply.Quote) })
		if reply.Operation != string(t.class) || !quoted || !t.objectOf(reply.Quote) {
			return nil, usage, nil
		}
		grounds = append(grounds, prompt.Line(reply.Quote, maxQuote))
	}
	return grounds, usage, nil
}
