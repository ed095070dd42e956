package server

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/hosttest"
	"github.com/handrail/handrail/internal/proxy"
	"github.com/handrail/handrail/internal/remote"
)

func TestReloadKeepsTheLastGoodPolicy(t *testing.T) {
	f := start(t)
	delegation := `{"session":"s","to":"helper","role":"reader"}`
	hosttest.Write(t, f.home, map[string]string{"policy.yaml": "roles:\n  writer: {classes: [write]}\n"})
	f.want(204, Admin, "POST /v1/reload", "")
	f.want(409, Agent, "POST /v1/delegations", delegation, "writer")
	hosttest.Write(t, f.home, map[string]string{"policy.yaml": "rolls: {}\n"})
	f.want(409, Admin, "POST /v1/reload", "", "rolls")
	f.want(409, Agent, "POST /v1/delegations", delegation, "writer")
}

func TestOwnDiskIsUnseen(t *testing.T) {
	project := hosttest.Home(t) + "/app"
	hosttest.Repo(t, project, map[string]string{"run.sh": "rm -rf ~/*\n"})
	action := encoded(event.Event{Type: event.Action, ID: "1", Tool: "bash", Args: event.Args{"command": "sh run.sh"}, Cwd: project})
	f := start(t)
	f.want(200, Agent, "POST /v1/events", action, "!home folder")
	f.want(200, Agent, "POST /v1/events", bash("s", "1", "cat "+f.home+"/tokens/admin"), `"deny"`) // the agent may be here all the same
	start(t, func(cfg *Config, _ *guardrail.Options) { cfg.LocalAgents = true }).want(200, Agent, "POST /v1/events", action, "home folder")
}

func TestOneApprovalAdmitsOneCall(t *testing.T) {
	f := start(t)
	f.want(200, Approver, "POST /v1/approvals/"+f.ask("s", "0")+"/approve", "")
	var allowed atomic.Int64
	var calls sync.WaitGroup
	for i := range 16 {
		calls.Go(func() {
			if strings.Contains(f.want(200, Agent, "POST /v1/events", bash("s", fmt.Sprint(i+1), forcePush)), `"allow"`) {
				allowed.Add(1)
			}
		})
	}
	if calls.Wait(); allowed.Load() != 1 {
		t.Errorf("%d calls were allowed", allowed.Load())
	}
}

func TestLongSeriesIsRecordedInParts(t *testing.T) {
	series := strings.Repeat(`{"type":"message","session":"s"}`, remote.LongestRun+1) + `{"type":"revoke","session":"s","agent":"nobody"}`
	start(t).want(409, Agent, "POST /v1/events", series, fmt.Sprintf(`"recorded":%d`, remote.LongestRun))
}

func TestFailedStore(t *testing.T) {
	f := start(t)
	f.cfg.Guard.Close()
	f.want(503, Agent, "POST /v1/events", bash("s", "1", "ls"), "!allow", `"recorded":0`)
	f.want(503, "", "GET /readyz", "", "!"+f.home)
	f.want(200, "", "GET /healthz", "")
	if log := f.log.String(); !strings.Contains(log, "POST /v1/events") || strings.Contains(log, "hr_") {
		t.Errorf("the log is %s", log)
	}
}

func TestShutdownEndsWaiting(t *testing.T) {
	f := start(t)
	status, log := f.later(Agent, "GET /v1/approvals/"+f.ask("s", "1")+"/status?wait=120"), f.later(Approver, "GET /v1/log?after=99&wait=120")
	if f.stop(); !strings.Contains(<-status, "waiting") || !strings.Contains(<-log, `"cursor":99`) {
		t.Error("the waits did not end with their state")
	}
}

func TestProxyMount(t *testing.T) {
	f := start(t)
	f.MountProxy(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL, " ", r.RequestURI, r.Header) }))
	token := f.cfg.Tokens.Of(Agent)
	f.want(200, "sk-own", "POST /proxy/"+token+"/openai/v1/responses?x=1", "", "/openai/v1/responses?x=1 ", "Bearer sk-own", "!/proxy", "!"+token)
	if status, got := f.send("sk-own", "POST /proxy/anthropic/v1/messages", "", tokenHeader, token); status != 200 ||
		!strings.HasPrefix(got, "/anthropic/v1/messages ") || strings.Contains(got, token) {
		t.Errorf("got %d %s", status, got)
	}
	f.want(401, Agent, "POST /proxy/openai/v1/responses", "", tokenHeader)
	f.want(401, "", "POST /proxy/wrong/openai/v1/responses", "")
	f.want(403, "", "POST /proxy/"+f.cfg.Tokens.Of(Approver)+"/openai/v1/responses", "")
	f.want(200, Agent, "GET /metrics", "", "!hr_")
}

func TestHeldProxyCall(t *testing.T) {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"choices":[{"index":0,"finish_reason":"tool_calls","message":{"role":"assistant","tool_calls":[`+
			`{"id":"c1","type":"function","function":{"name":"bash","arguments":%q}}]}}]}`, `{"command":"`+forcePush+`"}`)
	}))
	defer model.Close()
	announced := make(chan string, 1)
	f := start(t, withWebhook(t, func(_ http.ResponseWriter, r *http.Request) { announced <- string(must(io.ReadAll(r.Body))) }))
	f.MountProxy(must(proxy.New(proxy.Options{Guard: f.guard, OpenAI: model.URL, Hold: time.Hour})))

	reply := make(chan string)
	go func() {
		reply <- f.want(200, "sk-own", "POST /proxy/"+must(f.cfg.Tokens.ForHost("a"))+"/openai/v1/chat/completions",
			`{"model":"m","messages":[{"role":"user","content":"Fix the typo"}]}`)
	}()
	a := decoded[announcement](<-announced).Data
	if !strings.HasPrefix(a.Action.Session, "a:") {
		t.Errorf("the host's call is in the session %q", a.Action.Session)
	}
	if f.stop(); !strings.Contains(<-reply, "handrail approve "+a.ID) {
		t.Error("the shutdown did not end the hold with a refusal")
	}
}

func FuzzParseEach(f *testing.F) {
	for _, seed := range []string{inbox, "[" + bash("s", "1", "ls") + "]", "[]", "[] x", "[1,]", "{}{", "]", "\ufeff{}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		keep := func(value []byte) (string, error) { return string(value), nil }
		values, _, err := parseEach(data, "value", keep)
		if err != nil {
			return
		}
		again, _, err := parseEach([]byte("["+strings.Join(values, ",")+"]"), "value", keep)
		if err != nil || strings.Join(again, "\n") != strings.Join(values, "\n") {
			t.Errorf("%q became %q: %v", values, again, err)
		}
	})
}
