package mcp

import (
	"context"
	"io"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A child is a running server, with the responses that its output goes to.
type child struct {
	*process
	// shared is set if clients that know nothing of each other use it, so that their IDs may collide.
	shared bool

	mu      sync.Mutex
	streams []*stream
	// backlog holds what the server said while no stream was open.
	backlog [][]byte
	serial  int
	used    time.Time
}

// A stream is the body of one response.
type stream struct {
	// waiting are the requests that it ends with, as the server knows them. A GET's stream has none, and stands.
	waiting  []*message
	standing bool
	// original is the request as its client knows it, if that differs.
	original *message
	packets  chan []byte
	gone     <-chan struct{}
}

// exchange sends a packet, if there is one, and returns the stream of what concerns it.
func (c *child) exchange(ctx context.Context, p packet) io.ReadCloser {
	const buffered = 256
	st := &stream{standing: p.raw == nil, packets: make(chan []byte, 2*buffered), gone: ctx.Done()}
	c.mu.Lock()
	if c.serial++; c.shared {
		st.original = p.messages[0]
		p = p.of([]*message{renumber(st.original, c.serial)})
	}
	st.waiting = p.requests()
	for _, raw := range c.backlog[max(0, len(c.backlog)-buffered):] {
		st.packets <- raw
	}
	c.streams, c.backlog = append(c.streams, st), nil
	c.mu.Unlock()

	body, w := io.Pipe()
	go func() {
		defer w.Close()
		defer c.leave(st)
		c.send(p)
		for {
			select {
			case raw := <-st.packets:
				if raw == nil {
					return
				}
				if _, err := w.Write(asEvent(oneLine(raw))); err != nil {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}()
	return body
}

// leave closes a stream. To a stateless server, that cancels its request.
func (c *child) leave(st *stream) {
	c.mu.Lock()
	c.streams, c.used = slices.DeleteFunc(c.streams, func(other *stream) bool { return other == st }), time.Now()
	unanswered := slices.Clone(st.waiting)
	c.mu.Unlock()
	if c.shared && len(unanswered) > 0 {
		c.input.write(notification(methodCancelled, object{"requestId": unanswered[0].id}))
	}
}

// hangUp ends the streams of a server that has exited.
func (c *child) hangUp() {
	c.mu.Lock()
	streams := slices.Clone(c.streams)
	c.mu.Unlock()
	for _, st := range streams {
		st.put(nil)
	}
}

func (st *stream) put(raw []byte) {
	select {
	case st.packets <- raw:
	case <-st.gone:
	}
}

// route hands a packet from the server to the stream that it belongs on.
func (c *child) route(raw []byte) {
	fields := members(raw)
	c.mu.Lock()
	st, last := c.streamFor(raw, fields)
	if st == nil && fields["method"] != nil && !c.shared && len(c.backlog) < tableSize {
		c.backlog = append(c.backlog, raw)
	}
	c.mu.Unlock()
	if st == nil {
		return
	}
	if st.original != nil {
		raw = restore(raw, fields, st.original)
	}
	if st.put(raw); last {
		st.put(nil)
	}
}

func (c *child) streamFor(raw []byte, fields map[string]jsontext.Value) (found *stream, last bool) {
	params := members(fields["params"])
	token, subscription := params["progressToken"], member(params["_meta"], metaPrefix+"subscriptionId")
	var open []*stream
	for _, st := range c.streams {
		if fields["method"] == nil {
			if before := len(st.waiting); before > 0 {
				if st.waiting = stillWaiting(st.waiting, raw); len(st.waiting) < before {
					return st, len(st.waiting) == 0
				}
			}
			continue
		}
		if slices.ContainsFunc(st.waiting, func(m *message) bool {
			return token != nil && idKey(token) == idKey(member(m.params["_meta"], "progressToken")) || subscription != nil && idKey(subscription) == idKey(m.id)
		}) {
			return st, false
		}
		if len(st.waiting) > 0 && st.waiting[0].method != methodListen || st.standing {
			open = append(open, st)
		}
	}
	// Nothing says what the rest belongs to. In a shared process, a guess could reach another client.
	if len(open) == 0 || c.shared && (len(open) > 1 || token != nil || subscription != nil) {
		return nil, false
	}
	if i := slices.IndexFunc(open, func(st *stream) bool { return st.standing }); i >= 0 {
		return open[i], false
	}
	return open[len(open)-1], false
}

// renumber gives a request an ID and a progress token that no other client's has.
func renumber(m *message, serial int) *message {
	id := jsontext.Value(strconv.Itoa(serial))
	changes := object{"id": id}
	if meta := members(m.params["_meta"]); meta["progressToken"] != nil {
		changes["params"] = with(m.params, object{"_meta": with(meta, object{"progressToken": id})})
	}
	return m.rewritten(changes)
}

// restore undoes renumber in a message about that request.
func restore(raw []byte, fields map[string]jsontext.Value, original *message) []byte {
	changes, body := object{}, "params"
	if fields["method"] == nil {
		changes["id"], body = original.id, "result"
	}
	inner, innerChanges := members(fields[body]), object{}
	if body == "params" && inner["progressToken"] != nil {
		innerChanges["progressToken"] = member(original.params["_meta"], "progressToken")
	}
	if meta := members(inner["_meta"]); meta[metaPrefix+"subscriptionId"] != nil {
		innerChanges["_meta"] = with(meta, object{metaPrefix + "subscriptionId": original.id})
	}
	if len(innerChanges) > 0 {
		changes[body] = with(inner, innerChanges)
	}
	if len(changes) == 0 {
		return raw
	}
	return with(fields, changes)
}
