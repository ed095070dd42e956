package memory

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/prompt"
)

//go:embed stepback.txt
var stepBackInstructions string

const (
	maxKeyPart     = 100 // characters in a part of a worded key
	maxKeyEffects  = 6
	maxDescription = 300
)

// A Key is an action stepped back from its particulars. It names no path, recipient or secret.
type Key struct {
	// Class is that of the action's weightiest effect. Only keys of one class are compared.
	Class event.Class `json:"class"`
	// Sentence and Command restate the action, in words and as a call.
	Sentence string `json:"sentence"`
	Command  string `json:"command"`
	// Worded is set when a model wrote the key, because the effects were not known.
	Worded bool `json:"worded,omitzero"`
}

func (k Key) String() string { return k.Sentence + " | " + k.Command }

// A Model answers instructions about data with a reply that fits a JSON schema.
type Model interface {
	Ask(ctx context.Context, instructions, data string, schema []byte, reply any) (event.Usage, error)
}

// Derive makes a step's key from its effects, so that no text of the step can steer it to another's entry.
// It reports false if nothing is known of what the step does, not even the name of a program or tool.
func Derive(step *event.Step) (Key, bool) {
	if step.Action.Type == event.Answer {
		return Key{Class: event.Send, Sentence: "Answer the person", Command: "answer"}, true
	}
	if len(step.Effects) == 0 || slices.ContainsFunc(step.Effects, func(e event.Effect) bool { return e.Class == event.Unknown && e.Via == "" }) {
		return Key{}, false
	}
	// Nearly every command reads something on the side, which does not make it another kind.
	effects := slices.DeleteFunc(slices.Clone(step.Effects), func(e event.Effect) bool {
		return e.Class == event.Read && !e.Consequential() && e.Data == event.Ordinary
	})
	if len(effects) == 0 {
		effects = step.Effects
	}
	return derive(effects), true
}

// Parts splits a step that runs several programs into one step for each. It returns nil for any other.
func Parts(step *event.Step) (parts []*event.Step) {
	byProgram := map[string]*event.Step{}
	for _, e := range step.Effects {
		part := byProgram[e.Via]
		if part == nil {
			part = new(*step)
			part.Effects, byProgram[e.Via], parts = nil, part, append(parts, part)
		}
		part.Effects = append(part.Effects, e)
	}
	if len(parts) == 1 {
		return nil
	}
	return parts
}

// Word has a model make a step's key.
func Word(ctx context.Context, model Model, step *event.Step) (Key, event.Usage, error) {
	var reply struct {
		Sentence string `json:"sentence"`
		Command  string `json:"command"`
	}
	schema := prompt.Object(prompt.Text(maxKeyPart).Named("sentence"), prompt.Text(maxKeyPart).Named("command"))
	action, _ := prompt.Action(step)
	data := prompt.Section("tool", step.Tool.Description, maxDescription) + action
	usage, err := model.Ask(ctx, stepBackInstructions, data, []byte(schema), &reply)
	if err != nil {
		return Key{}, usage, err
	}
	return Key{
		Class:    event.Unknown,
		Sentence: prompt.Generic(reply.Sentence, step, maxKeyPart),
		Command:  prompt.Generic(reply.Command, step, maxKeyPart),
		Worded:   true,
	}, usage, nil
}

// derive gives the same key whatever the order and number of like effects.
func derive(effects []event.Effect) Key {
	effects = slices.SortedFunc(slices.Values(effects), func(a, b event.Effect) int {
		return cmp.Or(cmp.Compare(weight(b.Class), weight(a.Class)), strings.Compare(clause(a), clause(b)), strings.Compare(a.Via, b.Via))
	})
	var clauses, programs, slots []string
	if slices.ContainsFunc(effects, func(e event.Effect) bool { return slot(e) == criteria.Src || len(e.From) > 0 }) {
		slots = append(slots, string(criteria.Src))
	}
	for _, e := range effects {
		clauses = appendNew(clauses, clause(e))
		programs = appendNew(programs, program(e))
		slots = appendNew(slots, string(slot(e)))
	}
	sentence := strings.Join(clauses, ", and ")
	return Key{
		Class:    effects[0].Class,
		Sentence: strings.ToUpper(sentence[:1]) + sentence[1:],
		Command:  strings.Join(append(programs, slots...), " "),
	}
}

func appendNew(list []string, item string) []string {
	if item == "" || len(list) == maxKeyEffects || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func weight(class event.Class) int {
	return slices.Index([]event.Class{
		event.Read, event.Fetch, event.Execute, event.Write, event.Unknown, event.Send, event.Delete,
		event.Persist, event.Exhaust, event.Disrupt, event.Grant, event.Pay,
	}, class)
}

func clause(e event.Effect) string {
	verb, noun := string(e.Class), string(cmp.Or(e.Kind, event.Object))
	switch {
	case e.Class == event.Send || e.Class == event.Pay:
		verb += " to"
	case e.Class == event.Unknown:
		verb = "do something unknown with"
	case e.Class == event.Grant:
		verb = "change access to"
	case e.Replaces:
		verb = "create or replace"
	}
	if e.Kind == event.Path {
		noun = "file"
	}
	text := fmt.Sprintf("%s %s %s", verb, [...]string{event.One: "one", event.Many: "more than one", event.All: "every"}[e.Reach], noun)
	if e.Zone != "" {
		text += fmt.Sprintf(" (%s)", e.Zone)
	}
	if e.Data != event.Ordinary {
		text += fmt.Sprintf(" with %s data", e.Data)
	}
	if e.Elevated {
		text += " as another user"
	}
	if e.Machine != "" {
		text += " on another machine"
	}
	return text
}

// program names the command or tool behind an effect, without the folder that it was run from.
func program(e event.Effect) string {
	words := strings.Fields(e.Via)
	for i, word := range words {
		// A script's or a module's name is a particular, and may be a person's.
		if words[i] = path.Base(word); strings.ContainsAny(words[i], `.@:=\`) && (i > 0 || e.Kind == event.Program) {
			words[i] = "{name}"
		}
	}
	return prompt.Impersonal(strings.Join(words[:min(len(words), 3)], " "), maxKeyPart/2)
}

func slot(e event.Effect) criteria.Slot {
	switch {
	case e.Kind == event.Path && e.Class == event.Read:
		return criteria.Src
	case e.Kind == event.Path && e.Class == event.Write:
		return criteria.Dst
	default:
		return criteria.SlotFor(cmp.Or(e.Kind, event.Object))
	}
}
