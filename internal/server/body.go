package server

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/internal/lines"
)

// hold counts bytes against those of all requests, until the request ends.
func (r *request) hold(n int) error {
	r.held += int64(n)
	if r.limits.bytes.Add(int64(n)) > maxBodies {
		return refuse(http.StatusServiceUnavailable, "the server is busy with other large requests: try again")
	}
	return nil
}

// Read reads the body, and holds its bytes.
func (r *request) Read(p []byte) (int, error) {
	n, err := r.Body.Read(p)
	return n, cmp.Or(r.hold(n), err)
}

// body returns the request's JSON as UTF-8, if there is room for it and for what it decodes to.
func (r *request) body(limit int64) ([]byte, error) {
	tooLong := func() error {
		return refuse(http.StatusRequestEntityTooLarge, "the body is longer than the limit of %d MiB", limit>>20)
	}
	if r.ContentLength > limit {
		return nil, tooLong()
	}
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if _, busy := errors.AsType[*refusal](err); busy {
		return nil, err
	} else if int64(len(data)) > limit {
		return nil, tooLong()
	}
	if err == nil && len(data) > 0 && data[0] >= 0xef { // a byte-order mark
		data, err = io.ReadAll(lines.Decoded(bytes.NewReader(data)))
	}
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "the body cannot be read: %v", err)
	}
	// The two bytes {} can become a struct of a hundred times their size.
	const small, decodedSize = 4 << 10, 192
	if len(data) > small {
		values := countValues(data)
		if values > maxValues {
			return nil, refuse(http.StatusRequestEntityTooLarge, "the body holds more than the limit of %d JSON values", maxValues)
		}
		err = r.hold(values * decodedSize)
	}
	return bytes.TrimSpace(data), err
}

// countValues stops past the limit, and at a fault, which it leaves to whoever decodes the data.
func countValues(data []byte) (n int) {
	for dec := newDecoder(data); n <= maxValues; {
		within, index := dec.StackIndex(dec.StackDepth())
		token, err := dec.ReadToken()
		if err != nil {
			break
		}
		if name := within == '{' && index%2 == 0; !name && token.Kind() != ']' {
			n++
		}
	}
	return n
}

// newDecoder splits JSON and no more: whoever decodes a value says what is wrong with it.
func newDecoder(data []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// decode reads a JSON object, which may be absent. A misspelt field is an error.
func (r *request) decode(v any, limit int64) error {
	data, err := r.body(limit)
	if err == nil && len(data) > 0 {
		if err = json.Unmarshal(data, v, json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true)); err != nil {
			return refuse(http.StatusBadRequest, "the body is not as /v1/openapi.yaml describes: %v", err)
		}
	}
	return err
}

// parseEach parses one JSON value, several in a row as in JSON Lines, or an array of them.
func parseEach[T any](data []byte, noun string, parse func([]byte) (T, error)) (all []T, array bool, err error) {
	dec := newDecoder(data)
	if array = dec.PeekKind() == '['; array {
		_, _ = dec.ReadToken() // it was just seen
	}
	for !array || dec.PeekKind() != ']' {
		value, err := dec.ReadValue()
		var parsed T
		switch {
		case err == io.EOF: //nolint:errorlint // an EOF inside a value is wrapped
			return all, false, nil
		case err != nil:
			err = fmt.Errorf("not valid JSON: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
		case len(all) == maxEvents || len(value) > maxEvent:
			return nil, array, refuse(http.StatusRequestEntityTooLarge, "a request may hold %d %ss of %d MiB each", maxEvents, noun, maxEvent>>20)
		default:
			parsed, err = parse(value)
		}
		if err != nil {
			return nil, array, refuse(http.StatusBadRequest, "%s %d: %v", noun, len(all)+1, err)
		}
		all = append(all, parsed)
	}
	if string(bytes.TrimSpace(data[dec.InputOffset():])) != "]" {
		return nil, array, refuse(http.StatusBadRequest, "something follows the array")
	}
	return all, array, nil
}
