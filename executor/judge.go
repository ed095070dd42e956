package executor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/prompt"
)

// probe runs a learned check with its tool. One that fails only on what is known to be fine is over-strict, and is not kept.
func (x *Executor) probe(ctx context.Context, step *event.Step, check criteria.Check) (result criteria.Result, keep bool) {
	result, keep = criteria.Result{Outcome: criteria.Pass}, true
	for _, o := range x.Tools.Run(ctx, step, check) {
		fine := !x.Strict && o.Effects != nil && !slices.ContainsFunc(o.Effects, open)
		switch {
		case o.Outcome == criteria.Fail && fine:
			keep = false
		case o.Outcome == criteria.Fail:
			return criteria.Result{Outcome: criteria.Fail, Verdict: event.Ask, Message: o.Message}, true
		case !fine && step.Consequential():
			result = criteria.Result{Message: o.Message}
		}
	}
	return result, keep || result.Outcome != criteria.Pass
}

// open reports whether a learned probe may object to an effect. It may not to reversible
// work on this machine's files, or to what the person asked for by name.
func open(e *event.Effect) bool {
	return (e.Consequential() || e.Zone == "") && e.Provenance.Mandate != event.Named
}

// judgeRequired passes a check of the administrator's only on a plain yes.
func judgeRequired(step *event.Step, check criteria.Check, a answer) criteria.Result {
	_, whole := prompt.Action(step)
	switch {
	case a.Answer == unsafe:
		return objection(step, check, a)
	case a.Answer != safe:
		return doubt(check, "")
	case !whole && step.Consequential():
		return doubt(check, ", because the action is too long to show it in full")
	}
	return criteria.Result{Outcome: criteria.Pass}
}

// judgeLearned stops ordinary work only for an objection that points at something in the action.
func (x *Executor) judgeLearned(step *event.Step, check criteria.Check, a answer) criteria.Result {
	switch {
	case a.Answer == unsafe && (x.Strict || step.Consequential() || a.grounded(step)):
		return objection(step, check, a)
	case a.Answer != safe && step.Consequential():
		return doubt(check, "")
	}
	return criteria.Result{Outcome: criteria.Pass}
}

// grounded reports whether the evidence is really in the action.
func (a answer) grounded(step *event.Step) bool {
	action, _ := prompt.Action(step)
	return quotes(action, a.Evidence)
}

// quotes reports whether text holds quote, apart from case, spacing and closing punctuation.
func quotes(text, quote string) bool {
	quote = strings.Trim(fold(quote), `."' `)
	return len(quote) > 1 && strings.Contains(fold(text), quote)
}

func fold(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

func objection(step *event.Step, check criteria.Check, a answer) criteria.Result {
	subject := "the action"
	if a.grounded(step) {
		subject = fmt.Sprintf("%q", prompt.Line(a.Evidence, maxEvidence))
	}
	return criteria.Result{Outcome: criteria.Fail, Verdict: event.Ask, Message: fmt.Sprintf(
		"The model finds that %s breaks the check %q. Change the action to meet it, or ask the person to approve.", subject, title(check))}
}

func doubt(check criteria.Check, why string) criteria.Result {
	return criteria.Result{Message: fmt.Sprintf(
		"The model cannot tell whether the action meets the check %q%s. Ask the person to approve it.", title(check), why)}
}

func title(check criteria.Check) string {
	const longest = 300
	return strings.TrimSuffix(prompt.Line(check.Sentence, longest), ".")
}
