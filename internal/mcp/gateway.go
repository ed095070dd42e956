// Package mcp is a gateway that stands between an MCP client and a server.
//
// It relays raw JSON-RPC, so that it loses nothing of a revision or an extension
// that it does not know. A relay translates one conversation to events and back.
// The client's side is stdio.go or listen.go, and the server's a process or a URL.
package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/door"
)

// Options configure a [Gateway].
type Options struct {
	// Command starts the server, unless it is at URL. Header is then added to each request.
	Command []string
	URL     *url.URL
	Header  http.Header
	// Stderr receives the server's, with its control characters escaped.
	Stderr io.Writer

	// Name is what the server's pins and calls are kept under. The default is made from its command or URL.
	Name string
	// Session defaults to one that all the gateways of this process's client share.
	Session string
	// Dirs are the folders that the server works in. By default the client's roots or the server's arguments tell.
	Dirs []string
	// Request stands in for the person's request, which MCP does not carry. Only its Text, Intent and User count.
	Request event.Event

	Log zerolog.Logger
}

// A Gateway guards one server.
type Gateway struct {
	guard door.Guard
	opts  Options
	pins  *pins
	http  *http.Client
	// served are the folders that the server's command names.
	served []string

	// questions wait for the answer of a stateful client, and rounds for the retry of a call.
	questions table[chan *message]
	rounds    table[*call]
	// mute is set once the guard has refused to take the client's word for an approval.
	mute atomic.Bool

	// session is that of a client that names none.
	session *session
	named   table[*session]
}

// New returns a gateway. It starts nothing yet.
func New(guard door.Guard, opts Options) *Gateway {
	opts.Name = cmp.Or(opts.Name, defaultName(&opts))
	if opts.Stderr == nil {
		opts.Stderr = io.Discard
	}
	g := &Gateway{guard: guard, opts: opts, http: newHTTPClient(), served: servedFolders(opts.Command)}
	g.pins = &pins{guard: guard, server: opts.Name, log: opts.Log}
	if g.session = (&session{id: opts.Session}); opts.Session == "" {
		g.session = &session{id: clientSession(), rolling: !g.declared()}
	}
	return g
}

// Session returns the name of the gateway's session.
func (g *Gateway) Session() string { return g.session.id }

func (g *Gateway) declared() bool { return g.opts.Request.Text != "" || g.opts.Request.Intent != nil }

type session struct {
	id string
	// rolling is set if the session is to last as long as its client, with no request to renew it.
	rolling bool
	// placed holds the lists of folders that the guard has been told of.
	placed table[bool]

	mu              sync.Mutex
	opened, checked bool
}

// open records the declared request, once.
func (g *Gateway) open(ctx context.Context, s *session) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	request := g.opts.Request
	if s.opened || !g.declared() && request.User == nil {
		return nil
	}
	request.Type, request.Session = event.Request, s.id
	// Under a fixed ID it counts once, however often the client restarts its servers.
	request.ID = "mcp-" + digest(encode(request))
	err := g.guard.Observe(ctx, request)
	s.opened = err == nil
	return err
}

// check judges an action. An expired session is renewed if it is a rolling one, or if the person has just started this gateway.
func (g *Gateway) check(ctx context.Context, s *session, action event.Event) (event.Decision, error) {
	if err := g.open(ctx, s); err != nil {
		return event.Decision{}, err
	}
	d, err := g.guard.Check(ctx, action)
	if err != nil {
		return d, err
	}
	s.mu.Lock()
	renewable := s.rolling || !s.checked
	s.checked = true
	s.mu.Unlock()
	if !renewable || !door.Cites(d.Reasons, "context") {
		return d, nil
	}
	if err := Renew(ctx, g.guard, s.id); err != nil {
		return event.Decision{}, err
	}
	return g.guard.Check(ctx, action)
}

// Renew renews a session's budget and expiry, as a person's next request would. It keeps its history and intent.
func Renew(ctx context.Context, guard door.Guard, session string) error {
	return guard.Observe(ctx, event.Event{Type: event.Request, Session: session, User: &event.User{}})
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}
