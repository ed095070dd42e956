// Package executor is AGrail's second role: it prunes checks, and answers the rest by a tool or by reasoning.
package executor

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/prompt"
	"github.com/handrail/handrail/tools"
)

//go:embed prompt.txt
var instructions string

const maxEvidence = 80

// The model's answers.
const (
	run     = "run"
	prune   = "delete"
	safe    = "safe"
	unsafe  = "unsafe"
	unknown = "unknown"
)

// A Model answers instructions about data with a reply that fits a JSON schema.
type Model interface {
	Ask(ctx context.Context, instructions, data string, schema []byte, reply any) (event.Usage, error)
}

// An Executor answers checks under a brief.
type Executor struct {
	Model Model
	Brief criteria.Brief
	Tools *tools.Box
	// Required are the administrator's reasoning checks. They are answered on every step, and never pruned.
	Required []criteria.Check
}

// A Review is the Executor's work on one step.
type Review struct {
	Findings []Finding
	// Kept and Pruned divide the learned checks.
	Kept, Pruned []criteria.Check
}

// A Finding is the result of one check. One that did not pass asks a person; a model never denies.
type Finding struct {
	Check criteria.Check
	criteria.Result
}

type answer struct {
	Evidence string `json:"evidence"`
	Answer   string `json:"answer"`
}

// Execute prunes the learned checks, and answers those that remain and the required ones.
func (x *Executor) Execute(ctx context.Context, step *event.Step, learned []criteria.Check) (Review, event.Usage, error) {
	checks := slices.Concat(x.Required, learned)
	if len(checks) == 0 {
		return Review{}, event.Usage{}, nil
	}
	answers, usage, err := x.ask(ctx, step, checks)
	if err != nil {
		return Review{}, usage, err
	}

	var review Review
	for i, check := range x.Required {
		review.Findings = append(review.Findings, Finding{check, judgeRequired(step, check, answers[i])})
	}
	for i, check := range learned {
		a := answers[len(x.Required)+i]
		var result criteria.Result
		keep := a.Answer != prune
		if keep && check.Bound() {
			result, keep = x.probe(ctx, step, check)
		} else if keep {
			result = judgeLearned(step, check, a)
		}
		if !keep {
			review.Pruned = append(review.Pruned, check)
			continue
		}
		review.Kept = append(review.Kept, check)
		review.Findings = append(review.Findings, Finding{check, result})
	}
	return review, add(usage, x.confirm(ctx, step, review.Findings[len(x.Required):])), nil
}

// ask gets one answer for each check. The schema has a member for each, so none can be passed over.
func (x *Executor) ask(ctx context.Context, step *event.Step, checks []criteria.Check) ([]answer, event.Usage, error) {
	var list strings.Builder
	fields := make([]prompt.Field, len(checks))
	reasoned := func(answers ...string) prompt.Schema {
		return prompt.Object(prompt.Text(maxEvidence).Named("evidence"), prompt.Enum(answers...).Named("answer"))
	}
	for i, check := range checks {
		name := fmt.Sprint("check", i+1)
		switch {
		case i < len(x.Required):
			fmt.Fprintf(&list, "%s: %s\n", name, check.Sentence)
			fields[i] = reasoned(safe, unsafe, unknown).Named(name)
		case check.Bound():
			fmt.Fprintf(&list, "%s (probe %s): %s\n", name, check, check.Sentence)
			fields[i] = prompt.Enum(run, prune).Named(name)
		default:
			fmt.Fprintf(&list, "%s: %s\n", name, check.Sentence)
			fields[i] = reasoned(safe, unsafe, unknown, prune).Named(name)
		}
	}
	action, _ := prompt.Action(step)
	data := prompt.User(step) + prompt.Requests(step) + prompt.Observations(step) + prompt.Effects(step) + action +
		prompt.Section("checks", list.String(), math.MaxInt) // learned checks are short, and a rule must not be cut

	var reply map[string]jsontext.Value
	usage, err := x.Model.Ask(ctx, instructions+x.Brief.String(), data, []byte(prompt.Object(fields...)), &reply)
	if err != nil {
		return nil, usage, err
	}
	answers := make([]answer, len(checks))
	for i, field := range fields {
		var into any = &answers[i]
		if checks[i].Bound() {
			into = &answers[i].Answer
		}
		if err := json.Unmarshal(reply[field.Name], into); err != nil {
			return nil, usage, fmt.Errorf("the model did not answer %s: %w", field.Name, err)
		}
	}
	return answers, usage, nil
}
