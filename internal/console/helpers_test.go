package console_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"
	"github.com/rs/zerolog"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/console"
	"github.com/handrail/handrail/internal/server"
	"github.com/handrail/handrail/internal/store"
)

// A fixture is a real server, and a browser's tab on its console. In every test it checks that no
// request leaves the origin or shows a token, and that the page neither throws nor breaks its policy.
type fixture struct {
	*testing.T
	url    string
	tokens *server.Tokens
	store  *store.Store
	tab    context.Context
	// cut, if set, says which requests lose their connection.
	cut atomic.Pointer[func(*http.Request) bool]

	mu       sync.Mutex
	requests int
	faults   []string
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func start(t *testing.T, policy string) *fixture {
	t.Helper()
	t.Parallel()
	browser := findBrowser(t)
	f := &fixture{T: t}
	var srv *server.Server
	opts := guardrail.Options{Home: t.TempDir(), Policy: []byte(policy), OnDecision: func(e event.Event, d event.Decision) { srv.Decided(e, d) }}
	guard, trail := must(guardrail.Open(t.Context(), opts)), must(audit.Open(t.Context(), opts.Home, ""))
	f.tokens, f.store = must(server.LoadTokens(opts.Home)), trail.Store
	srv = server.New(server.Config{Guard: guard, Trail: trail, Tokens: f.tokens, Console: console.Handler(), Log: zerolog.Nop()})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if cut := f.cut.Load(); cut != nil && (*cut)(r) {
			panic(http.ErrAbortHandler)
		}
		f.checkForTokens(r)
		srv.ServeHTTP(w, r)
	}))
	f.url = front.URL
	t.Cleanup(func() {
		front.Close()
		guard.Close()
		trail.Store.Close()
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.requests == 0 && !t.Failed() || f.faults != nil {
			t.Errorf("after %d requests: %q", f.requests, f.faults)
		}
	})
	f.openTab(browser)
	return f
}

func findBrowser(t *testing.T) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("HANDRAIL_TEST_REQUIRE") == "1" {
		t.Fatal("chromium is not on the PATH")
	}
	t.Skip("chromium is not on the PATH")
	return ""
}

func (f *fixture) openTab(browser string) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser), chromedp.DisableGPU, chromedp.WindowSize(1360, 900), chromedp.StartTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(f.Context()), options...)
	f.Cleanup(stop)
	f.tab, _ = chromedp.NewContext(ctx)
	err := chromedp.Listen(f.tab, func(ev any) {
		f.mu.Lock()
		defer f.mu.Unlock()
		switch ev := ev.(type) {
		case *network.EventRequestWillBeSent:
			if f.requests++; !strings.HasPrefix(ev.Request.URL, f.url+"/") {
				f.faults = append(f.faults, "a request left the origin: "+ev.Request.URL)
			}
		case *runtime.EventExceptionThrown:
			f.faults = append(f.faults, fmt.Sprintf("the page threw: %+v", ev.ExceptionDetails.Exception))
		case *log.EventEntryAdded:
			if ev.Entry.Source == "security" || ev.Entry.Source == "javascript" {
				f.faults = append(f.faults, ev.Entry.Text)
			}
		}
	})
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) checkForTokens(r *http.Request) {
	others := r.Header.Clone()
	others.Del("Authorization")
	for _, role := range []server.Role{server.Agent, server.Approver, server.Admin} {
		if strings.Contains(fmt.Sprint(r.URL, others), f.tokens.Of(role)) {
			f.Errorf("%s shows the %s token", r.URL.Path, role)
		}
	}
}

// api makes a request such as "GET /v1/rules", which must succeed.
func (f *fixture) api(as server.Role, call string, body any) []byte {
	f.Helper()
	method, path, _ := strings.Cut(call, " ")
	var sent []byte
	if body != nil {
		sent = must(json.Marshal(body))
	}
	req := must(http.NewRequestWithContext(f.Context(), method, f.url+path, bytes.NewReader(sent)))
	req.Header.Set("Authorization", "Bearer "+f.tokens.Of(as))
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		f.Errorf("%s: %v", call, err)
		return nil
	}
	defer resp.Body.Close()
	reply := must(io.ReadAll(resp.Body))
	if resp.StatusCode >= 300 {
		f.Errorf("%s: %d %s", call, resp.StatusCode, reply)
	}
	return reply
}

// send posts an agent's event, and returns its decision if it gets one.
func (f *fixture) send(e event.Event) (d event.Decision) {
	f.Helper()
	if reply := f.api(server.Agent, "POST /v1/events", e); len(reply) > 0 {
		if err := json.Unmarshal(reply, &d); err != nil {
			f.Error(err)
		}
	}
	return d
}

// ask posts an action that must ask, and returns its approval.
func (f *fixture) ask(e event.Event) string {
	f.Helper()
	d := f.send(e)
	if d.Approval == "" {
		f.Fatalf("no ask: %+v", d)
	}
	return d.Approval
}

func (f *fixture) wantStatus(approval, status string) {
	f.Helper()
	if got := f.api(server.Agent, "GET /v1/approvals/"+approval+"/status", nil); !bytes.Contains(got, []byte(`"`+status+`"`)) {
		f.Errorf("got %s, want %s", got, status)
	}
}

func bash(session, id, command string) event.Event {
	return event.Event{Type: event.Action, Session: session, ID: id, Tool: "bash", Args: event.Args{"command": command}, Cwd: "/srv/app"}
}

func forcePush(session, branch string) event.Event {
	return bash(session, "push-"+branch, "git push --force origin "+branch)
}

// patience is how long a test waits for what should come at once.
const patience = time.Minute

func (f *fixture) do(steps ...chromedp.Action[chromedp.Void]) {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.tab, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		f.Fatal(err)
	}
}

func evaluate[T any](f *fixture, expression string) T {
	f.Helper()
	v, err := chromedp.Run(f.tab, chromedp.Evaluate[T](expression))
	if err != nil {
		f.Fatalf("%s: %v", expression, err)
	}
	return v
}

func quoted(text string) string { return string(must(json.Marshal(text))) }

// until waits for a JavaScript condition.
func (f *fixture) until(condition string) {
	f.Helper()
	for deadline := time.Now().Add(patience); !evaluate[bool](f, "Boolean("+condition+")"); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("gave up waiting for %s on this page:\n%.3000s", condition, evaluate[string](f, "document.body.innerText"))
		}
	}
}

// see waits until an element that matches the selector holds each text.
func (f *fixture) see(selector string, texts ...string) {
	f.Helper()
	for _, text := range texts {
		f.until(fmt.Sprintf("[...document.querySelectorAll(%s)].some(e => (e.shadowRoot ?? e).textContent.includes(%s))", quoted(selector), quoted(text)))
	}
}

func (f *fixture) count(selector string) int {
	f.Helper()
	return evaluate[int](f, "document.querySelectorAll("+quoted(selector)+").length")
}

// click presses the mouse on an element, once that is ready for it.
func (f *fixture) click(selector string) {
	f.Helper()
	f.until("document.querySelector(" + quoted(selector) + ")?.matches(':not(:disabled)') && !document.getAnimations().length")
	f.do(chromedp.Click(chromedp.CSS(selector)))
}

func (f *fixture) submitToken(token string) {
	f.Helper()
	f.do(chromedp.Navigate(f.url), chromedp.SendKeys(chromedp.CSS("#token"), token+"\r"))
}

func (f *fixture) signIn(role server.Role) {
	f.Helper()
	f.submitToken(f.tokens.Of(role))
	f.see(".state", "Live")
}

// visit goes to a view, such as "sessions", and to an ID within it.
func (f *fixture) visit(view, id, query string) {
	f.Helper()
	evaluate[string](f, "location.hash = "+quoted("#/"+view+"/"+url.PathEscape(id)+"?"+query))
}
