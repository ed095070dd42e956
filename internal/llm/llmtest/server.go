// Package llmtest is a scripted OpenAI-compatible server. It tests plumbing, and says nothing of a model's quality.
package llmtest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The token counts that the server reports for each reply.
const (
	InputTokens  = 100
	OutputTokens = 10
)

// A Request is a chat request that the server got.
type Request struct {
	Messages []struct {
		Content string `json:"content"`
	} `json:"messages"`
	Temperature         float64 `json:"temperature"`
	MaxTokens           int     `json:"max_tokens"`
	MaxCompletionTokens int     `json:"max_completion_tokens"`
	Format              struct {
		Spec struct {
			Schema jsontext.Value `json:"schema"`
		} `json:"json_schema"`
	} `json:"response_format"`
	Header http.Header `json:"-"`
}

// Text returns all that the model was shown.
func (r Request) Text() (text string) {
	for _, m := range r.Messages {
		text += m.Content + "\n"
	}
	return text
}

// A Server gives its replies in order, and repeats the last.
type Server struct {
	URL string

	mu       sync.Mutex
	requests []Request
}

// Start serves the replies until the test ends.
func Start(t testing.TB, replies ...http.HandlerFunc) *Server {
	s := new(Server)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := Request{Header: r.Header}
		if err := json.UnmarshalRead(r.Body, &request); err != nil && r.Context().Err() == nil { // a client may give up midway
			t.Errorf("llmtest: %v", err)
		}
		s.mu.Lock()
		s.requests = append(s.requests, request)
		reply := replies[min(len(s.requests), len(replies))-1]
		s.mu.Unlock()
		reply(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Requests returns the requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Say replies with a model's text.
func Say(text string) http.HandlerFunc {
	body, _ := json.Marshal(map[string]any{
		"choices": []any{map[string]any{"message": map[string]string{"role": "assistant", "content": text}}},
		"usage":   map[string]int{"prompt_tokens": InputTokens, "completion_tokens": OutputTokens},
	})
	return Raw(http.StatusOK, string(body))
}

// Raw replies with a status and a body.
func Raw(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}

// Hang replies nothing until the client gives up.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
