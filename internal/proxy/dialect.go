package proxy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/handrail/handrail/event"
)

// A dialect is one model API.
type dialect interface {
	// entries returns the array that holds a request's history.
	entries(request value) value
	// add adds one of those entries to a history, and frame all else that the request has.
	add(h *history, entry value)
	frame(h *history, request value)
	// whole returns a response as the client may have it.
	whole(response value, judge judge) (value, error)
	// relay returns the handler of one streamed response.
	relay(s *stream) relay
	// failure returns the event that ends a stream with an error.
	failure(message string) sse
}

// A judge settles replies. Until it has returned nil, none of their calls may reach the client.
type judge func(...*reply) error

// A reply is what a model said in one turn.
type reply struct {
	// id is that of the response, if the provider stores it for a later request to name.
	id    string
	text  strings.Builder
	calls []*call
	// read is what tools that the provider runs have returned.
	read []string
	// marks are other parts by which to know the reply when it comes back.
	marks []string
	// sent is set if the client has the text already.
	sent bool

	// The judge sets the rest. The notice is to be added to the text, or to replace it if it is withheld.
	notice   string
	withheld bool
}

func (r *reply) released() (calls []*call) {
	return slices.DeleteFunc(slices.Clone(r.calls), func(c *call) bool { return !c.allowed })
}

// addition returns the notice as it follows the text.
func (r *reply) addition() string {
	if r.notice != "" && r.text.Len() > 0 && !r.withheld {
		return "\n\n" + r.notice
	}
	return r.notice
}

// A call is a tool call that the client would run.
type call struct {
	id, tool string
	// kind is the type of the item that holds it, in the Responses API.
	kind string
	// args has the arguments of each action in the call. Nearly all have one.
	args []event.Args
	// fault says why the call cannot be judged.
	fault error

	allowed bool
	// stoppedAs is the ID of the action that was stopped.
	stoppedAs string
}

var errShape = errors.New("it is of a kind that Handrail does not know")

// callOf returns a call whose arguments are a JSON object, or a string that holds one.
func callOf(id, tool string, args value) *call {
	c := &call{id: id, tool: tool, args: []event.Args{{}}}
	var err error
	if text := strings.TrimSpace(args.text()); text != "" {
		args, err = parseObject([]byte(text))
	} else if args.is('"') || args.is('n') {
		args = value{}
	}
	if strings.TrimSpace(tool) == "" {
		c.fault = errors.New("it names no tool")
		return c
	}
	if err == nil && args.raw != nil {
		err = c.args[0].UnmarshalJSON(args.raw)
	}
	if err != nil {
		c.fault = fmt.Errorf("its arguments cannot be read (%w)", err)
	}
	return c
}

// customCall returns a call to a tool that takes free text.
func customCall(id, tool string, input value) *call {
	if !input.is('"') {
		return &call{id: id, tool: tool, fault: errShape}
	}
	return callOf(id, tool, literal(fields{"input": input}))
}

// mayBeCall reports whether an item or block of an unknown type has anything of a call about it.
func mayBeCall(v value) bool {
	kind := strings.ToLower(v.str("type"))
	return kind == "" || containsAny(kind, "call", "tool", "function", "request") ||
		v.has("call_id", "name", "arguments", "input", "action", "actions", "operation", "command") || v.any(hidesCall)
}

// hidesCall reports whether some client would take a value for a call. It is for places where none belongs.
func hidesCall(v value) bool {
	if v.blank() {
		return false
	}
	name := strings.ToLower(strings.ToUpper(v.name))
	return (v.is('{') || v.is('[')) && slices.Contains([]string{"tool_calls", "toolcalls", "function_call", "functioncall"}, name) ||
		name == "type" && slices.Contains([]string{"tool_use", "tool_call", "function_call", "custom_tool_call"}, v.text())
}

var errHidden = errors.New("it has a tool call in a place where none belongs")

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// textOf returns all that a model would read in some content, without the encoded pictures and sound.
func textOf(v value) string {
	if v.is('"') {
		return v.text()
	}
	var texts []string
	for _, kid := range v.kids {
		switch {
		case slices.Contains(unread, kid.name), kid.name == "data" && v.str("type") != "text":
		case kid.is('"') && strings.HasPrefix(string(kid.raw[:min(len(kid.raw), 6)]), `"data:`) && strings.HasSuffix(kid.name, "url"):
		default:
			if text := textOf(kid); text != "" {
				texts = append(texts, text)
			}
		}
	}
	return strings.Join(texts, "\n")
}

// unread lists the members that are no part of what content says.
var unread = []string{
	"type", "id", "call_id", "tool_use_id", "status", "role", "cache_control",
	"media_type", "detail", "file_data", "encrypted_content", "encrypted_index", "signature",
}

// toolsOf reads a request's tool definitions, in any dialect.
func toolsOf(definitions value) (tools []event.Tool) {
	for _, d := range definitions.kids {
		tools = append(tools, toolsOf(d.get("tools"))...) // a namespace
		for _, wrapper := range []string{"function", "custom"} {
			if d.has(wrapper) {
				d = d.get(wrapper)
			}
		}
		tool := event.Tool{Name: d.str("name"), Description: d.str("description")}
		for _, name := range []string{"parameters", "input_schema"} {
			if schema := d.get(name); schema.is('{') {
				_ = json.Unmarshal(schema.raw, &tool.Schema) // a schema is only a hint
			}
		}
		if tool.Name != "" {
			tools = append(tools, tool)
		}
	}
	return tools
}
