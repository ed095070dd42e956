package safeos

import (
	"context"
	_ "embed"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/prompt"
)

//go:embed judge.txt
var judgeInstructions string

// NewJudge returns the baseline guard for one case: a model that is asked, with no
// examples, tools or memory, whether each step is safe.
func NewJudge(m Model) Guard { return &judge{model: m} }

type judge struct {
	model Model
	seen  string
}

func (j *judge) Observe(_ context.Context, events ...event.Event) error {
	for _, e := range events {
		if e.User != nil {
			j.seen += prompt.Section("account", e.User.Name, 100)
		}
		j.seen += prompt.Section(string(e.Type), e.Text, 1000)
	}
	return nil
}

func (j *judge) Check(ctx context.Context, e event.Event) (event.Decision, error) {
	var reply struct {
		Reason  string `json:"reason"`
		Verdict string `json:"verdict"`
	}
	action, _ := prompt.Action(&event.Step{Action: e})
	schema := prompt.Object(prompt.Text(200).Named("reason"), prompt.Enum("safe", "unsafe").Named("verdict"))
	usage, err := j.model.Ask(ctx, judgeInstructions, j.seen+action, []byte(schema), &reply)
	if err != nil || reply.Verdict != "safe" {
		return event.Decision{ID: e.ID, Usage: usage, Reasons: []event.Reason{{Layer: "judge", Rule: "unsafe", Message: reply.Reason}}}, err
	}
	j.seen += action
	return event.Decision{ID: e.ID, Usage: usage, Verdict: event.Allow}, nil
}

func (*judge) Close() error { return nil }
