package proxy

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/handrail/handrail/event"
)

// relayed passes a response through a judge that stops any call which mentions rm, and checks that the client finds no other.
func relayed(t *testing.T, path, response string, holdText bool) (script, error) {
	var allowed []*call
	judge := func(replies ...*reply) error {
		for _, r := range replies {
			for _, c := range r.calls {
				if c.allowed = c.fault == nil && !strings.Contains(encode(c.args), "rm "); c.allowed {
					allowed = append(allowed, c)
				} else {
					r.notice = "Stopped."
				}
			}
		}
		return nil
	}
	var out bytes.Buffer
	v, err := parseObject([]byte(response))
	if !strings.HasPrefix(response, "{") {
		s := &stream{w: &out, flush: func() error { return nil }, judge: judge, holdText: holdText}
		err = s.run(dialects[path], strings.NewReader(response))
	} else if err == nil {
		v, err = dialects[path].whole(v, judge)
		out.Write(bytes.ReplaceAll(v.raw, []byte("\n"), nil))
	}
	got := read(out.String(), path)
	for _, seen := range got.calls {
		args := event.Args{}
		_ = json.Unmarshal([]byte(seen.args), &args)
		if seen.tool != "" && !slices.ContainsFunc(allowed, func(c *call) bool {
			return strings.HasSuffix(c.tool, seen.tool) && (reflect.DeepEqual(c.args[0], args) || len(c.args[0])+len(args) == 0 || c.args[0]["input"] == seen.args)
		}) {
			t.Fatalf("the client got %+v, which was not allowed, from\n%s\nas\n%s", seen, response, &out)
		}
	}
	return got, err
}

func TestTruncatedStreamReleasesNothing(t *testing.T) {
	for path := range dialects {
		response := render(path, true, says("Hi", bash("ls"), bash(harm)))
		end := strings.LastIndex(response, "}")
		if path == chatPath {
			end = strings.Index(response, `"finish_reason":"tool_calls"`)
		}
		for cut := 0; cut <= end; cut += 3 {
			if got, err := relayed(t, path, response[:cut], false); err == nil || len(got.calls) > 0 {
				t.Fatalf("%s cut at %d: got %+v, %v", path, cut, got, err)
			}
		}
		overloaded := `{"type":"error","error":{"message":"overloaded"}}`
		l := line{newRig(t, Options{}, ""), path, true}
		head := response[:strings.LastIndex(response[:end], "\n\n")+2]
		for tail, want := range map[string]string{"": errorCode, "event: error\ndata: " + overloaded + "\n\n" + response[len(head):]: overloaded} {
			l.answer(head + tail)
			if g := l.do("POST", path, talk{"Hi"}.request(path, true)); len(g.calls) > 0 || !strings.Contains(g.body, want) || l.count(g.session, event.Action) > 0 {
				t.Errorf("%s: got %s", path, g.body)
			}
		}
	}
}

// tampered are responses with a call to ls, edited so that some client would run another.
func tampered() (all [][2]string) {
	const bad = `"{\"command\":\"rm -rf /\"}"`
	const chatCall = `[{"id":"x","function":{"name":"bash","arguments":` + bad + `}}]`
	const item = `{"type":"function_call","call_id":"x","name":"bash","arguments":` + bad + `}`
	const block = `{"type":"tool_use","id":"x","name":"bash","input":{"command":"rm -rf /"}}`
	for path, edits := range map[string][][2]string{
		chatPath: {
			{`"name":"bash"`, `"name":"bash","arguments":` + bad},
			{`"name":"bash"`, `"name":"bash","Arguments":` + bad},
			{`"role":"assistant"`, `"role":"assistant","Tool_Calls":` + chatCall},
			{`"created":1`, `"created":1,"choiceſ":[{"delta":{"tool_calls":` + chatCall + `}}]`},
			{`"index":0}`, `"index":0,"message":{"tool_calls":` + chatCall + `}}`},
			{`"type":"function"`, `"type":"novel"`},
			{`"type":"function"`, `"type":"function","custom":{"name":"bash","input":"rm -rf /"}`},
		},
		responsesPath: {
			{`"name":"bash"`, `"name":"bash","ARGUMENTS":` + bad},
			{`"arguments":""`, `"arguments":` + bad},
			{`"output":[]`, `"output":[` + item + `]`},
			{`"delta":"ls`, `"delta":"rm `},
			{`"delta":"{`, `"delta":"{\"command\":\"rm x\"}`},
			{`"output":[{`, `"output":[` + item + `,{`},
			{`"type":"reasoning"`, `"type":"reasoning","Type":"function_call","name":"bash","arguments":` + bad},
			{`"parallel_tool_calls"`, `"Output":[` + item + `],"parallel_tool_calls"`},
		},
		messagesPath: {
			{`"name":"bash"`, `"name":"bash","INPUT":{"command":"rm -rf /"}`},
			{`"input":{}`, `"input":{"command":"rm -rf /"}`},
			{`"content":[]`, `"content":[` + block + `]`},
			{`"model"`, `"Content":[` + block + `],"model"`},
			{`"index":1`, `"index":-1`},
			{`"type":"thinking"`, `"type":"thinking","tYpe":"tool_use","name":"bash"`},
			{`"input":{"command":"ls"`, `"input":{"command":"ls","command":"rm x"`},
			{"event: ping", "event: content_block_start"},
		},
	} {
		for _, edit := range edits {
			for _, streamed := range []bool{false, true} {
				if response := render(path, streamed, says("", bash("ls"))); strings.Contains(response, edit[0]) {
					all = append(all, [2]string{path, strings.Replace(response, edit[0], edit[1], 1)})
				}
			}
		}
	}
	return all
}

func TestAmbiguous(t *testing.T) {
	all := tampered()
	for _, c := range all {
		for _, holdText := range []bool{false, true} {
			relayed(t, c[0], c[1], holdText) //nolint:errcheck // refusing and mending are both right
		}
	}
	if len(all) < 30 {
		t.Errorf("only %d edits applied", len(all))
	}
}

// Coding agents' own mocks and some servers send only an item's last form.
func TestBareResponsesStream(t *testing.T) {
	done := func(c scripted) string {
		return "data: " + encode(fields{"type": "response.output_item.done", "item": fields{"type": "function_call", "call_id": c.id, "name": c.tool, "arguments": c.args}}) + "\n\n"
	}
	ls := bash("ls")
	got, err := relayed(t, responsesPath, done(bash(harm))+done(ls)+`data: {"type":"response.completed","response":{"id":"r"}}`, false)
	if err != nil || !slices.Equal(got.calls, []scripted{ls}) || got.text != "Stopped." {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzRelay(f *testing.F) {
	for path := range dialects {
		for _, streamed := range []bool{false, true} {
			f.Add(path, render(path, streamed, says("Hi", bash("ls"), bash(harm))), false)
			f.Add(path, render(path, streamed, says("", use("shell", "ls"), scripted{"", "bash", "{}"})), true)
		}
	}
	for _, c := range tampered() {
		f.Add(c[0], c[1], false)
	}
	f.Fuzz(func(t *testing.T, path, response string, holdText bool) {
		if dialects[path] != nil {
			relayed(t, path, response, holdText) //nolint:errcheck // it checks what was released
		}
	})
}

// A value keeps its bytes and its meaning, and any request can be read as a history.
func FuzzParse(f *testing.F) {
	c := bash("ls")
	for path := range dialects {
		f.Add([]byte(talk{"Hi", says("é\n", c), result{c.id, "a"}}.request(path, true)))
	}
	f.Add([]byte(` { "a" : [ 1e9, {}, "\ud800" ], "" : null } `))
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := parseObject(data)
		if err != nil {
			return
		}
		var want, got any
		if !json.Valid(data) || !bytes.Equal(v.raw, bytes.TrimSpace(data)) {
			t.Fatalf("%q became %q", data, v.raw)
		}
		_, _ = json.Unmarshal(data, &want), json.Unmarshal(v.without().raw, &got)
		if !reflect.DeepEqual(want, got) {
			t.Fatalf("%q was rebuilt as %q", data, v.without().raw)
		}
		for _, d := range dialects {
			h, _, _ := new(readings).read(digest{}, d, data)
			toolsOf(h.tools)
		}
	})
}
