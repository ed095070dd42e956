package door

import (
	"io"
	"net/http"
	"time"
)

// NewTransport returns a transport for talking to one server, for which it keeps all its idle connections.
func NewTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return transport
}

// Drain closes a stream that should be about to end. Reading its end lets the connection be used again.
func Drain(body io.ReadCloser) {
	const patience, most = 50 * time.Millisecond, 4 << 10
	defer body.Close()
	defer time.AfterFunc(patience, func() { body.Close() }).Stop()
	_, _ = io.CopyN(io.Discard, body, most)
}
