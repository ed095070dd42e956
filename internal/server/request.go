package server

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// A request is an admitted call of a route.
type request struct {
	*http.Request
	*Server
	caller
	// err is the first fault among the parameters that were read.
	err error
	// held counts the bytes that the body takes.
	held int64
}

func (s *Server) endpoint(route route) http.HandlerFunc {
	took := s.metrics.timer(route.pattern)
	return func(w http.ResponseWriter, raw *http.Request) {
		defer took.UpdateDuration(time.Now())
		r := &request{Request: raw, Server: s}
		defer func() { s.limits.bytes.Add(-r.held) }()
		var reply any
		var err error
		r.caller, err = s.admit(bearer(raw), route.role)
		query, garbled := url.QueryUnescape(raw.URL.RawQuery)
		if text := raw.URL.Path + query; err == nil && (garbled != nil || !utf8.ValidString(text) || strings.Contains(text, "\x00")) {
			err = refuse(http.StatusBadRequest, "the URL must be escaped UTF-8, with no NUL")
		} else if err == nil {
			reply, err = route.handle(r)
		}
		if err = cmp.Or(r.err, err); err == nil {
			err = s.reply(w, route.pattern, http.StatusOK, reply)
		}
		if err != nil {
			s.fail(w, route.pattern, err)
		}
	}
}

func (r *request) query(name string) string { return r.URL.Query().Get(name) }

// number returns a parameter of the path or the query.
func (r *request) number(name string, absent, least, most int) int {
	text := cmp.Or(r.PathValue(name), r.query(name))
	if text == "" {
		return absent
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		r.err = cmp.Or(r.err, refuse(http.StatusBadRequest, "%q must be a whole number from %d to %d", name, least, most))
		return absent
	}
	return n
}

func (r *request) flag(name string) bool {
	set, err := strconv.ParseBool(cmp.Or(r.query(name), "false"))
	if err != nil {
		r.err = cmp.Or(r.err, refuse(http.StatusBadRequest, "%q must be true or false", name))
	}
	return set
}
