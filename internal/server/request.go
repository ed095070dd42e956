package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/memory"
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

// A document is a reply that is not one JSON value.
type document struct {
	contentType string
	data        []byte
}

// A refusal is an error with its HTTP status.
type refusal struct {
	status int
	error
}

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Errorf(format, args...)}
}

// A problem is the body of every error.
type problem struct {
	Message string `json:"error"`
	// When one of a series of events fails, Recorded is the number before it, and Decisions are theirs.
	Recorded  *int             `json:"recorded,omitzero"`
	Decisions []event.Decision `json:"decisions,omitempty"`
}

type partialError struct {
	error
	recorded  int
	decisions []event.Decision
}

func (e *partialError) Unwrap() error { return e.error }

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

// reply writes nothing if it returns an error.
func (s *Server) reply(w http.ResponseWriter, pattern string, status int, reply any) (err error) {
	doc, ready := reply.(document)
	if reply == nil {
		status = http.StatusNoContent
	} else if !ready {
		if doc, err = jsonLines([]any{reply}); err != nil {
			return err
		}
		doc.contentType = "application/json"
	}
	s.metrics.answered(pattern, status)
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTime)) // a test's recorder has none
	w.Header().Set("Cache-Control", "no-store")
	if reply != nil {
		w.Header().Set("Content-Type", doc.contentType)
	}
	w.WriteHeader(status)
	_, _ = w.Write(doc.data) // the client has gone
	return nil
}

func jsonLines[T any](values []T) (document, error) {
	doc := document{contentType: "application/jsonl"}
	for i := range values {
		line, err := json.Marshal(&values[i], jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return doc, err
		}
		doc.data = append(append(doc.data, line...), '\n')
	}
	return doc, nil
}

// fail reports an error. It logs the route's pattern and never the path, which may hold a token.
func (s *Server) fail(w http.ResponseWriter, pattern string, err error) {
	status := http.StatusServiceUnavailable
	switch known, refused := errors.AsType[*refusal](err); {
	case refused:
		status = known.status
	case notFound(err):
		status = http.StatusNotFound
	case errors.Is(err, guardrail.ErrRefused):
		status = http.StatusConflict
	case !errors.Is(err, context.Canceled):
		s.cfg.Log.Error().Err(err).Str("route", pattern).Msg("a request failed")
	}
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	p := problem{Message: err.Error()}
	if partial, ok := errors.AsType[*partialError](err); ok {
		p.Recorded, p.Decisions = &partial.recorded, partial.decisions
	}
	_ = s.reply(w, pattern, status, p) // a problem can always be encoded
}

func notFound(err error) bool {
	return errors.Is(err, guardrail.ErrNoApproval) || errors.Is(err, guardrail.ErrNoSession) ||
		errors.Is(err, guardrail.ErrNoRule) || errors.Is(err, memory.ErrNoEntry)
}

// conflict blames the request for an error that does not say whose fault it is, if the store is in order.
func (r *request) conflict(err error) error {
	if err == nil || notFound(err) || r.guard.Ping(r.Context()) != nil {
		return err
	}
	return &refusal{http.StatusConflict, err}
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
