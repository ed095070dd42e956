// Package llm is the client for the guard's own model calls, to any OpenAI-compatible endpoint.
package llm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"
)

const (
	defaultURL     = "https://api.openai.com/v1"
	defaultTimeout = 45 * time.Second
	maxResponse    = 64 << 20 // room for a batch of embeddings
)

// Config names a model and says how to reach it.
type Config struct {
	// URL is the API's base, such as "http://127.0.0.1:8080/v1". It may be left out only with a Key, and is then OpenAI's.
	URL   string
	Model string
	Key   string
	// Timeout bounds one question, with its retries and repair. The default is 45 seconds.
	Timeout time.Duration
}

// An endpoint is what the chat and embeddings clients share.
type endpoint struct {
	api     *openai.Client
	id      string
	model   string
	key     string
	timeout time.Duration
}

func newEndpoint(cfg Config) (endpoint, error) {
	switch {
	case cfg.Model == "":
		return endpoint{}, errors.New("the model has no name: give the one that the server knows it by")
	case cfg.URL == "" && cfg.Key == "":
		return endpoint{}, fmt.Errorf("model %q has no URL: give one such as http://127.0.0.1:8080/v1, or a key to use OpenAI", cfg.Model)
	case cfg.Timeout < 0:
		return endpoint{}, fmt.Errorf("the model's timeout is %v: it must be positive", cfg.Timeout)
	}
	// The URL is not echoed, since a mistaken one may hold a key.
	base, err := url.Parse(strings.TrimRight(cmp.Or(cfg.URL, defaultURL), "/"))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return endpoint{}, errors.New("the model's URL is not an HTTP address such as http://127.0.0.1:8080/v1")
	}
	if base.User != nil || base.RawQuery != "" {
		return endpoint{}, errors.New("the model's URL has a password or a query: put the key in HANDRAIL_MODEL_KEY")
	}
	base.Path = cmp.Or(strings.TrimSuffix(base.Path, "/chat/completions"), "/v1")

	api := openai.DefaultConfig(cfg.Key)
	api.BaseURL = base.String()
	api.HTTPClient = transport{}
	return endpoint{
		api:     openai.NewClientWithConfig(api),
		id:      cfg.Model + " at " + api.BaseURL,
		model:   cfg.Model,
		key:     cfg.Key,
		timeout: cmp.Or(cfg.Timeout, defaultTimeout),
	}, nil
}

// ID names the model and its server. It holds no secret.
func (e *endpoint) ID() string { return e.id }

// transport keeps prompts from going anywhere but the configured address, and bounds what comes back.
type transport struct{}

func (transport) Do(req *http.Request) (*http.Response, error) {
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return errRedirect }}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.LimitReader(resp.Body, maxResponse), resp.Body}
	return resp, nil
}

var errRedirect = errors.New("the server redirects: configure the final address")
