// Package remote is the client of handrail serve. The server judges, and the
// client tells it what it needs to know of the machine where actions will run.
package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/effects/locate"
	"github.com/handrail/handrail/internal/lines"
)

// Config says how to reach a server.
type Config struct {
	URL string
	// Token is used if it is set, else the content of TokenFile, which defaults to "token" in Home.
	Token, TokenFile string
	// Home is Handrail's folder on this machine.
	Home string
	// CAFile holds the certificates to trust instead of the system's.
	CAFile string
}

// A Client is a guard behind a server. It is safe for concurrent use.
type Client struct {
	base, token string
	http        *http.Client
	own         map[string]string
	// session is for events that name none.
	session string
}

// New returns a client. It does not contact the server.
func New(cfg Config) (*Client, error) {
	u, err := PrivateURL(cfg.URL)
	if err != nil {
		return nil, fmt.Errorf("the server's address: %w", err)
	}
	c := &Client{base: strings.TrimRight(u.String(), "/"), token: strings.TrimSpace(cfg.Token), session: rand.Text()[:12]}
	c.own = map[string]string{homeVariable: absolute(cfg.Home), tokenFileVariable: absolute(cfg.TokenFile)}
	if c.token == "" {
		if c.token, err = ReadToken(cmp.Or(cfg.TokenFile, filepath.Join(cfg.Home, "token"))); err != nil {
			return nil, fmt.Errorf("no token for the server: %w; put one there, or set HANDRAIL_TOKEN (`handrail tokens` on the server shows them)", err)
		}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	if cfg.CAFile != "" {
		roots := x509.NewCertPool()
		if pem, err := os.ReadFile(cfg.CAFile); err != nil || !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the server's CA: %w", cmp.Or(err, fmt.Errorf("%s holds no PEM certificate", cfg.CAFile)))
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	c.http = &http.Client{Transport: transport, CheckRedirect: NoRedirects}
	return c, nil
}

// ReadToken returns the token that a file holds.
func ReadToken(name string) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(lines.Decoded(f), 4<<10))
	if words := strings.Fields(string(data)); err == nil && len(words) == 1 {
		return words[0], nil
	}
	return "", cmp.Or(err, fmt.Errorf("%s must hold one token and nothing else", name))
}

// Close releases the client's connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Check has the server judge an action or an answer. With an error, the decision is a denial.
func (c *Client) Check(ctx context.Context, action event.Event) (d event.Decision, err error) {
	action.Session = cmp.Or(action.Session, c.session)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
		if err != nil {
			d = event.Unjudged(&action, err)
		}
	}()
	if action.Type == event.Action {
		action.Cwd = cmp.Or(action.Cwd, ".")
	} else if action.Type != event.Answer {
		return d, fmt.Errorf("a %s event gets no decision: pass it to Observe", action.Type)
	}
	decided, err := c.probe(ctx, []event.Event{action})
	if decided == nil || decided.ID != strings.ToValidUTF8(action.ID, "\uFFFD") {
		return d, cmp.Or(err, errors.New("the server gave no decision"))
	}
	return *decided, nil
}

// Observe has the server record events that need no decision.
func (c *Client) Observe(ctx context.Context, events ...event.Event) error {
	events = slices.Clone(events)
	for i := range events {
		e := &events[i]
		if e.Type.Judged() {
			return fmt.Errorf("an %s event needs a decision: pass it to Check", e.Type)
		}
		if e.Session = cmp.Or(e.Session, c.session); e.Type == event.Request && e.ID == "" {
			e.ID = rand.Text() // so that a retry does not renew the budget twice
		}
	}
	for run := range Runs(events) {
		if _, err := c.probe(ctx, run); err != nil {
			return err
		}
	}
	return nil
}

// LongestRun bounds the events of one transaction, for which other sessions may have to wait.
const LongestRun = 1000

// Runs splits events into those that one transaction can take: a judged event, or observed ones of one session.
func Runs(events []event.Event) iter.Seq[[]event.Event] {
	return func(yield func([]event.Event) bool) {
		for rest := events; len(rest) > 0; {
			n := 1
			for !rest[0].Type.Judged() && n < min(len(rest), LongestRun) && !rest[n].Type.Judged() && rest[n].Session == rest[0].Session {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// probe sends a run of events, and answers the server's questions until it has none.
func (c *Client) probe(ctx context.Context, events []event.Event) (*event.Decision, error) {
	var cwd string
	for i := range events {
		e := &events[i]
		if err := e.Validate(); err != nil {
			return nil, err
		}
		if e.Cwd != "" {
			if e.Cwd = absolute(e.Cwd); e.Cwd == "" {
				return nil, errors.New(`the event has no absolute "cwd", and the current folder is unknown`)
			}
		}
		cwd = cmp.Or(cwd, e.Cwd)
	}
	s := c.survey(ctx, &events[0], cmp.Or(cwd, absolute(".")))
	// A walk takes a round for each level of folders.
	const mostRounds = 64
	for range mostRounds {
		var o Outcome
		if err := c.call(ctx, http.MethodPost, "/v1/probes", Probe{events, s.disclosed()}, &o); err != nil {
			return nil, err
		}
		if len(o.Questions) == 0 {
			return o.Decision, nil
		}
		s.respond(o.Questions)
	}
	return nil, errors.New("the server keeps asking about this machine")
}

// absolute returns a path as effects spell it, or "" if it is empty or cannot be placed.
func absolute(name string) string {
	here, err := os.Getwd()
	if name == "" || err != nil && !filepath.IsAbs(name) {
		return ""
	}
	var home string
	if strings.HasPrefix(name, "~") {
		home = locate.Home(host.Local())
	}
	return effects.Abs(name, effects.Abs(here, "", ""), home)
}
