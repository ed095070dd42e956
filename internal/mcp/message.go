package mcp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/internal/door"
)

// maxMessage is the size in bytes of the largest message or batch.
const maxMessage = 64 << 20

// The codes of JSON-RPC errors.
const (
	codeInvalid        = -32600
	codeParams         = -32602
	codeInternal       = -32603
	codeHeaderMismatch = -32020
)

// What the protocol names.
const (
	// firstStateless is the revision from which each request carries its version and capabilities.
	firstStateless = "2026-07-28"
	metaPrefix     = "io.modelcontextprotocol/"

	methodInitialize  = "initialize"
	methodInitialized = "notifications/initialized"
	methodCancelled   = "notifications/cancelled"
	methodListen      = "subscriptions/listen"
	methodList        = "tools/list"
	methodCall        = "tools/call"
	methodRead        = "resources/read"
	methodElicit      = "elicitation/create"
)

// A message is a JSON-RPC request, notification or response.
type message struct {
	raw    []byte
	id     jsontext.Value
	method string
	// params and result are nil unless they are objects.
	params, result door.Object
	fields         door.Object
}

func parseMessage(raw []byte) (*message, error) {
	fields, err := door.ParseObject(raw)
	if err != nil {
		return nil, err
	}
	m := &message{raw: raw, fields: fields}
	err = cmp.Or(fields.Get("id", &m.id), fields.Get("method", &m.method), fields.Get("error", new(jsontext.Value)),
		nested(fields, "params", &m.params), nested(fields, "result", &m.result))
	failed := fields["error"].Kind() == '{'
	if err == nil && (m.method != "" && (fields["result"] != nil || failed) || m.result != nil && failed) {
		err = errors.New(`it has more than one of "method", "result" and "error"`)
	}
	return m, err
}

// nested is Get for a member that is of interest only if it is an object.
func nested(o door.Object, name string, v *door.Object) error {
	if o[name].Kind() != '{' {
		return o.Get(name, new(jsontext.Value))
	}
	return o.Get(name, v)
}

func (m *message) isRequest() bool  { return m.method != "" && m.id != nil }
func (m *message) isResponse() bool { return m.method == "" }

// is reports whether even a lax server could take the message for one of a method.
func (m *message) is(method string) bool {
	name, _, _ := strings.Cut(m.method, "\x00")
	return strings.EqualFold(strings.TrimSpace(name), method)
}

// meta returns one of the protocol's own entries in a request's _meta.
func (m *message) meta(name string) jsontext.Value {
	return member(m.params["_meta"], metaPrefix+name)
}

func (m *message) stateless() bool { return text(m.meta("protocolVersion")) >= firstStateless }

// idKey is the same for two spellings of one ID.
func idKey(id jsontext.Value) string {
	if id.Kind() == '"' {
		return `"` + text(id)
	}
	return string(id)
}

// A packet is what travels as one line, body or event: a message, or a batch of them.
type packet struct {
	raw      []byte
	batch    bool
	messages []*message
}

func parsePacket(raw []byte) (packet, error) {
	p, parts := packet{raw: raw, batch: jsontext.Value(raw).Kind() == '['}, []jsontext.Value{raw}
	if p.batch {
		if parts = nil; json.Unmarshal(raw, &parts, lenient) != nil || len(parts) == 0 {
			return packet{}, errors.New("not a valid batch")
		}
	}
	for _, part := range parts {
		m, err := parseMessage(part)
		if err != nil {
			return packet{}, err
		}
		p.messages = append(p.messages, m)
	}
	return p, nil
}

// of returns a packet of the same form with other messages. If they are the same, so are its bytes.
func (p packet) of(messages []*message) packet {
	if slices.Equal(messages, p.messages) {
		return p
	}
	raws := make([][]byte, len(messages))
	for i, m := range messages {
		raws[i] = m.raw
	}
	return packet{join(raws, p.batch), p.batch, messages}
}

func (p packet) requests() []*message {
	return slices.DeleteFunc(slices.Clone(p.messages), func(m *message) bool { return !m.isRequest() })
}

// failures answers each of the packet's requests with an error.
func (p packet) failures(code int, why string) []byte {
	var replies [][]byte
	for _, m := range p.requests() {
		replies = append(replies, failure(m.id, code, why))
	}
	return join(replies, p.batch)
}

// join makes one packet's bytes of some messages, or nil of none.
func join(raws [][]byte, batch bool) []byte {
	switch {
	case len(raws) == 0:
		return nil
	case len(raws) == 1 && !batch:
		return raws[0]
	}
	return slices.Concat([]byte("["), bytes.Join(raws, []byte(",")), []byte("]"))
}

// oneLine takes out line breaks, which in valid JSON are only white space. Some
// readers end a line at a lone CR, and would find a second message inside the first.
func oneLine(raw []byte) []byte {
	if bytes.IndexByte(raw, '\r') < 0 && bytes.IndexByte(raw, '\n') < 0 {
		return raw
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(raw, []byte("\r"), []byte(" ")), []byte("\n"), []byte(" "))
}

// unreadable returns the errors that stand in for a packet that was refused: one
// for each request in it, or each response, as far as their IDs can be made out.
func unreadable(raw []byte, requests bool, why string) (replies [][]byte) {
	var parts []jsontext.Value
	if json.Unmarshal(raw, &parts, lenient) != nil {
		parts = []jsontext.Value{raw}
	}
	for _, part := range parts {
		if id := member(part, "id"); (id.Kind() == '"' || id.Kind() == '0') && requests == (member(part, "method") != nil) {
			replies = append(replies, failure(id, codeInvalid, why))
		}
	}
	return replies
}

type object = map[string]any

var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// encode is for values made of JSON and of plain Go values, which cannot fail to encode.
func encode(v any) jsontext.Value {
	data, err := json.Marshal(v, lenient, json.Deterministic(true), jsontext.PreserveRawStrings(true))
	if err != nil {
		panic(fmt.Sprintf("mcp: encode: %v", err))
	}
	return data
}

// with returns an object's bytes with some members changed, and those removed whose change is nil.
func with(o door.Object, changes object) jsontext.Value {
	changed := door.Object{}
	maps.Copy(changed, o)
	for name, v := range changes {
		if raw, ok := v.(jsontext.Value); v == nil || ok && raw == nil {
			delete(changed, name)
		} else {
			changed[name] = encode(v)
		}
	}
	return encode(changed)
}

// members returns those of an object, or nil for any other value.
func members(v jsontext.Value) (o door.Object) {
	if v.Kind() != '{' || json.Unmarshal(v, &o, lenient) != nil {
		return nil
	}
	return o
}

func member(v jsontext.Value, name string) jsontext.Value { return members(v)[name] }

// elements returns those of an array, or nil for any other value.
func elements(v jsontext.Value) (all []jsontext.Value) {
	if v.Kind() != '[' || json.Unmarshal(v, &all, lenient) != nil {
		return nil
	}
	return all
}

// text returns a string, or "" for any other value.
func text(v jsontext.Value) string {
	if v.Kind() != '"' {
		return ""
	}
	s, _ := jsontext.AppendUnquote(make([]byte, 0, len(v)), v) // invalid UTF-8 is replaced
	return string(s)
}

func success(id jsontext.Value, result any) []byte {
	return encode(object{"jsonrpc": "2.0", "id": id, "result": result})
}

func failure(id jsontext.Value, code int, why string) []byte {
	return encode(object{"jsonrpc": "2.0", "id": id, "error": object{"code": code, "message": why}})
}

func notification(method string, params object) []byte {
	return encode(object{"jsonrpc": "2.0", "method": method, "params": params})
}

// rewritten returns a message with some members changed.
func (m *message) rewritten(changes object) *message { return mustParse(with(m.fields, changes)) }

// mustParse is for messages that the gateway made.
func mustParse(raw []byte) *message {
	m, err := parseMessage(raw)
	if err != nil {
		panic(fmt.Sprintf("mcp: own message: %v", err))
	}
	return m
}
