package policy

import (
	"encoding"
	"errors"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/enum"
)

// Schema returns the JSON Schema of the user's policy, or of a project's.
func Schema(project bool) ([]byte, error) {
	t, title := reflect.TypeFor[Policy](), "Handrail policy"
	if project {
		t, title = reflect.TypeFor[Project](), "Handrail project policy"
	}
	schema := schemaOf(t)
	schema["$schema"], schema["title"] = "http://json-schema.org/draft-07/schema#", title
	data, err := json.Marshal(schema, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(data, '\n'), err
}

type object = map[string]any

func schemaOf(t reflect.Type) object {
	switch value := reflect.New(t).Interface().(type) {
	case *Duration:
		return object{"type": "string", "pattern": `^(\d+d|([\d.]+(ms|s|m|h))+)$`}
	case *event.Verdict:
		return object{"enum": []event.Verdict{event.Deny, event.Ask}}
	case *gate.Label:
		var labels []gate.Label
		for _, class := range event.Classes() {
			for data := range event.Secret + 1 {
				labels = append(labels, gate.Label{Class: class, Data: data})
			}
		}
		return object{"enum": labels}
	case encoding.TextUnmarshaler:
		if refusal, ok := errors.AsType[*enum.Error](value.UnmarshalText(nil)); ok {
			return object{"enum": refusal.Names}
		}
		return object{"type": "string"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Struct:
		properties := object{}
		for key, field := range keysOf(t) {
			property := schemaOf(field.Type)
			if doc := field.Tag.Get("doc"); doc != "" {
				property["description"] = doc
			}
			properties[key] = property
		}
		return object{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
	case reflect.Map:
		return object{"type": "object", "additionalProperties": schemaOf(t.Elem())}
	case reflect.Array:
		return object{"type": "array", "items": schemaOf(t.Elem()), "minItems": t.Len(), "maxItems": t.Len()}
	case reflect.Slice:
		return object{"type": "array", "items": schemaOf(t.Elem())}
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Float64:
		return object{"type": "number"}
	case reflect.String:
		return object{"type": []string{"string", "number"}}
	}
	return object{"type": "integer"}
}
