package door

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An Object is a JSON object whose members are still raw, so that relaying it loses nothing.
//
// Parsers disagree on repeated keys and on letter case. An Object refuses both, so
// that the guard cannot judge one call while another program reads a different one.
type Object map[string]jsontext.Value

// ParseObject reads an object in which no key repeats, at any depth.
func ParseObject(data []byte) (Object, error) {
	var o Object
	err := json.Unmarshal(data, &o, jsontext.AllowInvalidUTF8(true))
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return nil, fmt.Errorf("the key %.40q appears twice", e.JSONPointer.LastToken())
		}
		return nil, fmt.Errorf("not valid JSON at byte %d: %w", e.ByteOffset+1, e.Err)
	}
	if err != nil || o == nil {
		return nil, errors.New("not a JSON object")
	}
	return o, nil
}

// Get decodes a member into v, which it leaves alone if there is no such member.
// Decode a nested object into an Object, to have the same care taken of its keys.
func (o Object) Get(name string, v any) error {
	for key := range o {
		if key != name && strings.EqualFold(key, name) {
			return fmt.Errorf("the key %q could be taken for %q", key, name)
		}
	}
	if raw, ok := o[name]; ok && json.Unmarshal(raw, v, jsontext.AllowInvalidUTF8(true)) != nil {
		return fmt.Errorf("%q has the wrong form", name)
	}
	return nil
}
