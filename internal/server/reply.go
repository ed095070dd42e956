package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/memory"
)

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
