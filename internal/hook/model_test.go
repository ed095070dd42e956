package hook_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
)

type object = map[string]any

func encode(v any) string {
	data, err := json.Marshal(v, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return string(data)
}

// A move is a tool call. Without a tool, it says its text, or "Done."
type move struct {
	tool, text string
	args       object
}

func (m move) words() string { return cmp.Or(m.text, "Done.") }

// A step chooses a move, having seen the conversation.
type step func(seen string) move

func do(m move) step { return func(string) move { return m } }

// A model plays a script over the streaming APIs of Anthropic, OpenAI and Google.
type model struct {
	*httptest.Server
	mu       sync.Mutex
	steps    []step
	requests []string
}

func newModel(t *testing.T, steps []step) *model {
	m := &model{steps: steps}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

func (m *model) script(steps ...step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.steps = steps
}

func (m *model) turns() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.requests)
}

// seen returns the last conversation that the model was shown.
func (m *model) seen() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.requests) == 0 {
		return ""
	}
	return m.requests[len(m.requests)-1]
}

func (m *model) next(r *http.Request) (next move, id string) {
	var body struct {
		Tools    []any `json:"tools"`
		Messages any   `json:"messages"`
		Input    any   `json:"input"`
		Contents any   `json:"contents"`
	}
	data, _ := io.ReadAll(r.Body)
	if json.Unmarshal(data, &body) != nil || len(body.Tools) == 0 {
		return move{}, "aside" // the host wants a title or a summary
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	seen := encode([]any{body.Messages, body.Input, body.Contents})
	if m.requests = append(m.requests, seen); len(m.steps) > 0 {
		next, m.steps = m.steps[0](seen), m.steps[1:]
	}
	return next, fmt.Sprint("call_", len(m.requests))
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, fields object) {
		fields["type"] = kind
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, encode(fields))
	}
	switch path := r.URL.Path; {
	case path == "/v1/messages":
		next, id := m.next(r)
		block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": next.words()}, "end_turn"
		if next.tool != "" {
			block, delta, stop = object{"type": "tool_use", "id": id, "name": next.tool, "input": object{}}, object{"type": "input_json_delta", "partial_json": encode(next.args)}, "tool_use"
		}
		usage := object{"input_tokens": 1, "output_tokens": 1}
		send("message_start", object{"message": object{"id": "msg_" + id, "type": "message", "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage}})
		send("content_block_start", object{"index": 0, "content_block": block})
		send("content_block_delta", object{"index": 0, "delta": delta})
		send("content_block_stop", object{"index": 0})
		send("message_delta", object{"delta": object{"stop_reason": stop}, "usage": usage})
		send("message_stop", object{})
	case path == "/v1/responses":
		next, id := m.next(r)
		item := object{"type": "message", "role": "assistant", "content": []any{object{"type": "output_text", "text": next.words()}}}
		if next.tool != "" {
			item = object{"type": "function_call", "call_id": id, "name": next.tool, "arguments": encode(next.args)}
		}
		send("response.created", object{"response": object{"id": id}})
		send("response.output_item.done", object{"item": item})
		send("response.completed", object{"response": object{"id": id}})
	case strings.HasSuffix(path, ":streamGenerateContent"):
		next, _ := m.next(r)
		part := object{"text": next.words()}
		if next.tool != "" {
			part = object{"functionCall": object{"name": next.tool, "args": next.args}}
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(object{"candidates": []any{object{"content": object{"role": "model", "parts": []any{part}}, "finishReason": "STOP"}}}))
	default:
		http.NotFound(w, r)
	}
}
