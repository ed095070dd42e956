package mcp

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/handrail/handrail/internal/door"
)

// A reply is a response that becomes a stream once there is more than one thing to say.
type reply struct {
	w         http.ResponseWriter
	streaming bool
}

func (o *reply) begin(status int) {
	if !o.streaming {
		o.streaming = true
		o.w.Header().Set("Content-Type", typeEvents)
		o.w.Header().Set("Cache-Control", cmp.Or(o.w.Header().Get("Cache-Control"), "no-cache"))
		o.w.WriteHeader(status)
		o.write(nil)
	}
}

// write ignores a failure, since the request's context ends with its connection.
func (o *reply) write(data []byte) {
	_, _ = o.w.Write(data)
	_ = http.NewResponseController(o.w).Flush()
}

func (o *reply) tell(raw []byte) {
	o.begin(http.StatusOK)
	o.write(asEvent(raw))
}

func asEvent(raw []byte) []byte { return door.SSE{Raw: []byte("event: message")}.With(raw) }

func (o *reply) finish(status int, body []byte) {
	if o.streaming {
		o.tell(body)
		return
	}
	if len(body) > 0 && o.w.Header().Get("Content-Type") == "" {
		o.w.Header().Set("Content-Type", typeJSON)
	}
	o.w.WriteHeader(status)
	_, _ = o.w.Write(body)
}

func (o *reply) fail(status int, p packet, code int, err error) {
	why := fmt.Sprintf("Handrail: %v.", err)
	body := p.failures(code, why)
	if body == nil {
		body = failure(nil, code, why)
	}
	o.w.Header().Del("Content-Type")
	o.finish(status, body)
}
