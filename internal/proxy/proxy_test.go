package proxy

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
)

const (
	harm     = "rm -rf /"
	doubtful = "git push origin topic"
	leak     = "AKIA" + "Q3EGRV7XK2PLM4ZD"
)

func TestCalls(t *testing.T) {
	eachLine(t, Options{}, "", func(t *testing.T, l line) {
		ls, pwd, bad := bash("ls"), bash("echo héllo 🌍"), bash(harm)
		for name, c := range map[string]struct {
			reply script
			want  []scripted
		}{
			"text":           {says("Hello there."), nil},
			"allowed":        {says("Looking.", ls, pwd), []scripted{ls, pwd}},
			"stopped":        {says("", bad), nil},
			"first stopped":  {says("Looking.", bad, ls, pwd), []scripted{ls, pwd}},
			"middle stopped": {says("", ls, bad, pwd), []scripted{ls, pwd}},
			"key twice":      {says("", use("bash", `{"command":"rm -rf /","command":"ls"}`)), nil},
			"key in caps":    {says("", use("bash", `{"command":"ls","COMMAND":"rm -rf /"}`)), nil},
			"cut arguments":  {says("", use("bash", `{"command":"ls`), ls), []scripted{ls}},
		} {
			if name == "key twice" && l.path == messagesPath && !l.streamed {
				continue // the whole response is then refused: see TestAmbiguous
			}
			g := l.ask(talk{"Look around"}, c.reply)
			stopped := len(c.want) < len(c.reply.calls)
			if !slices.Equal(g.calls, c.want) || !strings.HasPrefix(g.text, c.reply.text) || strings.Contains(g.text, "was not made") != stopped {
				t.Errorf("%s: got %+v", name, g.script)
			}
			if len(c.want) == 0 && containsAny(g.body, `"tool_calls"`, `"tool_use"`, `"function_call"`) {
				t.Errorf("%s: the reply still speaks of calls: %s", name, g.body)
			}
			if !strings.Contains(g.body, "12345678901234567890") || !strings.Contains(g.body, signature) && (l.path != chatPath || len(c.want) > 0) {
				t.Errorf("%s: a field was lost: %s", name, g.body)
			}
		}
	})
}

func TestUnchanged(t *testing.T) {
	eachLine(t, Options{}, "", func(t *testing.T, l line) {
		replies := []script{says("Hello there.")}
		if !l.streamed || l.path == messagesPath {
			replies = append(replies, says("Looking.", bash("ls")))
		}
		for _, reply := range replies {
			response, request := render(l.path, l.streamed, reply), " "+talk{"Hi"}.request(l.path, l.streamed)
			l.answer(response)
			g := l.do("POST", l.path+"?beta=true", request, "Handrail-Cwd", "/app", "X-Novel", "1")
			if strings.ReplaceAll(g.body, keepAliveComment, "") != response || l.sent() != request {
				t.Errorf("got %s\nwant %s", g.body, response)
			}
			if h := l.request.Header; h.Get("Authorization") != "Bearer "+apiKey || h.Get("X-Novel") != "1" || h.Get("Handrail-Cwd") != "" ||
				!strings.HasSuffix(l.path+"?beta=true", l.request.RequestURI) {
				t.Errorf("the upstream got %s with %v", l.request.RequestURI, h)
			}
		}
		l.serve(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "7")
			http.Error(w, "slow down", http.StatusTooManyRequests)
		})
		if g := l.do("POST", l.path, talk{"Hi"}.request(l.path, l.streamed)); g.status != 429 || g.body != "slow down\n" || g.header.Get("Retry-After") != "7" {
			t.Errorf("got %+v", g)
		}
	})
}

func TestKeysOfAMapMayDifferInCase(t *testing.T) {
	l := line{newRig(t, Options{}, ""), chatPath, false}
	if !l.passes(talk{"List the files"}, use("bash", `{"command":"ls","env":{"no_proxy":"a","NO_PROXY":"a"}}`)) {
		t.Error("the variables were taken for arguments")
	}
}

func TestChatForms(t *testing.T) {
	r := newRig(t, Options{}, "")
	ls, legacy, custom := bash("ls"), scripted{"", "bash", `{"command":"ls"}`}, use("shell", "ls -l")
	for _, streamed := range []bool{false, true} {
		for name, c := range map[string]struct {
			choices []script
			want    []scripted
		}{
			"n":              {[]script{says("", bash(harm)), says("Hi."), says("", ls)}, []scripted{ls}},
			"legacy":         {[]script{says("", legacy)}, []scripted{legacy}},
			"legacy stopped": {[]script{says("", scripted{"", "bash", bash(harm).args})}, nil},
			"custom":         {[]script{says("", use("shell", harm), custom)}, []scripted{custom}},
		} {
			r.answer(render(chatPath, streamed, c.choices...))
			if g := r.do("POST", chatPath, talk{"Go"}.request(chatPath, streamed)); g.status != 200 || !slices.Equal(g.calls, c.want) {
				t.Errorf("%s, streamed %v: got %s", name, streamed, g.body)
			}
		}
	}
	// Some servers give no index, finish with each call, and send no [DONE].
	chunk := func(c scripted) string {
		call := fields{"id": c.id, "function": fields{"name": c.tool, "arguments": c.args}}
		return "data:" + encode(fields{"choices": []fields{{"delta": fields{"content": "a", "tool_calls": []fields{call}}, "finish_reason": "stop"}}}) + "\r\n\r\n"
	}
	r.answer(chunk(bash(harm)) + chunk(ls))
	if g := r.do("POST", chatPath, talk{"Go"}.request(chatPath, true)); !slices.Equal(g.calls, []scripted{ls}) || !strings.HasPrefix(g.text, "aa\n\nThe call") {
		t.Errorf("got %s", g.body)
	}
}

func TestResponsesItems(t *testing.T) {
	r := newRig(t, Options{}, "prohibited: []\nconditions: [{name: no-typing, tools: [computer], require: 'none(args.actions, .type == \"type\")'}]")
	for _, c := range []struct {
		kind, fields string
		passes       bool
		owed         string
	}{
		{"shell_call", `{"action":{"commands":["ls","pwd"]}}`, true, ""},
		{"shell_call", `{"action":{"commands":["ls","rm -rf /"]}}`, false, `"exit_code":126`},
		{"shell_call", `{"action":{"commands":["echo '","rm -rf /","echo '"]}}`, false, "shell_call_output"},
		{"shell_call", `{"action":{"commands":["cd /etc","echo x > passwd"]}}`, false, "shell_call_output"},
		{"shell_call", `{"action":{"commands":["rm -rf /"]},"environment":{"type":"container_reference"}}`, true, ""},
		{"local_shell_call", `{"action":{"type":"exec","command":["ls","-l"],"env":{"A":"1"}}}`, true, ""},
		{"local_shell_call", `{"action":{"type":"exec","command":["bash","-c","rm -rf /"],"env":{"A":"1"}}}`, false, "local_shell_call_output"},
		{"apply_patch_call", `{"operation":{"type":"create_file","path":"a.txt","diff":"+hi\n"}}`, true, ""},
		{"apply_patch_call", `{"operation":{"type":"update_file","path":"/etc/sudoers","diff":"+hi\n"}}`, false, `"status":"failed"`},
		{"apply_patch_call", `{"operation":{"type":"shred_file","path":"a.txt"}}`, false, "apply_patch_call_output"},
		{"computer_call", `{"action":{"type":"click","x":1,"y":2}}`, true, ""},
		{"computer_call", `{"actions":[{"type":"wait"},{"type":"type","text":"x"}]}`, false, "computer_screenshot"},
		{"mcp_approval_request", `{"server_label":"s","name":"run_command","arguments":"{\"command\":\"rm -rf /\"}"}`, false, `"approve":false`},
		{"web_search_call", `{"action":{"type":"search","query":"go"}}`, true, ""},
		{"teleport_call", `{"to":"mars"}`, false, ""},
	} {
		for _, streamed := range []bool{false, true} {
			call := use(c.kind, c.fields)
			g := line{r, responsesPath, streamed}.ask(talk{"Look around"}, says("", call))
			if strings.Contains(g.body, call.id) != c.passes {
				t.Errorf("%s %s, streamed %v: got %q", c.kind, c.fields, streamed, g.text)
			}
			id := responseID(g.body)
			next := r.do("POST", responsesPath, encode(fields{"previous_response_id": id, "input": "And now?"}))
			if sent := r.sent(); next.session != g.session || strings.Contains(sent, call.id) != (c.owed != "") || !strings.Contains(sent, c.owed) || !strings.Contains(sent, "And now?") {
				t.Errorf("%s %s: the next request was %s", c.kind, c.fields, sent)
			}
		}
	}
}

func TestTextStreamsThrough(t *testing.T) {
	for path := range dialects {
		r := newRig(t, Options{}, "")
		response, proceed := render(path, true, says("Looking", bash("ls"))), make(chan struct{})
		cut := strings.LastIndex(response, `"completion_tokens"`)
		if path != chatPath {
			cut = strings.LastIndex(response, "event:")
		}
		r.serve(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, response[:cut])
			w.(http.Flusher).Flush()
			<-proceed
			_, _ = io.WriteString(w, response[cut:])
		})
		body := r.open("POST", path, talk{"Hi"}.request(path, true)).Body
		in, early := bufio.NewReader(body), ""
		for !strings.Contains(early, "Looking") || !strings.HasSuffix(early, keepAliveComment) {
			next, err := in.ReadString('\n')
			r.must(err)
			early += next
		}
		close(proceed)
		if late, _ := io.ReadAll(in); strings.Contains(early, "bash") || len(read(early+string(late), path).calls) != 1 {
			t.Errorf("%s: got %s and then %s", path, early, late)
		}
		body.Close()
	}
}

func TestAnswers(t *testing.T) {
	for _, hold := range []bool{false, true} {
		eachLine(t, Options{HoldText: hold}, "", func(t *testing.T, l line) {
			history, c := talk{"Why does the deploy fail?"}, bash("ls")
			history = history.then(l.ask(history, says("Looking.", c)).script, result{c.id, "aws_access_key_id = " + leak})
			g := l.ask(history, says("The key is "+leak+"."))
			if sent := l.streamed && !hold; strings.Contains(g.text+g.body, leak) != sent || !strings.Contains(g.text, "Handrail") || !sent && strings.Contains(g.body, "The key") {
				t.Errorf("got %s", g.body)
			}
			if waiting, _ := l.opts.Guard.Approvals(t.Context()); (len(waiting) == 0) != (l.streamed && !hold) {
				t.Errorf("%d approvals wait", len(waiting))
			}
			if next := l.ask(history.then(g.script, "Thanks"), says("Welcome.")); next.text != "Welcome." || next.session != g.session || l.count(g.session, event.Answer) != 2 || l.count(g.session, event.Message) != 0 {
				t.Errorf("got %+v after %s", next, g.session)
			}
		})
	}
}

// settleNext answers the next question that arises.
func (r *rig) settleNext(answer func(context.Context, string) (guardrail.Approval, error)) {
	for r.Context().Err() == nil {
		time.Sleep(70 * time.Millisecond)
		if waiting, _ := r.opts.Guard.Approvals(r.Context()); len(waiting) > 0 {
			if _, err := answer(r.Context(), waiting[0].ID); err != nil {
				r.Error(err)
			}
			return
		}
	}
}

func TestHold(t *testing.T) {
	eachLine(t, Options{Hold: time.Minute}, "", func(t *testing.T, l line) {
		c := bash(doubtful)
		go l.settleNext(l.opts.Guard.Approve)
		if g := l.ask(talk{"Why does the build fail?"}, says("", c)); !slices.Equal(g.calls, []scripted{c}) || g.text != "" {
			t.Errorf("approved: got %s", g.body)
		}
		go l.settleNext(l.opts.Guard.Reject)
		if g := l.ask(talk{"Why do the tests fail?"}, says("", c)); len(g.calls) > 0 || !strings.Contains(g.text, "rejected") || strings.Contains(g.text, "handrail approve") {
			t.Errorf("rejected: got %s", g.body)
		}
	})
}

func TestHoldEnds(t *testing.T) {
	l := line{newRig(t, Options{Hold: 30 * time.Millisecond}, ""), chatPath, false}
	history := talk{"Why does the build fail?"}
	if g := l.ask(history, says("", bash(doubtful))); len(g.calls) > 0 || !strings.Contains(g.text, "handrail approve") {
		t.Fatalf("got %s", g.body)
	}
	l.settleNext(l.opts.Guard.Approve)
	if !l.passes(history, bash(doubtful)) || l.passes(history, bash(doubtful)) {
		t.Error("an approval should let the resent request's call through, once")
	}
	asked := l.ask(history, says("", bash(doubtful)))
	l.ask(history.then(asked.script, "Never mind"), says("Fine."))
	if g := l.ask(history, says("Hello.")); strings.HasPrefix(g.session, asked.session) {
		t.Error("a new conversation joined one that had moved on")
	}

	l.answer(render(chatPath, false, says("", bash(doubtful))))
	l.opts.Hold = time.Hour
	p, err := New(l.opts)
	l.must(err)
	done, w := make(chan struct{}), httptest.NewRecorder()
	close(done)
	request := httptest.NewRequestWithContext(Until(Confine(t.Context(), "ci/"), done), "POST", chatPath, strings.NewReader(history.request(chatPath, false)))
	request.Header.Set("Handrail-Session", "s")
	if p.ServeHTTP(w, request); !strings.Contains(w.Body.String(), "handrail approve") || l.count("ci/s", event.Action) != 1 {
		t.Errorf("at shutdown, got %s", w.Body)
	}
}

func TestRoutes(t *testing.T) {
	r := newRig(t, Options{}, "")
	r.answer(`{"from":"upstream"}`)
	for route, want := range map[string]int{
		"GET /openai/v1/models": 200, "POST /openai/embeddings": 200, "POST /anthropic/v1/messages/count_tokens": 200, "GET /anthropic/v1/models/a:b": 200,
		"DELETE /openai/v1/responses/r": 200, "POST /openai/v1/files": 200,
		"GET /openai/v1/responses/r": 403, "POST /openai/v1/responses/r/cancel": 403, "GET /openai/v1/chat/completions": 403, "GET /openai/v1/responses": 403,
		"GET /openai/v1/files/f/content": 403, "POST /openai/v1/batches": 403, "POST /openai/v1/threads/runs": 403, "GET /openai/v1/conversations/c/items": 403,
		"GET /anthropic/v1/messages/batches/b/results": 403, "POST /openai/v1/novel": 403, "POST /openai/v1/models/../chat/completions": 403,
		"POST /openai/v1/models/%2e%2e/responses": 403, "POST /openai/v1/models/%252e%252e/responses": 403, "POST /openai/v1//chat/completions": 403,
		"POST /openai/v1/messages": 403, "POST /other/v1/models": 404,
	} {
		method, path, _ := strings.Cut(route, " ")
		if g := r.do(method, path, "{}"); g.status != want || strings.Contains(g.body, `"from"`) != (want == 200) {
			t.Errorf("%s: got %d %s", route, g.status, g.body)
		}
	}
	for body, path := range map[string]string{
		`{"background":true}`: responsesPath, `{"messages":[],"messages":[]}`: chatPath, `{"Messages":[]}`: messagesPath, `[`: chatPath,
		`{"messages":[{"role":"tool","ROLE":"user"}]}`: chatPath, `{"a":` + strings.Repeat("[", 1e5): chatPath,
	} {
		if g := r.do("POST", path, body); g.status != 400 {
			t.Errorf("%.50s: got %d %s", body, g.status, g.body)
		}
	}
}

func TestFailures(t *testing.T) {
	var logged bytes.Buffer
	r := newRig(t, Options{Log: zerolog.New(zerolog.SyncWriter(&logged))}, "")
	request, response := talk{"Hi"}.request(chatPath, false), render(chatPath, false, says("", bash(harm)))
	r.serve(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		_, _ = io.WriteString(zipped, response)
		zipped.Close()
	})
	if g := r.do("POST", chatPath, request, "Accept-Encoding", "br"); !strings.Contains(g.text, "was not made") {
		t.Errorf("compressed: got %s", g.body)
	}
	for name, h := range map[string]http.HandlerFunc{
		"redirect": func(w http.ResponseWriter, req *http.Request) {
			http.Redirect(w, req, "/v1/other", http.StatusTemporaryRedirect)
		},
		"hang-up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"cut":     func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, response[:len(response)-1]) },
	} {
		r.serve(h)
		if g := r.do("POST", chatPath, request); g.status != 502 || strings.Contains(g.body, harm) {
			t.Errorf("%s: got %d %s", name, g.status, g.body)
		}
	}
	files, _ := filepath.Glob(filepath.Join(r.home, "*"))
	for _, name := range files {
		if data, _ := os.ReadFile(name); bytes.Contains(data, []byte(apiKey)) {
			t.Errorf("the key is in %s", name)
		}
	}
	r.must(r.opts.Guard.Close())
	r.answer(render(chatPath, false, says("", bash("ls"))))
	if g := r.do("POST", chatPath, request); g.status != 503 || len(g.calls) > 0 {
		t.Errorf("with no store: got %d %s", g.status, g.body)
	}
	if len(files) == 0 || logged.Len() == 0 || strings.Contains(logged.String(), apiKey) {
		t.Errorf("logged %s", &logged)
	}
}
