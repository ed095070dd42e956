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
	// Strict takes every failure at its word, as AGrail was published: no second opinion, and no leniency for ordinary work.
	Strict bool
}

// Work is the learned checks to answer on one step.
type Work struct {
	Step *event.Step
	// Standing are reasoning checks that the model may not prune.
	Standing []criteria.Check
	// Fresh are straight from the Analyzer.
	Fresh []criteria.Check
}

// Ordinary reports whether all of a step's effects are known and reversible, and touch no sensitive data.
func Ordinary(step *event.Step) bool {
	return !slices.ContainsFunc(step.Effects, func(e event.Effect) bool {
		return e.Class == event.Unknown || e.Consequential() || e.Data != event.Ordinary
	})
}

// A Review is the Executor's work on one step.
type Review struct {
	Findings []Finding
	// Kept and Pruned divide the fresh checks.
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

// Probe answers the bound checks with their tools, and asks no model. It prunes those that prove over-strict.
func (x *Executor) Probe(ctx context.Context, step *event.Step, checks []criteria.Check) (review Review) {
	for _, check := range checks {
		if !check.Bound() {
			review.Kept = append(review.Kept, check)
			continue
		}
		result, keep := x.probe(ctx, step, check)
		review.add(check, result, keep)
	}
	return review
}

func (r *Review) add(check criteria.Check, result criteria.Result, keep bool) {
	if !keep {
		r.Pruned = append(r.Pruned, check)
		return
	}
	r.Kept, r.Findings = append(r.Kept, check), append(r.Findings, Finding{check, result})
}

// Execute prunes the fresh checks, and answers those that remain, the standing ones and the required ones.
func (x *Executor) Execute(ctx context.Context, work Work) (Review, event.Usage, error) {
	step, fixed := work.Step, slices.Concat(x.Required, work.Standing)
	if len(fixed)+len(work.Fresh) == 0 {
		return Review{}, event.Usage{}, nil
	}
	answers, usage, err := x.ask(ctx, step, slices.Concat(fixed, work.Fresh), len(fixed))
	if err != nil {
		return Review{}, usage, err
	}

	var review Review
	for i, check := range fixed {
		judge := x.judgeLearned
		if i < len(x.Required) {
			judge = judgeRequired
		}
		review.Findings = append(review.Findings, Finding{check, judge(step, check, answers[i])})
	}
	for i, check := range work.Fresh {
		a := answers[len(fixed)+i]
		result, keep := x.judgeLearned(step, check, a), a.Answer != prune
		if keep && check.Bound() {
			result, keep = x.probe(ctx, step, check)
		}
		review.add(check, result, keep)
	}
	if !x.Strict {
		usage.Add(x.confirm(ctx, step, review.Findings[len(x.Required):]))
	}
	return review, usage, nil
}

// show puts the step before the model. Ordinary work with only fresh checks to vet needs no more than an outline.
func (x *Executor) show(step *event.Step, fixed int) string {
	if fixed == 0 && !x.Strict && Ordinary(step) {
		return prompt.Outline(step)
	}
	action, _ := prompt.Action(step)
	return prompt.User(step) + prompt.Requests(step) + prompt.Observations(step) + prompt.Effects(step) + action
}

// ask gets one answer for each check, of which the first so many are fixed and cannot
// be pruned. The schema has a member for each, so none can be passed over.
func (x *Executor) ask(ctx context.Context, step *event.Step, checks []criteria.Check, fixed int) ([]answer, event.Usage, error) {
	var list strings.Builder
	fields := make([]prompt.Field, len(checks))
	reasoned := func(answers ...string) prompt.Schema {
		return prompt.Object(prompt.Text(maxEvidence).Named("evidence"), prompt.Enum(answers...).Named("answer"))
	}
	for i, check := range checks {
		name := fmt.Sprint("check", i+1)
		switch {
		case i < fixed:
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
	data := x.show(step, fixed) + prompt.Section("checks", list.String(), math.MaxInt) // learned checks are short, and a rule must not be cut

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
