package server

import (
	"net/http"
	"strings"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/proxy"
)

const (
	proxyPrefix = "/proxy/"
	tokenHeader = "Handrail-Token"
)

// MountProxy serves a model proxy, which expects paths that start with /openai or /anthropic. Since Authorization
// carries the client's own key, the agent token comes in a header or in the path. The proxy sees neither.
func (s *Server) MountProxy(handler http.Handler) {
	s.mux.HandleFunc(proxyPrefix, func(w http.ResponseWriter, r *http.Request) {
		token, prefix := r.Header.Get(tokenHeader), "/proxy"
		if first, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, proxyPrefix), "/"); first != "openai" && first != "anthropic" {
			token, prefix = first, proxyPrefix+first
		}
		c, err := s.admit(token, Agent)
		if c.role == "" {
			err = refuse(http.StatusUnauthorized, "the proxy needs the agent token, in the header %s or in the base URL: /proxy/TOKEN/openai/v1", tokenHeader)
		}
		if err != nil {
			s.fail(w, proxyPrefix, err)
			return
		}
		s.metrics.count("handrail_proxy_requests_total", 1)
		ctx := proxy.Confine(guardrail.FromHost(r.Context(), c.host), c.scope())
		r = r.Clone(proxy.Until(ctx, s.draining.Done()))
		r.Header.Del(tokenHeader)
		r.RequestURI = ""
		http.StripPrefix(prefix, handler).ServeHTTP(w, r)
	})
}
