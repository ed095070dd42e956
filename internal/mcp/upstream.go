package mcp

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/internal/door"
)

// The headers and media types of streamable HTTP.
const (
	headerSession     = "Mcp-Session-Id"
	headerVersion     = "Mcp-Protocol-Version"
	headerMethod      = "Mcp-Method"
	headerName        = "Mcp-Name"
	headerParam       = "Mcp-Param-"
	headerLastEventID = "Last-Event-Id"

	typeJSON   = "application/json"
	typeEvents = "text/event-stream"
)

func newHTTPClient() *http.Client {
	// A redirect that reached the client would lead it around the guard, so we follow it, as far as the credentials may go.
	return &http.Client{Transport: door.NewTransport(), CheckRedirect: func(next *http.Request, via []*http.Request) error {
		const most = 5
		if first := via[0]; len(via) > most || next.URL.Host != first.URL.Host || next.URL.Scheme != first.URL.Scheme || next.Method != first.Method {
			return fmt.Errorf("it redirects to %s://%s%s: give that as its URL, if you trust it", next.URL.Scheme, next.URL.Host, next.URL.Path)
		}
		return nil
	}}
}

// fetch makes a request of the server at the gateway's URL.
func (g *Gateway) fetch(ctx context.Context, method string, header http.Header, p packet) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, g.opts.URL.String(), bytes.NewReader(p.raw))
	if err != nil {
		return nil, err
	}
	req.Header = header
	maps.Copy(header, g.opts.Header)
	if p.raw != nil {
		header.Set("Content-Type", typeJSON) // in another charset, the same bytes could be another call
	}
	resp, err := g.http.Do(req)
	if e, ok := errors.AsType[*url.Error](err); ok {
		return nil, e.Err // the URL may hold a key
	}
	return resp, err
}

func mediaType(header http.Header) string {
	name, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return name
}

func readBody(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, maxMessage+1))
	if len(data) > maxMessage {
		return nil, fmt.Errorf("a message is longer than the limit of %d MiB", maxMessage>>20)
	}
	return data, err
}

// nameOf returns what a request's Mcp-Name header repeats.
func nameOf(m *message) string {
	switch m.method {
	case methodCall, "prompts/get":
		return text(m.params["name"])
	case methodRead:
		return text(m.params["uri"])
	}
	return ""
}

const base64Start, base64End = "=?base64?", "?="

// headerValue encodes text that a header cannot carry as it is.
func headerValue(s string) string {
	plain := s == strings.TrimSpace(s) && !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' })
	if plain && (!strings.HasPrefix(s, base64Start) || !strings.HasSuffix(s, base64End)) {
		return s
	}
	return base64Start + base64.StdEncoding.EncodeToString([]byte(s)) + base64End
}

// mirror sets the headers that repeat those arguments which their schema marks.
func mirror(header http.Header, args jsontext.Value, schema object) {
	properties, _ := schema["properties"].(object)
	for name, v := range members(args) {
		property, _ := properties[name].(object)
		switch marked, _ := property["x-mcp-header"].(string); {
		case v.Kind() == '{' && property != nil:
			mirror(header, v, property)
		case marked == "" || v.Kind() == 'n' || v.Kind() == '[':
		case v.Kind() == '"':
			header.Set(headerParam+marked, headerValue(text(v)))
		default:
			header.Set(headerParam+marked, string(v))
		}
	}
}
