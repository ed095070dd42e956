package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/handrail/handrail/internal/console"
)

func TestHandler(t *testing.T) {
	for _, c := range []struct {
		method, path string
		status       int
		kind         string
	}{
		{"GET", "/", 200, "text/html"},
		{"GET", "/app.js", 200, "text/javascript"},
		{"HEAD", "/base.css", 200, "text/css"},
		{"GET", "/icon.svg", 200, "image/svg+xml"},
		{"GET", "/missing.js", 404, "text/plain"},
		{"GET", "/../console.go", 404, "text/plain"},
		{"GET", "/.", 404, "text/plain"},
		{"POST", "/", 405, "text/plain"},
	} {
		w := httptest.NewRecorder()
		console.Handler().ServeHTTP(w, httptest.NewRequest(c.method, c.path, nil))
		if kind := w.Header().Get("Content-Type"); w.Code != c.status || !strings.HasPrefix(kind, c.kind) {
			t.Errorf("%s %s: got %d %s, want %d %s", c.method, c.path, w.Code, kind, c.status, c.kind)
		}
		policy := w.Header().Get("Content-Security-Policy")
		for _, part := range []string{"default-src 'none'", "frame-ancestors 'none'", "form-action 'none'", "require-trusted-types-for 'script'"} {
			if !strings.Contains(policy, part) || strings.Contains(policy, "unsafe") {
				t.Errorf("%s %s: the policy %q lacks %s, or is unsafe", c.method, c.path, policy, part)
			}
		}
	}
}

func TestUnchangedFileIsNotSentAgain(t *testing.T) {
	etags := map[string]bool{}
	for _, path := range []string{"/app.js", "/api.js"} {
		first, second, r := httptest.NewRecorder(), httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
		console.Handler().ServeHTTP(first, r)
		etag := first.Header().Get("ETag")
		r.Header.Set("If-None-Match", etag)
		console.Handler().ServeHTTP(second, r)
		if second.Code != http.StatusNotModified || etags[etag] {
			t.Errorf("%s: got %d for the tag %s", path, second.Code, etag)
		}
		etags[etag] = true
	}
}
