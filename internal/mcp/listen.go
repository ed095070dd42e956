package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/handrail/handrail/internal/door"
)

// Path is where a listening gateway serves.
const Path = "/mcp"

// sessionHeader lets each client of one listener have a session of its own.
const sessionHeader = "Handrail-Session"

// A listener serves clients over streamable HTTP.
type listener struct {
	*Gateway
	access Access
	// upstream is the server, as HTTP shows it.
	upstream func(ctx context.Context, method string, header http.Header, p packet) (*http.Response, error)
	relays   table[*relay]
}

// Listen serves clients on l until ctx ends.
func (g *Gateway) Listen(ctx context.Context, l net.Listener, access Access) error {
	handler := &listener{Gateway: g, access: access, upstream: g.fetch}
	if g.opts.URL == nil {
		servers := &spawner{Gateway: g, running: map[string]*child{}}
		defer servers.stop()
		handler.upstream = servers.fetch
	}
	// Streams never end by themselves, so requests share ctx, and shutting down need only wait for their handlers.
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		_ = server.Shutdown(grace) // what is left is closed next
		return server.Close()
	}
}

func (l *listener) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	out := &reply{w: w}
	if err := l.access.admit(req); err != nil {
		// To a client, 401 would mean that it should sign in with OAuth.
		out.fail(http.StatusForbidden, packet{}, codeInvalid, err)
		return
	}
	if path := req.URL.Path; path != Path && path != "/" && (l.opts.URL == nil || path != l.opts.URL.Path) {
		out.fail(http.StatusNotFound, packet{}, codeInvalid, errors.New("the gateway serves at "+Path))
		return
	}
	if origin := req.Header.Get("Origin"); origin != "" {
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Access-Control-Expose-Headers", headerSession+", WWW-Authenticate")
	}
	r := l.relayOf(req)
	switch req.Method {
	case http.MethodPost:
		l.post(out, req, r)
	case http.MethodGet, http.MethodDelete:
		l.forward(out, req, r, packet{})
	case http.MethodOptions:
		w.Header().Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
		w.Header().Set("Access-Control-Allow-Headers", req.Header.Get("Access-Control-Request-Headers"))
		w.WriteHeader(http.StatusNoContent)
	default:
		w.Header().Set("Allow", "GET, POST, DELETE, OPTIONS")
		w.WriteHeader(http.StatusMethodNotAllowed)
	}
}

// relayOf returns the conversation that a request belongs to. Without a session, a request is one by itself.
func (l *listener) relayOf(req *http.Request) *relay {
	r := &relay{Gateway: l.Gateway, session: l.session}
	if name := req.Header.Get(sessionHeader); name != "" && l.opts.Session == "" {
		r.session, _ = l.named.add(name, &session{id: name})
	}
	if id := req.Header.Get(headerSession); id != "" {
		r, _ = l.relays.add(id, r)
	}
	return r
}

func (l *listener) post(out *reply, req *http.Request, r *relay) {
	if mediaType(req.Header) != typeJSON {
		out.fail(http.StatusUnsupportedMediaType, packet{}, codeInvalid, errors.New("the body must be "+typeJSON))
		return
	}
	body, err := readBody(req.Body)
	if err != nil {
		out.fail(http.StatusRequestEntityTooLarge, packet{}, codeInvalid, err)
		return
	}
	in, refusal := r.admit(req.Context(), bytes.TrimSpace(body))
	if in == nil {
		out.finish(http.StatusBadRequest, refusal)
		return
	}
	if err := agree(req.Header, in.packet); err != nil {
		r.abandon(in.packet, false)
		out.fail(http.StatusBadRequest, in.packet, codeHeaderMismatch, err)
		return
	}
	forward, answer := r.fromClient(in, out.tell)
	switch {
	case forward.raw != nil:
		if answer != nil {
			out.tell(answer)
		}
		l.forward(out, req, r, forward)
	case answer != nil:
		out.finish(http.StatusOK, answer)
	default:
		out.finish(http.StatusAccepted, nil)
	}
}

// agree refuses headers that would route a request elsewhere than its body, which is what we judge.
func agree(header http.Header, p packet) error {
	for _, m := range p.messages {
		for _, method := range header.Values(headerMethod) {
			if method != m.method {
				return fmt.Errorf("the header %s does not match the body", headerMethod)
			}
		}
		for _, name := range header.Values(headerName) {
			if want := nameOf(m); want != "" && name != want && name != headerValue(want) {
				return fmt.Errorf("the header %s does not match the body", headerName)
			}
		}
	}
	return nil
}

// forward sends a request on, and relays its response.
func (l *listener) forward(out *reply, req *http.Request, r *relay, p packet) {
	ctx, header := req.Context(), http.Header{}
	copyHeader(header, req.Header, "Origin", "Accept-Encoding", sessionHeader)
	resp, err := l.upstream(ctx, req.Method, header, p)
	if err != nil {
		r.abandon(p, false)
		out.fail(http.StatusBadGateway, p, codeInternal, fmt.Errorf("no answer from the server: %w", err))
		return
	}
	defer resp.Body.Close()
	if id := resp.Header.Get(headerSession); id != "" {
		l.relays.add(id, r)
	}
	if req.Method == http.MethodDelete && resp.StatusCode < http.StatusMultipleChoices || resp.StatusCode == http.StatusNotFound {
		l.relays.take(req.Header.Get(headerSession))
	}
	if !out.streaming {
		copyHeader(out.w.Header(), resp.Header, "Location", "Access-Control-Allow-Origin", "Access-Control-Expose-Headers")
	}
	if mediaType(resp.Header) == typeEvents {
		l.stream(ctx, out, r, resp, header)
		return
	}
	body, err := readBody(resp.Body)
	if err == nil {
		body, err = r.relayBody(ctx, resp, body)
	}
	r.abandon(p, resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden)
	switch {
	case err != nil:
		out.fail(http.StatusBadGateway, p, codeInternal, err)
	case out.streaming && len(stillWaiting(p.requests(), body)) > 0:
		// It is too late for a status, since we asked a question on this response.
		out.fail(resp.StatusCode, p, codeInternal, fmt.Errorf("the server answered %s %s", resp.Status, resp.Header.Get("WWW-Authenticate")))
	default:
		out.finish(resp.StatusCode, body)
	}
}

// relayBody returns a whole response's body as the client is to see it.
func (r *relay) relayBody(ctx context.Context, resp *http.Response, body []byte) ([]byte, error) {
	p, err := r.readServer(body)
	switch {
	case err == nil:
		body, _ = r.fromServer(ctx, p)
		return body, nil
	case len(bytes.TrimSpace(body)) == 0:
		return body, nil
	case resp.StatusCode >= http.StatusBadRequest || resp.StatusCode != http.StatusOK && mediaType(resp.Header) != typeJSON:
		// This is the transport speaking, and a client may show it as an error.
		return body, r.aside(ctx, encode(string(body)))
	}
	return nil, fmt.Errorf("the server's response is refused: %w", err)
}

func (l *listener) stream(ctx context.Context, out *reply, r *relay, resp *http.Response, header http.Header) {
	out.begin(resp.StatusCode)
	for e, err := range door.ReadSSE(resp.Body, maxMessage) {
		if err != nil {
			return
		}
		if len(bytes.TrimSpace(e.Data)) == 0 {
			out.write(e.Raw)
			continue
		}
		p, err := r.readServer(e.Data)
		if err != nil {
			l.opts.Log.Warn().Err(err).Msg("an event from the server is dropped")
		}
		forward, answer := r.fromServer(ctx, p)
		if bytes.Equal(forward, e.Data) {
			out.write(e.Raw)
		} else {
			out.write(e.With(forward))
		}
		if back, err := parsePacket(answer); err == nil {
			if resp, err := l.upstream(ctx, http.MethodPost, header.Clone(), back); err == nil {
				resp.Body.Close()
			}
		}
	}
}

// copyHeader copies all but what concerns one connection or one encoding of the body.
func copyHeader(to, from http.Header, except ...string) {
	except = append(except, "Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection",
		"Te", "Trailer", "Transfer-Encoding", "Upgrade", "Expect", "Content-Length", "Content-Encoding")
	for name, values := range from {
		if !slices.Contains(except, name) {
			to[name] = values
		}
	}
}
