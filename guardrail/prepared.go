package guardrail

import (
	"fmt"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/adaptive"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/provenance"
)

// A prepared action is all that committing a decision needs. It is plain data,
// so the commit need not happen on the machine that prepared it.
type prepared struct {
	Action  event.Event
	Effects []event.Effect
	// Digest covers the action's arguments, folder, effects and scripts.
	Digest     string
	Source     provenance.Source
	Unmet      []gate.Unmet
	Charges    []gate.Charge
	Files      map[string]file
	Labels     []Label
	Objections adaptive.Report
}

// describe gathers what the commit must know of a step, except the checks' objections.
func (s *session) describe(step *event.Step, c *effects.Call) (*prepared, error) {
	digest, err := s.digestOf(step)
	if err != nil {
		return nil, err
	}
	p := &prepared{
		Action: step.Action, Effects: step.Effects, Digest: digest,
		Files: s.filesOf(c), Labels: s.labelsFor(step.Effects), Source: s.sourceOf(step),
	}
	p.Unmet, p.Charges = s.applyPolicy(step)
	p.Unmet = append(p.Unmet, s.obstacles(&step.Action)...)
	return p, nil
}

func (s *session) digestOf(step *event.Step) (string, error) {
	action := &step.Action
	args, err := action.Args.MarshalJSON()
	if err != nil {
		return "", fmt.Errorf("the action's arguments are not JSON: %w", err)
	}
	parts := []string{s.holder(action.Agent), toolName(action.Server, action.Tool), string(args), action.Text, action.Cwd}
	for i := range step.Effects {
		e := &step.Effects[i]
		parts = append(parts, string(e.Class), string(e.Kind), e.Resource, e.Machine, e.Undo.String(), e.Content)
	}
	return s.keys.Pseudonym(parts...), nil
}

// sourceOf describes the result that a step will bring, without its secrets.
func (s *session) sourceOf(step *event.Step) provenance.Source {
	source := provenance.Describe(&step.Action, step.Effects)
	source.Tainted = s.readsUntrusted(step.Effects)
	source.Document = s.mask(source.Document)
	for i, arg := range source.Args {
		source.Args[i] = s.mask(arg)
	}
	return source
}

// applyPolicy evaluates the conditions and limits. The forks of a conversation share its limits.
func (s *session) applyPolicy(step *event.Step) ([]gate.Unmet, []gate.Charge) {
	whole := *step
	whole.Action.Session = familyOf(step.Action.Session)
	unmet, charges := s.policy.Apply(&whole, s.resultsOf)
	for i := range charges {
		charges[i].Counter = s.keys.Pseudonym(charges[i].Counter)
	}
	return unmet, charges
}

// obstacles returns what keeps an action from being judged soundly. Each denies it.
func (s *session) obstacles(action *event.Event) (unmet []gate.Unmet) {
	deny := func(rule, format string, args ...any) {
		unmet = append(unmet, gate.Unmet{Rule: rule, Verdict: event.Deny, Message: fmt.Sprintf(format, args...)})
	}
	if s.fault != nil {
		deny("policy", "Nothing is allowed until the person mends the project's policy: %v.", s.fault)
	}
	if a, b := lookAlikes(action.Args); a != "" {
		deny("ambiguous", "The arguments %.40q and %.40q differ only in letter case, and a tool could take either for the other. Give one of them.", a, b)
	}
	if fall := s.clockFell(); fall > 0 {
		deny("context", "The clock has gone back by %v, so what has expired is unknown. Check the clock, and send a new request to renew the session.", fall)
	}
	return unmet
}

// lookAlikes returns two arguments whose names differ only in letter case, if there are any.
func lookAlikes(args event.Args) (a, b string) {
	seen := make(map[string]string, len(args))
	for name := range args {
		folded := strings.ToLower(strings.ToUpper(name))
		if other, ok := seen[folded]; ok {
			return min(name, other), max(name, other)
		}
		seen[folded] = name
	}
	return "", ""
}
