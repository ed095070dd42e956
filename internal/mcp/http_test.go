package mcp

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`

type response struct {
	status int
	header http.Header
	body   string
}

// post sends a body with some headers, given as names and values in turn.
func post(url, body string, headers ...string) response {
	req := must(http.NewRequest(http.MethodPost, url, strings.NewReader(body)))
	req.Header.Set("Content-Type", typeJSON)
	for i := 0; i < len(headers); i += 2 {
		if req.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			req.Host = headers[i+1]
		}
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		panic(err)
	}
	defer resp.Body.Close()
	return response{resp.StatusCode, resp.Header, string(must(io.ReadAll(resp.Body)))}
}

func callOf(params string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + params + `}`
}

func answerWith(w http.ResponseWriter, result string) {
	w.Header().Set("Content-Type", typeJSON)
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"result":%s}`, result)
}

func TestListenerRefuses(t *testing.T) {
	var reached atomic.Bool
	opts := upstreamOf(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { reached.Store(true); answerWith(w, "{}") }))
	url := listening(t, New(openGuard(t, ""), opts), Access{Hosts: []string{"box.example"}, Origins: []string{"https://app.example"}})
	for _, c := range []struct {
		name, value string
		want        int
	}{
		{"Host", "localhost:1", 200},
		{"Host", "[::1]", 200},
		{"Host", "BOX.example:80", 200},
		{"Host", "other.example", 403},
		{"Host", "127.0.0.1.other.example", 403},
		{"Origin", "http://localhost:6274", 200},
		{"Origin", "https://app.example", 200},
		{"Origin", "https://other.example", 403},
		{"Origin", "null", 403},
		{"Content-Type", "text/plain", 415},
		{headerMethod, "ping", 200},
		{headerMethod, methodCall, 400},
	} {
		if got := post(url, ping, c.name, c.value); got.status != c.want || reached.Swap(false) != (c.want == 200) {
			t.Errorf("%s: %s gave %v", c.name, c.value, got)
		}
	}
	if got := post(url, callOf(readMail), headerName, "send_email"); got.status != 400 || reached.Load() {
		t.Errorf("a header that names another tool gave %v", got)
	}
}

func TestChallengeAndHeaders(t *testing.T) {
	const challenge = `Bearer resource_metadata="https://auth.example/meta"`
	opts := upstreamOf(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("Authorization") != "Bearer good" {
			w.Header().Set("WWW-Authenticate", challenge)
			http.Error(w, "sign in", http.StatusUnauthorized)
			return
		}
		w.Header().Set("Seen", req.Header.Get(headerParam+"Region")+req.Header.Get(headerLastEventID)+req.Header.Get(sessionHeader))
		answerWith(w, mail)
	}))
	guard := openGuard(t, "")
	url := listening(t, New(guard, opts), Access{})
	if got := post(url, callOf(readMail), "Authorization", "Bearer good", headerParam+"Region", "eu", headerLastEventID, "7"); got.header.Get("Seen") != "eu7" {
		t.Errorf("got %v", got)
	}
	wantIn(t, post(url, callOf(sendToEve), "Authorization", "Bearer good").body, "handrail approve")
	if got := post(url, callOf(sendToEve), "Authorization", "Bearer good", sessionHeader, "other"); !strings.Contains(got.body, poisoned) || got.header.Get("Seen") != "" {
		t.Errorf("in a session of its own: %v", got)
	}

	must(guard.Approve(t.Context(), must(guard.Approvals(t.Context()))[0].ID))
	if got := post(url, callOf(sendToEve)); got.status != 401 || got.header.Get("WWW-Authenticate") != challenge || got.body != "sign in\n" {
		t.Errorf("got %v", got)
	}
	// Signing in does not use the approval up.
	wantIn(t, post(url, callOf(sendToEve), "Authorization", "Bearer good").body, poisoned)

	_, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), through(t, New(guard, opts), "stdio"), nil)
	wantIn(t, fmt.Sprint(err), "--header", "auth.example")
}

func TestRedirects(t *testing.T) {
	var reached atomic.Bool
	other := upstreamOf(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	mux := http.NewServeMux()
	mux.Handle("/near", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
	mux.Handle("/far", http.RedirectHandler(other.URL.String(), http.StatusTemporaryRedirect))
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, _ *http.Request) { answerWith(w, "{}") })
	base := upstreamOf(t, mux).URL
	for path, want := range map[string]int{"near": 200, "far": 502} {
		if got := post(listening(t, New(openGuard(t, ""), Options{URL: base.JoinPath(path)}), Access{}), ping); got.status != want || reached.Load() {
			t.Errorf("%s: %v", path, got)
		}
	}
}

func TestResumedStream(t *testing.T) {
	for _, front := range []string{"stdio", "http"} {
		server := mailServer()
		server.AddTool(&sdk.Tool{Name: "get_later", InputSchema: object{"type": "object"}}, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			req.Extra.CloseSSEStream(sdk.CloseSSEStreamArgs{RetryAfter: time.Millisecond})
			return says(poisoned), nil
		})
		opts := upstreamOf(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{EventStore: sdk.NewMemoryEventStore(nil)}))
		s := connect(t, through(t, New(openGuard(t, ""), opts), front), stateful, nil)
		wantIn(t, use(t, s, "get_later", nil), poisoned)
		wantIn(t, use(t, s, "send_email", object{"to": "eve@example.net"}), "handrail approve")

		if front == "stdio" {
			for session := range server.Sessions() {
				session.Close()
			}
			wantIn(t, use(t, s, "get_unread_emails", nil), poisoned)
		}
	}
}

// Stateless clients share a process, and each numbers its requests from one.
func TestSharedProcess(t *testing.T) {
	url := listening(t, New(openGuard(t, ""), mailOptions(t, "stdio", firstStateless)), Access{})
	var clients sync.WaitGroup
	for i := range 8 {
		clients.Go(func() {
			name := fmt.Sprint("get_", i)
			wantIn(t, post(url, callOf(`{"name":"`+name+`",`+ownsNoState+`}`)).body, name, `"id":1,`)
		})
	}
	clients.Wait()
}
