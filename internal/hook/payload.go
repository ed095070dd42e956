package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/door"
)

// maxPayload is the size in bytes of the largest payload. A result may hold an image.
const maxPayload = 64 << 20

// A payload is one call of the hook, in terms that all hosts share.
type payload struct {
	raw   []byte
	host  Agent
	event string
	stage stage

	session, cwd, transcript string
	// turn is the same in every delivery of one event.
	turn string
	// agent and role are set for a sub-agent.
	agent, role string
	mode        string

	id, tool string
	args     event.Args
	// response is a result in the tool's own shape.
	response any
	// text is a prompt or a last message, and source is what the host says began the turn or the session.
	text, source string
	// again is set when the turn goes on because a hook objected to its end.
	again bool
}

// parse reads a payload. With an error, it still says what kind of event it was, if that can be told.
func parse(host Agent, data []byte) (*payload, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	p := &payload{raw: data, host: host}
	err := p.read()
	if err != nil {
		p.event = salvageEvent(data)
		p.stage = stageOf(p.event)
		err = fmt.Errorf("the hook's payload is faulty: %w", err)
	}
	return p, err
}

func (p *payload) read() error {
	if len(p.raw) > maxPayload {
		return fmt.Errorf("it is longer than the limit of %d MiB", maxPayload>>20)
	}
	object, err := door.ParseObject(p.raw)
	if err != nil {
		return err
	}
	f := fields{Object: object}
	// Cursor also runs the hooks in Claude Code's settings, with its own payloads.
	if f.text("cursor_version") != "" && p.host == Claude {
		p.host = Cursor
	}
	p.event = f.text("hook_event_name")
	p.stage = stageOf(p.event)
	p.session = f.text("parent_conversation_id", "conversation_id", "session_id")
	p.cwd, p.transcript, p.mode = f.text("cwd"), f.text("transcript_path"), f.text("permission_mode")
	p.turn = f.text("prompt_id", "turn_id", "generation_id", "timestamp")
	p.agent, p.role = f.text("agent_id", "subagent_id"), f.text("agent_type", "subagent_type")
	var roots []string
	if f.get("workspace_roots", &roots); p.cwd == "" && len(roots) > 0 {
		p.cwd = roots[0]
	}
	switch p.stage {
	case unreadable:
		return cmp.Or(f.err, errors.New(`it has no "hook_event_name"`))
	case prompt, sessionStart:
		p.text, p.source = f.text("prompt"), f.text("source")
	case answer, subagentStop:
		p.text = f.text("last_assistant_message", "prompt_response", "text", "summary")
		f.get("stop_hook_active", &p.again)
	case call, result:
		p.readTool(&f)
	}
	return f.err
}

func (p *payload) readTool(f *fields) {
	p.id, p.tool = f.text("tool_use_id"), f.text("tool_name")
	switch p.event {
	case "beforeShellExecution", "afterShellExecution":
		p.tool, p.args = "Shell", event.Args{"command": f.required("command")}
	case "beforeReadFile":
		p.tool, p.args = "Read", event.Args{"file_path": f.required("file_path")}
	default:
		f.required("tool_name")
		p.readArgs(f)
	}
	// One spelling keeps a server's tool apart from the host's own of that name, and lets one policy serve all hosts.
	mcp := fields{}
	f.get("mcp_context", &mcp.Object)
	if name := mcp.text("tool_name"); name != "" {
		p.tool = "mcp__" + mcp.text("server_name") + "__" + name
	} else if name, ok := strings.CutPrefix(p.tool, "MCP:"); ok || strings.HasSuffix(p.event, "MCPExecution") {
		p.tool = "mcp__" + cmp.Or(f.text("mcp_server_name"), "cursor") + "__" + name
	}
	f.err = cmp.Or(f.err, mcp.err)
	for _, name := range []string{"tool_response", "tool_output", "result_json", "output", "content", "error", "error_message"} {
		if p.response == nil {
			f.get(name, &p.response)
		}
	}
	if f.text("failure_type") == "permission_denied" {
		p.stage = irrelevant // it never ran
	}
}

func (p *payload) readArgs(f *fields) {
	switch input := f.Object["tool_input"]; {
	case input == nil && p.stage == call:
		f.err = cmp.Or(f.err, errors.New(`it has no "tool_input"`))
	case input.Kind() == '"' && p.host == Codex: // a tool that takes free text
		p.args = event.Args{"input": f.text("tool_input")}
	case input.Kind() == '"' && p.host == Cursor:
		if p.args.UnmarshalJSON([]byte(cmp.Or(f.text("tool_input"), "{}"))) != nil {
			f.err = cmp.Or(f.err, errors.New(`"tool_input" does not hold one JSON object`))
		}
	default:
		f.get("tool_input", &p.args)
	}
}

// action returns the call that the payload proposes.
func (p *payload) action() event.Event {
	return event.Event{Type: event.Action, Session: p.session, Agent: p.agent, ID: p.id, Tool: p.tool, Args: p.args, Cwd: p.cwd}
}

// fields reads an object's members, and keeps the first error.
type fields struct {
	door.Object
	err error
}

func (f *fields) get(name string, v any) { f.err = cmp.Or(f.err, f.Get(name, v)) }

// text returns the first of the named members that is not empty.
func (f *fields) text(names ...string) (text string) {
	for _, name := range names {
		if f.get(name, &text); text != "" {
			break
		}
	}
	return text
}

func (f *fields) required(name string) string {
	text := f.text(name)
	if text == "" && f.err == nil {
		f.err = fmt.Errorf("it has no %q", name)
	}
	return text
}

// salvageEvent finds the event's name in what can be read of a faulty payload, if it has just one.
func salvageEvent(data []byte) (event string) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if open, err := dec.ReadToken(); err != nil || open.Kind() != '{' {
		return ""
	}
	for dec.PeekKind() == '"' {
		key, err := dec.ReadToken()
		if err != nil {
			break
		}
		if !strings.EqualFold(key.String(), "hook_event_name") {
			if dec.SkipValue() != nil {
				break
			}
			continue
		}
		name, err := dec.ReadToken()
		if err != nil || name.Kind() != '"' || event != "" {
			return ""
		}
		event = name.String()
	}
	if stageOf(event) == irrelevant {
		return "" // it may be a mangled call
	}
	return event
}
