package mcp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"unicode/utf8"
)

// A relay is one conversation between a client and the server, over any transport.
type relay struct {
	*Gateway
	session *session

	// pending holds the client's requests by ID, and tasks the calls that go on as tasks.
	pending table[*request]
	tasks   table[*call]
	// mentioned holds what the server's notifications have already brought to the guard.
	mentioned table[bool]
	// deaf is closed once the client can answer no more.
	deaf <-chan struct{}

	mu sync.Mutex
	// elicits is set if a stateful client said that it can show a form.
	elicits bool
	// roots are the client's, if the server asked for them.
	roots        []string
	instructions string
}

// A request is one of the client's that has no response yet.
type request struct {
	method string
	cancel context.CancelFunc

	// These are guarded by the relay's lock.
	call *call
	// siblings answer those requests of its batch that were stopped.
	siblings [][]byte
}

// An inbound packet is the client's, with its requests registered.
type inbound struct {
	packet
	requests map[*message]*request
	contexts map[*message]context.Context
	// judged is set if the guard, and perhaps a person, has a say in it.
	judged bool
}

// admit reads a packet from the client, or returns the reply that refuses it.
// It never waits, so that a cancellation always finds the request before it.
func (r *relay) admit(ctx context.Context, raw []byte) (in *inbound, reply []byte) {
	p, err := parsePacket(raw)
	if err == nil && !utf8.Valid(raw) {
		err = errors.New("it is not UTF-8") // a server that dropped the bad bytes would read another call
	}
	if err != nil {
		why := fmt.Sprintf("Handrail refused the message: %v.", err)
		if replies := unreadable(raw, true, why); replies != nil {
			return nil, join(replies, raw[0] == '[')
		}
		return nil, failure(nil, codeInvalid, why)
	}
	in = &inbound{packet: p, requests: map[*message]*request{}, contexts: map[*message]context.Context{}}
	for _, m := range p.messages {
		in.contexts[m] = ctx
		in.judged = in.judged || m.is(methodCall) || m.is(methodRead)
		if m.method == methodCancelled {
			if q, ok := r.pending.get(idKey(m.params["requestId"])); ok {
				q.cancel()
			}
		}
		if !m.isRequest() {
			continue
		}
		q := &request{method: m.method}
		in.contexts[m], q.cancel = context.WithCancel(ctx)
		if _, added := r.pending.add(idKey(m.id), q); added {
			in.requests[m] = q
		} else {
			q.cancel()
		}
	}
	return in, nil
}

// fromClient returns what of a packet goes on to the server, and what the client
// gets instead. It may take a person's time, and reach the client through tell.
func (r *relay) fromClient(in *inbound, tell func([]byte)) (forward packet, reply []byte) {
	var passed []*message
	var replies [][]byte
	var first *request
	for _, m := range in.messages {
		q, ctx := in.requests[m], in.contexts[m]
		if m.isRequest() && q == nil {
			// Two responses under one ID could be recorded against each other's calls.
			replies = append(replies, failure(m.id, codeInvalid, "Handrail refused the request: its id is still in use."))
			continue
		}
		if in.batch {
			tell = nil // the revision with batches has no elicitation
		}
		next, answer := r.pass(ctx, m, q, tell)
		switch {
		case next != nil:
			if passed = append(passed, next); first == nil {
				first = q
			}
		case q != nil:
			if ctx.Err() == nil {
				replies = append(replies, answer)
			}
			r.finish(m)
		}
	}
	if first != nil {
		r.mu.Lock()
		first.siblings, replies = replies, nil
		r.mu.Unlock()
	}
	return in.of(passed), join(replies, in.batch)
}

func (r *relay) pass(ctx context.Context, m *message, q *request, tell func([]byte)) (next *message, reply []byte) {
	defer func() {
		if cause := recover(); cause != nil {
			next, reply = nil, failure(m.id, codeInternal, fmt.Sprintf("Handrail stopped the request: internal error: %v.", cause))
		}
	}()
	switch {
	case m.isResponse() && r.answered(m):
		return nil, nil
	case m.isResponse():
		r.learnRoots(m.result)
	case m.method == methodInitialize:
		r.mu.Lock()
		r.elicits = showsForms(m.params["capabilities"])
		r.mu.Unlock()
	case m.is(methodCall) || m.is(methodRead):
		return r.judge(ctx, m, q, tell)
	}
	return m, nil
}

// finish forgets the request that has a message's ID, and returns what was known of it.
func (r *relay) finish(m *message) request {
	q, ok := r.pending.take(idKey(m.id))
	if !ok {
		return request{}
	}
	q.cancel()
	r.mu.Lock()
	defer r.mu.Unlock()
	return *q
}

// abandon forgets the requests of a packet that the server will not answer. If it
// turned them away unread, as it does for want of credentials, their approvals stand.
func (r *relay) abandon(p packet, unread bool) {
	for _, m := range p.requests() {
		if c := r.finish(m).call; c != nil && unread {
			r.rounds.add(c.roundKey(text(c.state)), c)
		}
	}
}

// readServer reads a packet from the server. Responses that cannot be read safely become errors, and the rest is lost.
func (r *relay) readServer(raw []byte) (packet, error) {
	p, err := parsePacket(raw)
	if err != nil {
		if errs := unreadable(raw, false, fmt.Sprintf("Handrail refused the server's response: %v.", err)); errs != nil {
			return parsePacket(join(errs, raw[0] == '['))
		}
	}
	return p, err
}

// fromServer records what a packet brings before the agent. It returns what
// goes on to the client, and what the server gets instead.
func (r *relay) fromServer(ctx context.Context, p packet) (forward, reply []byte) {
	var passed []*message
	var replies [][]byte
	for _, m := range p.messages {
		var q request
		if m.isResponse() {
			q = r.finish(m)
		}
		next, err := r.observe(ctx, m, &q)
		if err != nil {
			r.opts.Log.Error().Err(err).Msg("a message from the server is withheld")
			withheld := failure(m.id, codeInternal, fmt.Sprintf("The server sent a message, but Handrail could not record it and so withholds it: %v.", err))
			if next = nil; m.isResponse() {
				next = mustParse(withheld)
			} else if m.isRequest() {
				replies = append(replies, withheld)
			}
		}
		if next != nil {
			passed = append(passed, next)
		}
		for _, sibling := range q.siblings {
			passed = append(passed, mustParse(sibling))
		}
	}
	return p.of(passed).raw, join(replies, p.batch)
}
