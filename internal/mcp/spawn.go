package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/internal/terminal"
)

// mostChildren bounds the servers that a listening gateway runs at once.
const mostChildren = 32

// A spawner shows a server that knows only stdio as one on streamable HTTP.
// Each session gets a process of its own, and stateless requests share one.
type spawner struct {
	*Gateway
	mu sync.Mutex
	// running is by session, with "" for the shared process. It is nil once stopped.
	running map[string]*child
	exits   sync.WaitGroup
}

func (s *spawner) fetch(ctx context.Context, method string, header http.Header, p packet) (*http.Response, error) {
	resp := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: http.NoBody}
	status := func(code int) (*http.Response, error) {
		resp.StatusCode, resp.Status = code, http.StatusText(code)
		return resp, nil
	}
	session, opens := header.Get(headerSession), p.raw != nil && p.messages[0].method == methodInitialize
	switch {
	case opens:
		session = rand.Text()
		resp.Header.Set(headerSession, session)
	case session == "" && method != http.MethodPost:
		return status(http.StatusMethodNotAllowed)
	case session == "" && len(p.requests()) == 0:
		return status(http.StatusAccepted) // it could only concern another client's request
	case session == "" && p.batch:
		return status(http.StatusBadRequest)
	}
	c, err := s.child(session, opens || session == "")
	switch {
	case err != nil:
		return nil, err
	case c == nil:
		return status(http.StatusNotFound)
	case method == http.MethodDelete:
		s.forget(session, c)
		go c.stop()
		return status(http.StatusNoContent)
	case method == http.MethodPost && len(p.requests()) == 0:
		c.send(p)
		return status(http.StatusAccepted)
	}
	resp.Header.Set("Content-Type", typeEvents)
	resp.Body = c.exchange(ctx, p)
	return resp, nil
}

// child returns a session's process, which it may start.
func (s *spawner) child(session string, start bool) (*child, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.running[session]; c != nil || !start {
		return c, nil
	}
	if s.running == nil {
		return nil, errors.New("the gateway is stopping")
	}
	if len(s.running) >= mostChildren && !s.evict() {
		return nil, fmt.Errorf("%d sessions are in use, which is the limit", mostChildren)
	}
	p, err := s.start()
	if err != nil {
		return nil, err
	}
	c := &child{process: p, shared: session == "", used: time.Now()}
	s.running[session] = c
	s.exits.Go(func() {
		err := c.receive(func(line []byte) {
			if !jsontext.Value(line).IsValid(lenient) {
				fmt.Fprintln(s.opts.Stderr, terminal.Printable(string(line)))
			} else {
				c.route(line)
			}
		})
		if s.forget(session, c) {
			s.opts.Log.Warn().Err(err).Msg("the server has exited")
		}
		c.hangUp()
	})
	return c, nil
}

// evict stops the process that has been idle longest, since clients often leave without a word.
func (s *spawner) evict() bool {
	var idlest string
	since := time.Now()
	found := false
	for session, c := range s.running {
		c.mu.Lock()
		if len(c.streams) == 0 && c.used.Before(since) {
			idlest, since, found = session, c.used, true
		}
		c.mu.Unlock()
	}
	if found {
		go s.running[idlest].stop()
		delete(s.running, idlest)
	}
	return found
}

func (s *spawner) forget(session string, c *child) (wasRunning bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if wasRunning = s.running[session] == c; wasRunning {
		delete(s.running, session)
	}
	return wasRunning
}

func (s *spawner) stop() {
	s.mu.Lock()
	for _, c := range s.running {
		go c.stop()
	}
	s.running = nil
	s.mu.Unlock()
	s.exits.Wait()
}
