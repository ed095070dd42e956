package lines

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Decode fills a struct from a JSON object. It refuses a key that the struct lacks, since that is usually a misspelt one.
func Decode(data []byte, into any) error {
	return Explain(json.Unmarshal(data, into, json.RejectUnknownMembers(true)), "it")
}

// Explain rewords an error from decoding a JSON object in terms of the input, not of Go's types. Subject is what to call the object.
func Explain(err error, subject string) error {
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(e.Err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("the key %q appears twice", e.JSONPointer.LastToken())
		}
		return fmt.Errorf("not valid JSON at byte %d: %w", e.ByteOffset+1, e.Err)
	}
	e, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	field := strings.TrimPrefix(string(e.JSONPointer), "/")
	switch {
	case field == "":
		return fmt.Errorf("%s must be a JSON object", subject)
	case errors.Is(e.Err, json.ErrUnknownName):
		return fmt.Errorf("unknown key %.80q", field)
	case e.Err != nil:
		return fmt.Errorf("%q: %w", field, e.Err)
	}
	got := map[jsontext.Kind]string{'"': "a string", '0': "a number", '{': "an object", '[': "an array", 't': "true", 'f': "false"}
	return fmt.Errorf("%q cannot be %s", field, got[e.JSONKind])
}
