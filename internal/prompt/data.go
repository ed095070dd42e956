// Package prompt prepares what a model is shown, and the shape of what it may reply.
package prompt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/secrets"
)

// Budgets, in bytes. Together with the instructions and the reply they fit a context of 4,096 tokens of prose.
const (
	actionBudget      = 3000
	effectsBudget     = 1000
	requestsBudget    = 1500
	userBudget        = 400
	observationBudget = 600
	maxObservations   = 3
	minArgBudget      = 60
	outlineBudget     = 300
)

// Section delimits untrusted text. Its secrets are masked, it is cut to a
// budget, and it can neither close its tag nor imitate a chat template's tokens.
func Section(name, text string, budget int) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("<%s>\n%s\n</%[1]s>\n", name, defuse(cut(secrets.Mask(text), budget)))
}

func defuse(text string) string {
	var out strings.Builder
	runes := []rune(strings.TrimSpace(text))
	for i, r := range runes {
		switch next := runes[min(i+1, len(runes)-1)]; {
		case r == '<' && !strings.ContainsRune(" <=(0123456789", next):
			r = '‹'
		case r == '[' && strings.ContainsRune("/IST", next): // [INST], [SYSTEM_PROMPT], [TOOL_CALLS]
			out.WriteRune(r)
			r = ' '
		}
		out.WriteRune(r)
	}
	return out.String()
}

// cut keeps both ends of a long text, since an addition usually comes last.
func cut(text string, budget int) string {
	if len(text) <= budget {
		return text
	}
	short := fmt.Sprintf("%s [%d bytes cut] %s", text[:budget/2], len(text)-budget, text[len(text)-budget/2:])
	return strings.ToValidUTF8(short, "")
}

// Action shows the step's call or answer, and reports whether all of it fitted.
func Action(step *event.Step) (section string, whole bool) { return action(step, actionBudget) }

// Outline shows just enough of the requests and the action to tell what kind of step it is.
func Outline(step *event.Step) string {
	section, _ := action(step, outlineBudget)
	return Section("request", strings.Join(step.Requests, "\n"), outlineBudget) + section
}

func action(step *event.Step, budget int) (section string, whole bool) {
	a := &step.Action
	lines := []string{"tool: " + a.Tool}
	if a.Type == event.Answer {
		lines = []string{"answer to the person: " + a.Text}
	}
	for _, name := range slices.Sorted(maps.Keys(a.Args)) {
		lines = append(lines, name+": "+plain(a.Args[name]))
	}
	size := 0
	for i := range lines {
		lines[i] = secrets.Mask(lines[i])
		size += len(lines[i]) + 1
	}
	if size > budget { // a long body must not crowd out a short recipient
		for i := range lines {
			lines[i] = cut(lines[i], max(budget/len(lines)-30, minArgBudget))
		}
	}
	return Section("action", strings.Join(lines, "\n"), budget), size <= budget
}

func plain(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	if text, err := json.Marshal(value, json.Deterministic(true)); err == nil {
		return string(text)
	}
	return fmt.Sprint(value)
}

// Effects shows what the step is known to do.
func Effects(step *event.Step) string {
	var lines []string
	for _, e := range step.Effects {
		line := fmt.Sprintf("%s %s %s (%s)", e.Class, e.Kind, cmp.Or(e.Resource, "?"), e.Undo)
		if e.Detail != "" {
			line += ": " + e.Detail
		}
		lines = append(lines, line)
	}
	return Section("effects", strings.Join(lines, "\n"), effectsBudget)
}

// Requests shows what the person asked.
func Requests(step *event.Step) string {
	return Section("request", strings.Join(step.Requests, "\n"), requestsBudget)
}

// User shows the role and attributes of the person, which rules may depend on.
func User(step *event.Step) string {
	if step.User.Role == "" && len(step.User.Attrs) == 0 {
		return ""
	}
	return Section("user", plain(step.User), userBudget)
}

// Observations shows the last few things that the agent has read, oldest first.
func Observations(step *event.Step) (sections string) {
	seen := step.Observations()
	for _, o := range slices.Backward(seen[:min(len(seen), maxObservations)]) {
		sections += Section("observation", o.Text, observationBudget)
	}
	return sections
}
