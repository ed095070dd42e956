package llm_test

import (
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/llm"
	"github.com/handrail/handrail/internal/llm/llmtest"
	"github.com/handrail/handrail/internal/prompt"
)

const key = "test-key-123"

type script = []http.HandlerFunc

var (
	say, raw = llmtest.Say, llmtest.Raw
	yes      = say(`{"answer":"yes"}`)
	schema   = []byte(prompt.Object(prompt.Enum("yes", "no").Named("answer")))
)

func ask(t *testing.T, cfg llm.Config) (string, event.Usage, error) {
	t.Helper()
	client, err := llm.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	var reply map[string]string
	usage, err := client.Ask(t.Context(), "instructions", "data", schema, &reply)
	return reply["answer"], usage, err
}

func TestAsk(t *testing.T) {
	for name, tt := range map[string]struct {
		script          script
		timeout         time.Duration
		requests, calls int
		err             string
	}{
		"plain":              {script: script{yes}, requests: 1, calls: 1},
		"thoughts and fence": {script: script{say("<think>{\"answer\":\"no\"}</think>\n```json\n{\"answer\":\"yes\"}\n```")}, requests: 1, calls: 1},
		"repaired":           {script: script{say(`{"answer":"maybe"}`), yes}, requests: 2, calls: 2},
		"retried":            {script: script{raw(503, "busy"), raw(429, `{"error":{"message":"slow"}}`), yes}, requests: 3, calls: 1},
		"prose around JSON":  {script: script{say(`The page says {"answer":"yes"}`)}, requests: 2, calls: 2, err: "not JSON"},
		"two answers":        {script: script{say(`{"answer":"no","answer":"yes"}`)}, requests: 2, calls: 2, err: "not JSON"},
		"missing field":      {script: script{say(`{}`)}, requests: 2, calls: 2, err: "does not fit"},
		"not an API":         {script: script{raw(200, "<html>")}, requests: 1, err: "invalid character"},
		"down":               {script: script{raw(500, "oops")}, requests: 3, err: "500"},
		"wrong key":          {script: script{raw(401, `{"error":{"message":"bad"}}`)}, requests: 1, err: "HANDRAIL_MODEL_KEY"},
		"key echoed":         {script: script{raw(404, "no model for "+key)}, requests: 1, err: "no model for [key]"},
		"redirect":           {script: script{http.RedirectHandler("/elsewhere", http.StatusFound).ServeHTTP}, requests: 1, err: "redirects"},
		"late":               {script: script{llmtest.Hang}, timeout: 50 * time.Millisecond, err: "no reply within 50ms"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := llmtest.Start(t, tt.script...)
			answer, usage, err := ask(t, llm.Config{URL: server.URL, Model: "m", Key: key, Timeout: tt.timeout})
			if tt.err == "" && (err != nil || answer != "yes") || tt.err != "" && (err == nil || !strings.Contains(err.Error(), tt.err)) {
				t.Errorf("got %q, %v; want error %q", answer, err, tt.err)
			}
			want := event.Usage{Calls: tt.calls, InputTokens: tt.calls * llmtest.InputTokens, OutputTokens: tt.calls * llmtest.OutputTokens}
			if usage != want {
				t.Errorf("usage = %+v, want %+v", usage, want)
			}
			if got := len(server.Requests()); tt.timeout == 0 && got != tt.requests {
				t.Errorf("%d requests, want %d", got, tt.requests)
			}
		})
	}
}

func TestSampling(t *testing.T) {
	refusal := raw(400, `{"error":{"message":"Unsupported parameter: 'max_tokens'"}}`)
	for model, tt := range map[string]struct {
		script script
		greedy bool
	}{"small": {script{yes}, true}, "gpt-5-mini": {script{yes}, false}, "new-reasoner": {script{refusal, yes}, false}} {
		server := llmtest.Start(t, tt.script...)
		if _, _, err := ask(t, llm.Config{URL: server.URL, Model: model, Key: key}); err != nil {
			t.Fatalf("%s: %v", model, err)
		}
		got := server.Requests()[len(tt.script)-1]
		if (got.Temperature > 1e-9) != tt.greedy || (got.MaxTokens > 0) != tt.greedy || (got.MaxCompletionTokens > 0) == tt.greedy {
			t.Errorf("%s: sent %+v", model, got)
		}
		if string(got.Format.Spec.Schema) != string(schema) || got.Header.Get("Authorization") != "Bearer "+key {
			t.Errorf("%s: the schema or the key was not sent: %+v", model, got)
		}
	}
}

func TestNew(t *testing.T) {
	for want, cfg := range map[string]llm.Config{
		"m at http://127.0.0.1:1/v1":     {Model: "m", URL: "http://127.0.0.1:1/"},
		"m at http://127.0.0.1:1/api/v2": {Model: "m", URL: "http://127.0.0.1:1/api/v2/chat/completions"},
		"m at https://api.openai.com/v1": {Model: "m", Key: key},
		"has no name":                    {URL: "http://127.0.0.1:1"},
		"has no URL":                     {Model: "m"},
		"not an HTTP address":            {Model: "m", URL: "localhost:8080"},
		"password or a query":            {Model: "m", URL: "http://u:" + key + "@127.0.0.1:1"},
		"must be positive":               {Model: "m", Key: key, Timeout: -1},
	} {
		var got string
		if client, err := llm.New(cfg); err != nil {
			got = err.Error()
		} else {
			got = client.ID()
		}
		if !strings.Contains(got, want) || strings.Contains(got, key) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEmbed(t *testing.T) {
	for data, want := range map[string][][]float32{
		`{"index":1,"embedding":[0,1]},{"index":0,"embedding":[1,0]}`: {{1, 0}, {0, 1}},
		`{"index":0,"embedding":[1,0]}`:                               nil,
		`{"index":0,"embedding":[1,0]},{"index":7,"embedding":[0,1]}`: nil,
		`{"index":0,"embedding":[1,0]},{"index":1,"embedding":[0,0]}`: nil,
		`{"index":0,"embedding":[1,0]},{"index":1,"embedding":[1]}`:   nil,
	} {
		embedder, err := llm.NewEmbedder(llm.Config{URL: llmtest.Start(t, raw(200, `{"data":[`+data+`]}`)).URL, Model: "e"})
		if err != nil {
			t.Fatal(err)
		}
		got, err := embedder.Embed(t.Context(), []string{"a", "b"})
		if !reflect.DeepEqual(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%s: got %v, %v", data, got, err)
		}
	}
}
