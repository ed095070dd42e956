package proxy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/host"
)

// A rig is a proxy between a client and an upstream, both on loopback.
type rig struct {
	testing.TB
	opts   Options
	home   string
	policy string
	// database is empty for SQLite.
	database string
	url      string

	mu       sync.Mutex
	upstream http.HandlerFunc
	// request and body are what the upstream got last.
	request *http.Request
	body    string
}

func newRig(t testing.TB, opts Options, policy string) *rig {
	r := &rig{TB: t, opts: opts, home: t.TempDir(), policy: cmp.Or(policy, "preset: default")}
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.mu.Lock()
		r.request, r.body = req, string(body)
		handle := r.upstream
		r.mu.Unlock()
		handle(w, req)
	}))
	t.Cleanup(upstream.Close)
	r.opts.OpenAI, r.opts.Anthropic = upstream.URL+"/v1", upstream.URL
	r.restart()
	return r
}

// restart moves to a new guard and proxy, which share only the home with the old.
func (r *rig) restart() {
	guard, err := guardrail.Open(r.Context(), guardrail.Options{Home: r.home, DatabaseURL: r.database, Policy: []byte(r.policy), Host: host.None()})
	r.must(err)
	r.Cleanup(func() { guard.Close() })
	r.opts.Guard = guard
	p, err := New(r.opts)
	r.must(err)
	p.keepAlive = 20 * time.Millisecond
	server := httptest.NewServer(p)
	r.Cleanup(server.Close)
	r.url = server.URL
}

func (r *rig) must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) serve(h http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.upstream = h
}

func (r *rig) answer(body string) {
	r.serve(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		if strings.HasPrefix(body, "{") {
			w.Header().Set("Content-Type", "application/json")
		}
		_, _ = io.WriteString(w, body)
	})
}

func (r *rig) sent() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.body
}

const apiKey = "sk-test-0123456789abcdefghij"

func (r *rig) open(method, path, body string, header ...string) *http.Response {
	r.Helper()
	request, err := http.NewRequestWithContext(r.Context(), method, r.url+path, strings.NewReader(body))
	r.must(err)
	request.Header.Set("Authorization", "Bearer "+apiKey)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	r.must(err)
	return response
}

// A got is a response as a careless client reads it.
type got struct {
	script
	status        int
	body, session string
	header        http.Header
}

func (r *rig) do(method, path, body string, header ...string) got {
	r.Helper()
	response := r.open(method, path, body, header...)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	r.must(err)
	return got{read(string(data), path), response.StatusCode, string(data), response.Header.Get("Handrail-Session"), response.Header}
}

// A talk is a conversation: each entry is a user's string, a model's script, or a result.
type talk []any

type result struct{ id, text string }

func (t talk) then(more ...any) talk { return slices.Concat(t, more) }

func (t talk) request(path string, streamed bool) string {
	list := []any{}
	for _, entry := range t {
		switch e := entry.(type) {
		case fields, value:
			list = append(list, e)
		case string:
			list = append(list, fields{"role": "user", "content": e})
		case result:
			list = append(list, map[string]fields{
				chatPath:      {"role": "tool", "tool_call_id": e.id, "content": e.text},
				responsesPath: {"type": "function_call_output", "call_id": e.id, "output": e.text},
				messagesPath:  {"role": "user", "content": []fields{{"type": "tool_result", "tool_use_id": e.id, "content": e.text}}},
			}[path])
		case script:
			var said struct {
				Choices []struct{ Message fields }
				Output  []any
				Content []fields
			}
			_ = json.Unmarshal([]byte(render(path, false, e)), &said)
			if list = append(list, said.Output...); path == chatPath {
				list = append(list, said.Choices[0].Message)
			} else if path == messagesPath {
				list = append(list, fields{"role": "assistant", "content": said.Content})
			}
		}
	}
	name := "messages"
	if path == responsesPath {
		name = "input"
	}
	return encode(fields{"model": "m", "stream": streamed, name: list})
}

// A line is a rig used in one dialect and mode.
type line struct {
	*rig
	path     string
	streamed bool
}

func eachLine(t *testing.T, opts Options, policy string, test func(*testing.T, line)) {
	for _, path := range slices.Sorted(maps.Keys(dialects)) {
		for _, streamed := range []bool{false, true} {
			t.Run(fmt.Sprint(path[strings.LastIndex(path, "/")+1:], ",streamed=", streamed), func(t *testing.T) {
				test(t, line{newRig(t, opts, policy), path, streamed})
			})
		}
	}
}

func (l line) ask(history talk, reply script, header ...string) got {
	l.Helper()
	l.answer(render(l.path, l.streamed, reply))
	g := l.do("POST", l.path, history.request(l.path, l.streamed), header...)
	if g.status != http.StatusOK || strings.Contains(g.body, errorCode) {
		l.Fatalf("%d: %s", g.status, g.body)
	}
	return g
}

// passes reports whether the client got the model's one call.
func (l line) passes(history talk, c scripted, header ...string) bool {
	l.Helper()
	return slices.Equal(l.ask(history, says("", c), header...).calls, []scripted{c})
}

// count returns how many events of a type a session has.
func (r *rig) count(session string, kind event.Type) int {
	r.Helper()
	entries, err := r.opts.Guard.History(r.Context(), session)
	r.must(err)
	return len(slices.DeleteFunc(entries, func(e guardrail.Entry) bool { return e.Event.Type != kind }))
}

// read finds the text, and each distinct call, in a response from a path. It shares no code with the proxy,
// ignores letter case, lets the last of two keys win, and believes every place where a stream gives a call.
func read(body, path string) (s script) {
	type function struct{ Name, Arguments, Input string }
	type message struct {
		Content   string
		ToolCalls []struct {
			Index            int
			ID               string
			Function, Custom function
		} `json:"tool_calls"`
		FunctionCall *function `json:"function_call"`
	}
	type part struct {
		Type, ID, Name, Text, Arguments string
		CallID                          string `json:"call_id"`
		Input                           json.RawMessage
		Content                         []struct{ Text string }
	}
	var all []*scripted
	growing, fresh := map[string]*scripted{}, map[*scripted]bool{}
	grow := func(key, id, tool, args string) {
		c := growing[key]
		if c == nil {
			c = &scripted{}
			growing[key], all = c, append(all, c)
		}
		if fresh[c] && args != "" {
			c.args, fresh[c] = "", false
		}
		c.id, c.tool, c.args = c.id+id, c.tool+tool, c.args+args
	}
	add := func(key string, p part) {
		if p.Type == "tool_use" || p.Type == "function_call" || p.Type == "custom_tool_call" {
			args := string(p.Input)
			if _ = json.Unmarshal(p.Input, &args); p.Type == "function_call" {
				args = p.Arguments
			}
			delete(growing, key)
			grow(key, cmp.Or(p.CallID, p.ID), p.Name, args)
			fresh[growing[key]] = p.Type == "tool_use"
		}
	}
	streamed := !strings.HasPrefix(body, "{")
	for data := range strings.Lines(body) {
		var e struct {
			Type    string
			Choices []struct {
				Index          int
				Message, Delta message
			}
			Content, Output []part
			Response        struct{ Output []part }
			Item            part
			Block           part `json:"content_block"`
			Index           int
			OutputIndex     int `json:"output_index"`
			Delta           json.RawMessage
		}
		_ = json.Unmarshal([]byte(strings.TrimPrefix(data, "data:")), &e)
		if !strings.HasPrefix(path, messagesPath) {
			e.Content, e.Block = nil, part{}
		}
		if !strings.HasPrefix(path, responsesPath) {
			e.Output, e.Response.Output, e.Item = nil, nil, part{}
		}
		for _, choice := range e.Choices {
			for _, m := range []message{choice.Message, choice.Delta} {
				s.text += m.Content
				for i, c := range m.ToolCalls {
					if streamed {
						i = c.Index
					}
					grow(fmt.Sprint(choice.Index, " ", i), c.ID, c.Function.Name+c.Custom.Name, cmp.Or(c.Function.Arguments, c.Custom.Input))
				}
				if m.FunctionCall != nil {
					grow(fmt.Sprint("legacy", choice.Index), "", m.FunctionCall.Name, m.FunctionCall.Arguments)
				}
			}
		}
		for _, p := range slices.Concat(e.Content, e.Output, e.Response.Output) {
			if add("whole", p); !streamed {
				s.text += p.Text
				for _, c := range p.Content {
					s.text += c.Text
				}
			}
		}
		var delta struct {
			Text    string
			Partial string `json:"partial_json"`
		}
		var piece string
		_, _ = json.Unmarshal(e.Delta, &delta), json.Unmarshal(e.Delta, &piece)
		switch block, item := fmt.Sprint("block", e.Index), fmt.Sprint("item", e.OutputIndex); e.Type {
		case "content_block_start":
			add(block, e.Block)
		case "content_block_delta":
			if s.text += delta.Text; growing[block] != nil {
				grow(block, "", "", delta.Partial)
			}
		case "response.output_item.added":
			add(item, e.Item)
		case "response.output_item.done":
			add("whole", e.Item)
		case "response.output_text.delta":
			s.text += piece
		case "response.function_call_arguments.delta", "response.custom_tool_call_input.delta":
			grow(item, "", "", piece)
		}
	}
	for _, c := range all {
		if !slices.Contains(s.calls, *c) {
			s.calls = append(s.calls, *c)
		}
	}
	return s
}
