package mcp

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestListenerNeedsItsToken(t *testing.T) {
	var seen atomic.Value
	opts := upstreamOf(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		seen.Store(fmt.Sprint(req.URL, req.Header))
		answerWith(w, "{}")
	}))
	base := strings.TrimSuffix(listening(t, New(openGuard(t, ""), opts), Access{}), "/token"+Path)
	for _, c := range []struct {
		method, path, header, value string
		want                        int
	}{
		{"POST", "/token/mcp", "Accept", "*/*", 200},
		{"POST", "/token", "Accept", "*/*", 200},
		{"POST", "/mcp", tokenHeader, "token", 200},
		{"POST", "/mcp", "Authorization", "Bearer token", 200},
		{"POST", "/token/mcp", "Authorization", "bearer token", 200},
		{"OPTIONS", "/mcp", "Origin", "http://localhost:6274", 204},
		{"POST", "/mcp", "Accept", "*/*", 403},
		{"POST", "//mcp", "Accept", "*/*", 403},
		{"POST", "/toke/mcp", "Accept", "*/*", 403},
		{"POST", "/mcp", tokenHeader, "", 403},
		{"POST", "/mcp", "Authorization", "Bearer other", 403},
		{"POST", "/mcp", "Origin", "http://localhost:3000", 403},
		{"GET", "/mcp", headerSession, "s", 403},
		{"DELETE", "/mcp", headerSession, "s", 403},
	} {
		req := must(http.NewRequest(c.method, base+c.path, strings.NewReader(ping)))
		req.Header.Set("Content-Type", typeJSON)
		req.Header.Set(c.header, c.value)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		got, _ := seen.Swap("").(string)
		if resp.StatusCode != c.want || (got != "") != (c.want == 200) || strings.Contains(got, "token") {
			t.Errorf("%v gave %d, and the server saw %q", c, resp.StatusCode, got)
		}
	}
	if (Access{}).admit(httptest.NewRequest(http.MethodPost, "http://localhost//mcp", http.NoBody)) == nil {
		t.Error("a gateway without a token let a client in")
	}
}
