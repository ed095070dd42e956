package event

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/internal/lines"
)

// Parse decodes and validates one event.
//
// Field names are case-sensitive and may not repeat, so that the guard cannot
// read one call where the tool reads another. Unknown fields are ignored.
func Parse(data []byte) (Event, error) {
	var e Event
	if err := json.Unmarshal(data, &e, jsontext.AllowInvalidUTF8(true)); err != nil {
		return Event{}, explain(err)
	}
	return e, e.Validate()
}

// Validate reports a field that the event's type needs and that it lacks, or one that is past a limit.
func (e *Event) Validate() error {
	var missing string
	switch {
	case e.Type == "":
		return errors.New(`the event has no "type"`)
	case e.Type.Judged() && e.ID == "":
		missing = "id"
	case e.Type == Action && strings.TrimSpace(e.Tool) == "":
		missing = "tool"
	case e.Type == Request && e.Text == "" && e.Intent == nil && e.User == nil:
		missing = "text"
	case e.Type == Tools && e.Tools == nil:
		missing = "tools"
	case (e.Type == Delegate || e.Type == Handoff) && (len(e.To) != 1 || e.To[0] == ""):
		return fmt.Errorf(`a %s event needs one agent in "to"`, e.Type)
	case e.Type == Revoke && len(e.To) > 0:
		return errors.New(`a revoke event names the agent in "agent", not in "to"`)
	case !slices.Contains(types, e.Type):
		return fmt.Errorf(`"type": %q is not one of %v`, e.Type, types)
	case max(len(e.Session), len(e.Agent), len(e.ID), len(e.Server), len(e.Tool)) > longestName:
		return fmt.Errorf("the name of a session, agent, event, server or tool is longer than the limit of %d bytes", longestName)
	case !utf8.ValidString(e.Session) || strings.ContainsRune(e.Session, 0):
		return errors.New("the name of a session must be valid UTF-8, with no NUL character")
	case e.Round < 0:
		return errors.New(`"round" cannot be negative`)
	case !within(map[string]any(e.Args), deepest):
		return fmt.Errorf(`"args" is nested deeper than the limit of %d levels`, deepest)
	case e.Intent != nil:
		return e.Intent.validate()
	default:
		return nil
	}
	return fmt.Errorf("the %s event has no %q", e.Type, missing)
}

const longestName, deepest = 1024, 200

// within reports whether a JSON value has at most so many levels.
func within(v any, levels int) bool {
	switch v := v.(type) {
	case map[string]any:
		for _, item := range v {
			if levels == 0 || !within(item, levels-1) {
				return false
			}
		}
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return levels == 0 || !within(item, levels-1) })
	}
	return true
}

func (in *Intent) validate() error {
	patterns := append(slices.Clone(in.Forbid), Pattern{in.Classes, in.Resources})
	for class, globs := range in.ByClass {
		patterns = append(patterns, Pattern{[]Class{class}, globs})
	}
	for _, p := range patterns {
		for _, class := range p.Classes {
			if !slices.Contains(Classes(), class) {
				return fmt.Errorf(`"intent": %q is not one of %v`, class, Classes())
			}
		}
		for _, glob := range p.Resources {
			if !doublestar.ValidatePattern(glob) {
				return fmt.Errorf(`"intent": %q is not a valid glob: close its brackets`, glob)
			}
		}
	}
	return nil
}

// UnmarshalJSON refuses unknown fields, since a misspelt restriction would restrict nothing.
func (in *Intent) UnmarshalJSON(data []byte) error {
	type plain Intent
	err := json.Unmarshal(data, (*plain)(in), json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true))
	if e, ok := errors.AsType[*json.SemanticError](err); ok && errors.Is(err, json.ErrUnknownName) {
		return fmt.Errorf("unknown field %q: it takes objective, classes, resources, by_class and forbid", e.JSONPointer.LastToken())
	} else if ok && e.JSONPointer == "" {
		return errors.New("it must be a JSON object")
	} else if err != nil {
		return explain(err)
	}
	return nil
}

func explain(err error) error {
	explained := lines.Explain(err, "an event")
	if _, malformed := errors.AsType[*jsontext.SyntacticError](err); malformed && !errors.Is(err, jsontext.ErrDuplicateName) {
		return fmt.Errorf("%w (write each event as one object on one line)", explained)
	}
	return explained
}

// UnmarshalJSON decodes a JSON object, keeping every digit of its numbers.
func (a *Args) UnmarshalJSON(data []byte) error {
	if kind := jsontext.Value(data).Kind(); kind != '{' && kind != 'n' {
		return errors.New("it must be a JSON object")
	}
	return json.Unmarshal(data, (*map[string]any)(a), jsontext.AllowInvalidUTF8(true), exactNumbers)
}

var exactNumbers = json.WithUnmarshalers(json.UnmarshalFromFunc(func(dec *jsontext.Decoder, v *any) error {
	if dec.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	number, err := dec.ReadValue()
	*v = stdjson.Number(number)
	return err
}))

// MarshalJSON encodes the arguments with sorted keys, so that equal arguments give equal bytes.
func (a Args) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]any(a), json.Deterministic(true), jsontext.AllowInvalidUTF8(true), rawNumbers)
}

var rawNumbers = json.WithMarshalers(json.MarshalFunc(func(n stdjson.Number) ([]byte, error) { return []byte(n), nil }))

// UnmarshalJSON decodes one name, or an array of names.
func (n *Names) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() == '"' {
		*n = make(Names, 1)
		return json.Unmarshal(data, &(*n)[0])
	}
	return json.Unmarshal(data, (*[]string)(n))
}
