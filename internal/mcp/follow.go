package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/handrail/handrail/internal/door"
)

// listen receives what the server sends of its own accord, if it offers a stream for that.
func (d *dialer) listen() {
	for session := d.header().Get(headerSession); session == d.header().Get(headerSession); {
		resp, err := d.stream(d.ctx, "")
		if errors.Is(err, errNoStream) {
			return
		} else if err == nil {
			_ = d.follow(d.ctx, resp, d.deliver, func() bool { return false }) // we open another
			resp.Body.Close()
		}
		if !sleep(d.ctx, patience) {
			return
		}
	}
}

var errNoStream = errors.New("its stream ended early")

func (d *dialer) stream(ctx context.Context, lastEventID string) (*http.Response, error) {
	header := d.header()
	if header.Set("Accept", typeEvents); lastEventID != "" {
		header.Set(headerLastEventID, lastEventID)
	}
	resp, err := d.fetch(ctx, http.MethodGet, header, packet{})
	if err == nil && (resp.StatusCode != http.StatusOK || mediaType(resp.Header) != typeEvents) {
		resp.Body.Close()
		return nil, errNoStream
	}
	return resp, err
}

// follow reads a stream until done, and resumes it where the server has given its events IDs.
func (d *dialer) follow(ctx context.Context, resp *http.Response, handle func([]byte), done func() bool) error {
	const mostFruitless = 5
	last, pause, fruitless := "", time.Second, 0
	for {
		for e, err := range door.ReadSSE(resp.Body, maxMessage) {
			if err != nil {
				break
			}
			fruitless, last = 0, cmp.Or(field(e, "id"), last)
			if ms, err := strconv.Atoi(field(e, "retry")); err == nil {
				pause = time.Duration(ms) * time.Millisecond
			}
			if len(e.Data) > 0 && (e.Name == "" || e.Name == "message") {
				handle(e.Data)
			}
			if done() {
				door.Drain(resp.Body)
				return nil
			}
		}
		resp.Body.Close()
		if fruitless++; last == "" || fruitless > mostFruitless || !sleep(ctx, pause) {
			return errNoStream
		}
		var err error
		if resp, err = d.stream(ctx, last); err != nil {
			return err
		}
	}
}

// field returns the value of one of an event's fields.
func field(e door.SSE, name string) (value string) {
	for line := range bytes.Lines(e.Raw) {
		if rest, ok := bytes.CutPrefix(line, []byte(name+":")); ok {
			value = string(bytes.TrimSpace(rest))
		}
	}
	return value
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
