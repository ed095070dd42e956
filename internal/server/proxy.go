package server

import (
	"net/http"
	"strings"
)

const (
	proxyPrefix = "/proxy/"
	tokenHeader = "Handrail-Token"
)

// MountProxy serves a model proxy, which expects paths that start with /openai or /anthropic. Since Authorization
// carries the client's own key, the agent token comes in a header or in the path. The proxy sees neither.
func (s *Server) MountProxy(proxy http.Handler) {
	s.mux.HandleFunc(proxyPrefix, func(w http.ResponseWriter, r *http.Request) {
		token, prefix := r.Header.Get(tokenHeader), "/proxy"
		if first, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, proxyPrefix), "/"); first != "openai" && first != "anthropic" {
			token, prefix = first, proxyPrefix+first
		}
		_, err := s.admit(token, Agent)
		if err != nil {
			s.fail(w, proxyPrefix, err)
			return
		}
		s.metrics.count("handrail_proxy_requests_total", 1)
		r = r.Clone(r.Context())
		r.Header.Del(tokenHeader)
		r.Header.Del("Referer")
		r.RequestURI = ""
		http.StripPrefix(prefix, proxy).ServeHTTP(w, r)
	})
}
