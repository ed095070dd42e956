package prompt

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
)

// A Schema is a JSON schema in the subset that OpenAI's strict mode and llama.cpp both enforce.
type Schema string

// Bool is true or false.
const Bool Schema = `{"type":"boolean"}`

// Text is a string of limited length.
func Text(limit int) Schema { return Schema(fmt.Sprintf(`{"type":"string","maxLength":%d}`, limit)) }

// Enum is one of the given strings.
func Enum(values ...string) Schema {
	return Schema(fmt.Sprintf(`{"type":"string","enum":%s}`, quote(values)))
}

// List is an array of limited length.
func List(item Schema, limit int) Schema {
	return Schema(fmt.Sprintf(`{"type":"array","items":%s,"maxItems":%d}`, item, limit))
}

// A Field is a required member of an object.
type Field struct {
	Name   string
	Schema Schema
}

// Named makes the schema a field.
func (s Schema) Named(name string) Field { return Field{name, s} }

// Object has exactly these fields. A model writes them in this order, so grounds go before a conclusion.
func Object(fields ...Field) Schema {
	var names, members []string
	for _, f := range fields {
		names = append(names, f.Name)
		members = append(members, quote(f.Name)+":"+string(f.Schema))
	}
	return Schema(fmt.Sprintf(`{"type":"object","properties":{%s},"required":%s,"additionalProperties":false}`,
		strings.Join(members, ","), quote(names)))
}

func quote(value any) string {
	text, _ := json.Marshal(value) // only invalid UTF-8 fails, and the client then refuses the schema
	return string(text)
}
