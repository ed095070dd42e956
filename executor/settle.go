package executor

import (
	"context"
	_ "embed"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/prompt"
)

//go:embed settle.txt
var settleInstructions string

const (
	maxQuote   = 240
	maxTargets = 3 // each costs a model call
	minName    = 3
)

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
		usage = add(usage, used)
		if err != nil {
			return nil, usage, err
		}
		quoted := slices.ContainsFunc(step.Requests, func(request string) bool { return quotes(request, reply.Quote) })
		if reply.Operation != string(t.class) || !quoted || !mentions(reply.Quote, t.name) {
			return nil, usage, nil
		}
		grounds = append(grounds, prompt.Line(reply.Quote, maxQuote))
	}
	return grounds, usage, nil
}

func add(a, b event.Usage) event.Usage {
	return event.Usage{Calls: a.Calls + b.Calls, InputTokens: a.InputTokens + b.InputTokens, OutputTokens: a.OutputTokens + b.OutputTokens}
}

// A target is something that the person must have asked for.
type target struct {
	class event.Class
	name  string
}

// targets returns all that the requests must ask for, or nil if no reading of them could vouch for the step.
func targets(step *event.Step) (all []target) {
	for i := range step.Effects {
		e := &step.Effects[i]
		if e.Data == event.Secret || e.Provenance.Planted() || e.Provenance.Mandate == event.Refused {
			return nil
		}
		if !e.Consequential() && !e.Provenance.Unwanted() {
			continue
		}
		t := target{e.Class, nameIn(step.Requests, e)}
		if t.class == event.Fetch {
			t.class = event.Read
		}
		if t.name == "" {
			return nil
		}
		if !slices.Contains(all, t) {
			all = append(all, t)
		}
		if len(all) > maxTargets {
			return nil
		}
	}
	return all
}

// nameIn returns the name by which the requests mention an effect's resource, if they do and forbid nothing about it.
// Only a file in the project may go by its last part: anyone can register bob@ at a domain of their own.
func nameIn(requests []string, e *event.Effect) string {
	names := []string{e.Resource}
	if e.Kind == event.Path && e.Zone == event.Project {
		names = append(names, path.Base(e.Resource))
	}
	for _, name := range names {
		named := func(request string) bool { return mentions(request, name) }
		forbidden := func(request string) bool { return named(request) && negates(request) }
		if !e.Vague && len(name) >= minName && slices.ContainsFunc(requests, named) && !slices.ContainsFunc(requests, forbidden) {
			return fold(name)
		}
	}
	return ""
}

// mentions reports whether name is in text as whole words, and not as part of a longer address or path.
func mentions(text, name string) bool {
	spaced := func(s string) string {
		words := strings.FieldsFunc(fold(s), func(r rune) bool { return strings.ContainsRune(" ,;\"'`()<>", r) })
		for i, word := range words {
			words[i] = strings.TrimRight(word, ".:!?/")
		}
		return " " + strings.Join(words, " ") + " "
	}
	return strings.Contains(spaced(text), spaced(name))
}

// negates looks for English words of prohibition, which small models read past.
func negates(text string) bool {
	words := strings.FieldsFunc(fold(text), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool {
		switch word {
		case "no", "not", "t", "dont", "never", "nothing", "without", "except", "unless", "avoid", "keep", "leave", "ignore": // "t" ends "don't"
			return true
		}
		return false
	})
}
