package llm

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"
)

const (
	attempts   = 3
	firstPause = 200 * time.Millisecond
)

// retry repeats a call that failed for a passing reason, with doubling, jittered pauses.
func retry[T any](ctx context.Context, call func() (T, error)) (T, error) {
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, pause*2 {
		result, err := call()
		if err == nil || attempt == attempts || !transient(err) {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, err
		case <-time.After(pause/2 + rand.N(pause)):
		}
	}
}

func transient(err error) bool {
	if _, network := errors.AsType[*url.Error](err); network {
		return !errors.Is(err, errRedirect)
	}
	code := status(err)
	return code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= 500
}

// status returns the HTTP status behind an error, or 0.
func status(err error) int {
	if api, ok := errors.AsType[*openai.APIError](err); ok && api.HTTPStatusCode != 0 {
		return api.HTTPStatusCode
	}
	if req, ok := errors.AsType[*openai.RequestError](err); ok {
		return req.HTTPStatusCode
	}
	return 0
}

// explain words a failure for a person. It is short and free of the key, which some servers echo.
func (e *endpoint) explain(err error) error {
	text := err.Error()
	if network, ok := errors.AsType[*url.Error](err); ok {
		text = network.Err.Error()
	}
	if e.key != "" {
		text = strings.ReplaceAll(text, e.key, "[key]")
	}
	switch code := status(err); {
	case errors.Is(err, context.DeadlineExceeded):
		text = fmt.Sprintf("no reply within %v", e.timeout)
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		text = fmt.Sprintf("access refused with status %d: check HANDRAIL_MODEL_KEY", code)
	case code >= http.StatusInternalServerError:
		text = fmt.Sprintf("the server failed with status %d", code)
	}
	return fmt.Errorf("%s: %.200s", e.id, strings.Join(strings.Fields(text), " "))
}
