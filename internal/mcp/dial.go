package mcp

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

// A dialer is the link to a server on streamable HTTP, for a client that knows
// only stdio. It does the client's part of that transport.
type dialer struct {
	*Gateway
	ctx     context.Context
	cancel  context.CancelFunc
	packets chan []byte
	// busy counts the requests that will end by themselves, and open holds the means to end any.
	busy sync.WaitGroup
	open table[context.CancelFunc]

	mu               sync.Mutex
	session, version string
	// greeting is the client's initialize, kept for when the server forgets the session.
	greeting *message
	// reopening is held while that is mended.
	reopening sync.Mutex
}

func (g *Gateway) dial(ctx context.Context) *dialer {
	d := &dialer{Gateway: g, packets: make(chan []byte)}
	d.ctx, d.cancel = context.WithCancel(ctx)
	return d
}

func (d *dialer) receive(handle func([]byte)) error {
	for {
		select {
		case raw := <-d.packets:
			handle(raw)
		case <-d.ctx.Done():
			ctx, cancel := context.WithTimeout(context.WithoutCancel(d.ctx), patience)
			defer cancel()
			if header := d.header(); header.Get(headerSession) != "" {
				if resp, err := d.fetch(ctx, http.MethodDelete, header, packet{}); err == nil {
					resp.Body.Close()
				}
			}
			return nil
		}
	}
}

func (d *dialer) deliver(raw []byte) {
	select {
	case d.packets <- raw:
	case <-d.ctx.Done():
	}
}

func (d *dialer) closeSend() { d.busy.Wait(); d.cancel() }
func (d *dialer) stop()      { d.cancel() }

func (d *dialer) signal(s os.Signal) {
	if s == os.Interrupt || s == syscall.SIGTERM || s == syscall.SIGHUP || s == syscall.SIGQUIT {
		d.cancel()
	}
}

func (d *dialer) send(p packet) {
	first := p.messages[0]
	if first.method == methodCancelled {
		// In the stateless revision, closing the request is the cancellation.
		cancel, ok := d.open.take(idKey(first.params["requestId"]))
		if ok {
			defer cancel()
		}
		if d.header().Get(headerVersion) == "" {
			return
		}
	}
	ctx, cancel := context.WithCancel(d.ctx)
	exchange := func() {
		defer cancel()
		waiting := p.requests()
		err := d.post(ctx, p, func(raw []byte) {
			if len(waiting) > 0 {
				waiting = stillWaiting(waiting, raw)
			}
			d.deliver(raw)
		}, func() bool { return len(waiting) == 0 })
		if err != nil && ctx.Err() == nil {
			d.opts.Log.Warn().Err(err).Str("method", first.method).Msg("the server did not answer")
			if errs := p.of(waiting).failures(codeInternal, fmt.Sprintf("Handrail had no answer from the server: %v.", err)); errs != nil {
				d.deliver(errs)
			}
		}
	}
	if len(p.requests()) == 0 || first.method == methodInitialize {
		// What follows may depend on these, and a server should take them at once.
		done := make(chan struct{})
		d.busy.Go(func() {
			if exchange(); first.method == methodInitialized {
				go d.listen()
			}
			close(done)
		})
		select {
		case <-done:
		case <-time.After(patience):
		}
		return
	}
	d.open.add(idKey(first.id), cancel)
	tracked := func() { exchange(); d.open.take(idKey(first.id)) }
	if first.method == methodListen {
		go tracked()
	} else {
		d.busy.Go(tracked)
	}
}

// stillWaiting returns the requests that a packet from the server does not answer.
func stillWaiting(requests []*message, raw []byte) []*message {
	parts := elements(raw)
	if parts == nil {
		parts = append(parts, raw)
	}
	for _, part := range parts {
		if fields := members(part); fields["method"] == nil {
			requests = slices.DeleteFunc(requests, func(m *message) bool { return idKey(m.id) == idKey(fields["id"]) })
		}
	}
	return requests
}

func (d *dialer) header() http.Header {
	d.mu.Lock()
	defer d.mu.Unlock()
	header := http.Header{"Accept": {typeJSON + ", " + typeEvents}}
	for name, value := range map[string]string{headerSession: d.session, headerVersion: d.version} {
		if value != "" {
			header.Set(name, value)
		}
	}
	return header
}

func (d *dialer) headerFor(ctx context.Context, m *message) http.Header {
	header := d.header()
	if m.method == methodInitialize {
		header.Del(headerSession)
		header.Del(headerVersion)
	}
	if !m.stateless() {
		return header
	}
	header.Set(headerVersion, text(m.meta("protocolVersion")))
	header.Set(headerMethod, m.method)
	if name := nameOf(m); name != "" {
		header.Set(headerName, headerValue(name))
	}
	if m.method == methodCall {
		schema, _ := d.pins.schema(ctx, nameOf(m)) // judging the call has loaded it
		mirror(header, m.params["arguments"], schema)
	}
	return header
}

// post sends a packet, and hands on what comes back until done says that it is all.
func (d *dialer) post(ctx context.Context, p packet, handle func([]byte), done func() bool) error {
	first := p.messages[0]
	header := d.headerFor(ctx, first)
	resp, err := d.fetch(ctx, http.MethodPost, header, p)
	if lost := header.Get(headerSession); err == nil && resp.StatusCode == http.StatusNotFound && lost != "" && first.isRequest() {
		resp.Body.Close()
		if err := d.reopen(ctx, lost); err != nil {
			return fmt.Errorf("it ended the session, and did not open another: %w", err)
		}
		resp, err = d.fetch(ctx, http.MethodPost, d.headerFor(ctx, first), p)
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if first.method == methodInitialize {
		handle = d.greeted(first, resp.Header.Get(headerSession), handle)
	}
	if resp.StatusCode == http.StatusOK && mediaType(resp.Header) == typeEvents {
		return d.follow(ctx, resp, handle, done)
	}
	body, err := readBody(resp.Body)
	if len(stillWaiting(p.requests(), body)) < len(p.requests()) {
		handle(body)
	}
	switch challenge := resp.Header.Get("WWW-Authenticate"); {
	case err != nil || done() && (len(p.requests()) > 0 || resp.StatusCode < http.StatusMultipleChoices):
		return err
	case challenge != "" || resp.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("it wants credentials, which the gateway takes with --header (%s; %s)", resp.Status, challenge)
	}
	return fmt.Errorf("%s %.200s", resp.Status, bytes.TrimSpace(body))
}

// greeted notes the session and the version that initialize settles on.
func (d *dialer) greeted(greeting *message, session string, handle func([]byte)) func([]byte) {
	return func(raw []byte) {
		if version := text(member(member(raw, "result"), "protocolVersion")); version != "" {
			d.mu.Lock()
			d.greeting, d.session, d.version = greeting, session, version
			d.mu.Unlock()
		}
		handle(raw)
	}
}

// reopen starts a session in place of one that the server has lost. A client on stdio would never think to.
func (d *dialer) reopen(ctx context.Context, lost string) error {
	d.reopening.Lock()
	defer d.reopening.Unlock()
	d.mu.Lock()
	greeting, current := d.greeting, d.session
	d.mu.Unlock()
	if current != lost {
		return nil
	}
	for _, m := range []*message{greeting, mustParse(notification(methodInitialized, object{}))} {
		p := packet{raw: m.raw, messages: []*message{m}}
		waiting := p.requests()
		if err := d.post(ctx, p, func(raw []byte) { waiting = stillWaiting(waiting, raw) }, func() bool { return len(waiting) == 0 }); err != nil {
			return err
		}
	}
	go d.listen()
	return nil
}
