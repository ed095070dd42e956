// Package server serves a guard over HTTP, as openapi.yaml describes.
package server

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/terminal"
)

// Config configures a [Server].
type Config struct {
	// Guard's OnDecision must lead to [Server.Decided].
	Guard  *guardrail.Guard
	Trail  audit.Trail
	Tokens *Tokens
	// LocalAgents says that events which come without facts are about the guard's own machine.
	LocalAgents bool
	// Names are the host names that the server answers to, besides localhost and addresses.
	Names []string
	// Certificate is nil for plain HTTP.
	Certificate *Certificate
	// Rate is the most requests per second for one token. The default is [DefaultRate].
	Rate int
	// Webhook may be nil.
	Webhook *Webhook
	// Console, if set, serves static files at "/", to anyone.
	Console http.Handler
	Log     zerolog.Logger
}

// A Server is the HTTP API of a guard.
type Server struct {
	cfg Config
	// guard is cfg.Guard, for the machine of events that come without facts.
	guard *guardrail.Guard
	mux   *http.ServeMux
	// instance tells this process's unnamed sessions from another's.
	instance string

	limits   limits
	metrics  *metrics
	ready    readiness
	recorded atomic.Pointer[chan struct{}]
	// draining ends when the server starts to shut down.
	draining context.Context
	drain    context.CancelFunc
}

// New returns a server, which does nothing until it is told to serve.
func New(cfg Config) *Server {
	s := &Server{cfg: cfg, guard: cfg.Guard, mux: http.NewServeMux(), instance: rand.Text()[:8]}
	if !cfg.LocalAgents {
		s.guard = cfg.Guard.On(host.None())
	}
	s.limits.rate = cmp.Or(cfg.Rate, DefaultRate)
	s.draining, s.drain = context.WithCancel(context.Background())
	s.metrics = newMetrics(s)
	for _, r := range routes() {
		s.mux.Handle(r.pattern, s.endpoint(r))
	}
	s.mux.HandleFunc("/", s.unrouted)
	return s
}

// Decided tells the server of a decision of its guard, wherever that arose. It does not block.
func (s *Server) Decided(_ event.Event, d event.Decision) {
	if len(d.Reasons) == 1 && d.Reasons[0].Layer == "guard" && d.Reasons[0].Rule == "error" {
		return // nothing was recorded, and most such are probes that lacked a fact
	}
	s.metrics.decided(&d)
	s.announce()
	if d.Approval != "" && s.cfg.Webhook != nil {
		s.cfg.Webhook.enqueue(d.Approval, s.metrics)
	}
}

// Reload reads the policy, the tokens and the certificate again. What is faulty stays as it was.
func (s *Server) Reload() error {
	err := errors.Join(s.guard.Reload(), s.cfg.Tokens.reload())
	if s.cfg.Certificate != nil {
		err = errors.Join(err, s.cfg.Certificate.reload())
	}
	return err
}

// grace is how long requests under way may take once the server shuts down.
const grace = 20 * time.Second

// Serve answers requests until ctx ends. It then ends all waiting, and lets the requests under way finish.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	srv := &http.Server{
		Handler: s, ErrorLog: log.New(debugWriter{s.cfg.Log}, "", 0),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: transferTime, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: maxHeader,
	}
	var background sync.WaitGroup
	defer background.Wait()
	// The webhook outlasts the last request, whose ask it still has to announce.
	served, done := context.WithCancel(context.WithoutCancel(ctx))
	defer done()
	if s.cfg.Webhook != nil {
		background.Go(func() { s.cfg.Webhook.run(served, s) })
	}

	failed := make(chan error, 1)
	go func() {
		if s.cfg.Certificate == nil {
			failed <- srv.Serve(l)
			return
		}
		srv.TLSConfig = &tls.Config{GetCertificate: s.cfg.Certificate.get}
		failed <- srv.ServeTLS(l, "", "")
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.drain()
	last, cancel := context.WithTimeout(served, grace)
	defer cancel()
	if srv.Shutdown(last) != nil {
		s.cfg.Log.Warn().Msg("some requests did not finish in time, and were cut off")
		return srv.Close()
	}
	return nil
}

// untilDrain returns a context that also ends when the server starts to shut down.
func (s *Server) untilDrain(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.draining, cancel)
	return ctx, func() { stop(); cancel() }
}

// A debugWriter takes what net/http says of failed handshakes, which anyone can cause, and of panics.
type debugWriter struct{ log zerolog.Logger }

func (w debugWriter) Write(line []byte) (int, error) {
	level := zerolog.DebugLevel
	if bytes.Contains(line, []byte("panic")) {
		level = zerolog.ErrorLevel
	}
	w.log.WithLevel(level).Msg(terminal.Printable(string(bytes.TrimSpace(line))))
	return len(line), nil
}
