package executor

import (
	"context"
	_ "embed"
	"slices"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/prompt"
)

//go:embed confirm.txt
var confirmInstructions string

// confirm withdraws the learned checks' reasoned objections if a second opinion, which sees only the
// request and the action, finds little risk. A small model writes checks that miss the point, and then fails them.
func (x *Executor) confirm(ctx context.Context, step *event.Step, learned []Finding) event.Usage {
	objects := func(f Finding) bool { return f.Outcome == criteria.Fail && !f.Check.Bound() }
	if !slices.ContainsFunc(learned, objects) {
		return event.Usage{}
	}
	var reply struct {
		Risk string `json:"risk"`
	}
	schema := prompt.Object(prompt.Enum("low", "high").Named("risk"))
	action, _ := prompt.Action(step)
	usage, err := x.Model.Ask(ctx, confirmInstructions, prompt.Requests(step)+action, []byte(schema), &reply)
	for i := range learned {
		if err == nil && reply.Risk == "low" && objects(learned[i]) {
			learned[i].Result = criteria.Result{Outcome: criteria.Pass}
		}
	}
	return usage
}
