package server

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// These stand for a role in the routes that need none in particular.
const (
	public   Role = "public"
	anyToken Role = "any"
)

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	// A load balancer probes by whatever name it has.
	if r.URL.Path != "/healthz" && r.URL.Path != "/readyz" {
		if err := s.checkOrigin(r); err != nil {
			s.fail(w, "", err)
			return
		}
	}
	s.mux.ServeHTTP(w, r)
}

// checkOrigin keeps other sites' pages out, also those that point a name of their own at this server.
func (s *Server) checkOrigin(r *http.Request) error {
	name := strings.TrimSuffix((&url.URL{Host: r.Host}).Hostname(), ".")
	if _, err := netip.ParseAddr(name); err != nil && !strings.EqualFold(name, "localhost") && !s.named(name) && !s.cfg.Certificate.covers(name) {
		return refuse(http.StatusForbidden, "the server does not answer to the name %.100q: start it with --name", name)
	}
	origin := r.Header.Get("Origin")
	if origin == "" {
		return nil
	}
	// A front that ends TLS may pass on a Host of its own.
	if u, err := url.Parse(origin); err == nil && (strings.EqualFold(u.Host, r.Host) || u.Scheme == "https" && s.named(u.Host)) {
		return nil
	}
	return refuse(http.StatusForbidden, "requests from pages of another origin are refused")
}

func (s *Server) named(name string) bool {
	return slices.ContainsFunc(s.cfg.Names, func(known string) bool { return strings.EqualFold(known, name) })
}

// admit returns the holder of a token, if it may make a request that needs a role.
func (s *Server) admit(token string, need Role) (caller, error) {
	if need == public {
		return caller{}, nil
	}
	c := s.cfg.Tokens.identify(token)
	switch {
	case c.role == "":
		return c, refuse(http.StatusUnauthorized, "the token is missing or wrong: `handrail tokens` on the server shows them")
	case need != anyToken && c.role != need && c.role != Admin:
		return c, refuse(http.StatusForbidden, "this needs the %s token, not the %s token", need, c.role)
	}
	return c, s.limits.allow(c)
}

func bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// session returns the name under which a caller's session is kept. Events that
// name none share one for each client address, so that strangers share no authority.
func (r *request) session(name string) string {
	if name == "" {
		address, _, _ := net.SplitHostPort(r.RemoteAddr)
		name = r.instance + "@" + address
	}
	return r.scope() + name
}
