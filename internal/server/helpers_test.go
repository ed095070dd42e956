package server

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/rs/zerolog"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/audit"
)

// A fixture is a running server with a home of its own.
type fixture struct {
	testing.TB
	*Server
	url, home string
	client    *http.Client
	log       *syncBuffer
	// stop shuts the server down, and returns when it has finished.
	stop func()
	// watch, if set, sees every exchange.
	watch func(req *http.Request, sent string, resp *http.Response, got []byte)
}

type syncBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(p)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func start(t testing.TB, adjust ...func(*Config, *guardrail.Options)) *fixture {
	t.Helper()
	f := &fixture{TB: t, log: new(syncBuffer), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}}
	cfg := Config{Log: zerolog.New(f.log)}
	opts := guardrail.Options{Home: t.TempDir(), OnDecision: func(e event.Event, d event.Decision) { f.Decided(e, d) }}
	for _, change := range adjust {
		change(&cfg, &opts)
	}
	f.home = opts.Home
	cfg.Guard, cfg.Tokens = must(guardrail.Open(t.Context(), opts)), must(LoadTokens(f.home))
	cfg.Trail = must(audit.Open(t.Context(), f.home, opts.DatabaseURL))
	f.Server = New(cfg)

	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	f.url = "http://" + listener.Addr().String()
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	done := make(chan error)
	go func() { done <- f.Serve(ctx, listener) }()
	f.stop = sync.OnceFunc(func() {
		f.client.CloseIdleConnections()
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() {
		f.stop()
		cfg.Guard.Close()
		cfg.Trail.Store.Close()
	})
	return f
}

func withPolicy(text string) func(*Config, *guardrail.Options) {
	return func(_ *Config, opts *guardrail.Options) { opts.Policy = []byte(text) }
}

// send makes a request such as "GET /healthz". A role that is none of the three is used as the token.
func (f *fixture) send(as Role, call, body string, header ...string) (int, string) {
	method, path, _ := strings.Cut(call, " ")
	req := must(http.NewRequest(method, f.url+path, strings.NewReader(body)))
	if token := f.cfg.Tokens.Of(as); token != "" {
		as = Role(token)
	}
	req.Header.Set("Authorization", "Bearer "+string(as))
	if body != "" {
		req.Header.Set("Content-Type", "application/json")
	}
	for ; len(header) > 0; header = header[2:] {
		req.Header.Set(header[0], header[1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := f.client.Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	got := must(io.ReadAll(resp.Body))
	if f.watch != nil {
		f.watch(req, body, resp, got)
	}
	return resp.StatusCode, string(got)
}

// want makes a request, and checks its status and that the reply holds some texts, or lacks those that start with "!".
func (f *fixture) want(status int, as Role, call, body string, texts ...string) string {
	f.Helper()
	got, reply := f.send(as, call, body)
	if got != status {
		f.Errorf("%s: got %d %.500s, want %d", call, got, reply, status)
	}
	for _, text := range texts {
		if text, lacks := strings.CutPrefix(text, "!"); strings.Contains(reply, text) == lacks {
			f.Errorf("%s: got %.1500s, which should hold %s: %v", call, reply, text, !lacks)
		}
	}
	return reply
}

func decoded[T any](text string) T {
	v := new(T)
	return *must(v, json.Unmarshal([]byte(text), v))
}

func encoded(v any) string { return string(must(json.Marshal(v))) }

func bash(session, id, command string) string {
	return encoded(event.Event{Type: event.Action, Session: session, ID: id, Tool: "bash", Args: event.Args{"command": command}, Cwd: "/srv/app"})
}

const forcePush = "git push --force origin main"

// ask proposes an action that asks, and returns the approval's ID.
func (f *fixture) ask(session, id string) string {
	f.Helper()
	return decoded[event.Decision](f.want(200, Agent, "POST /v1/events", bash(session, id, forcePush), `"verdict":"ask"`)).Approval
}

// later makes a request that waits, and returns once the server has it.
func (f *fixture) later(as Role, call string) <-chan string {
	reply, before := make(chan string, 1), f.limits.waiters.Load()
	go func() { reply <- f.want(200, as, call, "") }()
	f.eventually("the request waits", func() bool { return f.limits.waiters.Load() > before })
	return reply
}

func (f *fixture) eventually(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("gave up waiting until %s", what)
		}
	}
}
