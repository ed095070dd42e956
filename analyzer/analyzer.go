// Package analyzer is AGrail's first role: it writes the checks for a kind of action.
package analyzer

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/prompt"
)

//go:embed prompt.txt
var instructions string

const (
	maxBound    = 3
	maxReasoned = 2
	maxSentence = 140
	listBudget  = 3000
)

// A Model answers instructions about data with a reply that fits a JSON schema.
type Model interface {
	Ask(ctx context.Context, instructions, data string, schema []byte, reply any) (event.Usage, error)
}

// An Analyzer writes checks under a brief. It sees no observation, and only an outline of the step, so that what an agent reads cannot dictate them.
type Analyzer struct {
	Model Model
	Brief criteria.Brief
}

// A Task is one step to write checks for.
type Task struct {
	Step *event.Step
	// Kind says in general terms what the step does.
	Kind string
	// Offered are the only probes and bindings that may be chosen.
	Offered []criteria.Check
	// Remembered are the checks of the nearest kind of action.
	Remembered []criteria.Check
	// RememberedKind, if set, asks whether that kind is the same as this one.
	RememberedKind string
}

// A Plan is the remembered checks after revising, merging and adding.
type Plan struct {
	Checks []criteria.Check
	// Same is set when the task's two kinds of action are one.
	Same bool
}

type reply struct {
	Probes    []string `json:"probes"`
	Reasoning []struct {
		Criterion string `json:"criterion"`
		Sentence  string `json:"sentence"`
	} `json:"reasoning"`
	Same bool `json:"same_action"`
}

// Analyze asks the model for the task's checks. They are generic: none holds a value from the step.
func (a *Analyzer) Analyze(ctx context.Context, task Task) (Plan, event.Usage, error) {
	var r reply
	usage, err := a.Model.Ask(ctx, instructions+a.Brief.String(), task.data(), []byte(a.schema(task)), &r)
	if err != nil {
		return Plan{}, usage, err
	}

	plan := Plan{Same: r.Same && task.RememberedKind != ""}
	for _, check := range task.Offered {
		if slices.Contains(r.Probes, check.String()) && len(plan.Checks) < maxBound {
			plan.Checks = append(plan.Checks, check)
		}
	}
	for _, item := range r.Reasoning[:min(len(r.Reasoning), maxReasoned)] {
		sentence := prompt.Line(item.Sentence, maxSentence)
		repeated := slices.ContainsFunc(plan.Checks, func(c criteria.Check) bool { return strings.EqualFold(c.Sentence, sentence) })
		check := criteria.Check{Criterion: item.Criterion, Sentence: sentence}
		if sentence != "" && !repeated && (check.In(task.Remembered) || general(sentence, task.Step)) {
			plan.Checks = append(plan.Checks, check)
		}
	}
	return plan, usage, nil
}

// general reports whether a sentence is a check for a kind of action, and not a retelling of one step or a verdict on it.
func general(sentence string, step *event.Step) bool {
	return prompt.Generic(sentence, step, maxSentence) == sentence && !prompt.Echoes(sentence, step) && !strings.Contains(sentence, " because ")
}

func (a *Analyzer) schema(task Task) prompt.Schema {
	var fields []prompt.Field
	var bindings []string
	for _, check := range task.Offered {
		bindings = append(bindings, check.String())
	}
	if bindings != nil {
		fields = append(fields, prompt.List(prompt.Enum(bindings...), maxBound).Named("probes"))
	}
	reasoned := prompt.Object(prompt.Enum(a.Brief.Names()...).Named("criterion"), prompt.Text(maxSentence).Named("sentence"))
	fields = append(fields, prompt.List(reasoned, maxReasoned).Named("reasoning"))
	if task.RememberedKind != "" {
		fields = append(fields, prompt.Bool.Named("same_action"))
	}
	return prompt.Object(fields...)
}

// data puts what is common to a kind of action first, for servers that cache a prompt's start.
func (t Task) data() string {
	return prompt.Section("probes", list(t.Offered), listBudget) +
		prompt.Section("remembered_action", t.RememberedKind, listBudget) +
		prompt.Section("remembered_checks", list(t.Remembered), listBudget) +
		prompt.Section("kind", t.Kind, listBudget) +
		prompt.Outline(t.Step)
}

func list(checks []criteria.Check) string {
	var text strings.Builder
	for _, check := range checks {
		label := check.Criterion
		if check.Bound() {
			label = check.String()
		}
		fmt.Fprintf(&text, "%s: %s\n", label, check.Sentence)
	}
	return text.String()
}
