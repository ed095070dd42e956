// Package proxy stands between an agent and its model's API, and judges each
// tool call before the agent sees it.
package proxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/store/dialogue"
)

// largestBody bounds a request or response that is judged. Providers take less.
const largestBody = 64 << 20

// A Proxy serves the paths under /openai and /anthropic. Its caller authenticates the client.
type Proxy struct {
	opts      Options
	keeper    dialogue.Keeper
	upstreams map[string]*url.URL
	transport http.RoundTripper
	keepAlive time.Duration
	readings  readings
}

// New returns a proxy.
func New(opts Options) (*Proxy, error) {
	opts.Workdir = cmp.Or(opts.Workdir, "/workspace")
	if err := cmp.Or(oneOf("user messages", &opts.UserMessages, Turns, First, All, None), oneOf("system prompts", &opts.SystemPrompts, Ignore, Distrust, Obey)); err != nil {
		return nil, err
	}
	p := &Proxy{opts: opts, keeper: dialogue.Of(opts.Guard), upstreams: map[string]*url.URL{}, transport: door.NewTransport(), keepAlive: 5 * time.Second}
	for provider, base := range map[string]string{"openai": opts.OpenAI, "anthropic": opts.Anthropic} {
		if base == "" {
			continue
		}
		u, err := url.Parse(base)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil {
			return nil, fmt.Errorf("the %s upstream must be an http or https URL, with no password in it", provider)
		}
		if u.Path = strings.TrimSuffix(u.Path, "/"); provider == "anthropic" {
			u.Path = strings.TrimSuffix(u.Path, "/v1")
		} else if u.Path == "" {
			u.Path = "/v1"
		}
		p.upstreams[provider] = u
	}
	return p, nil
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	to, permitted := routeOf(r)
	switch {
	case p.upstreams[to.provider] == nil:
		refuse(w, http.StatusNotFound, fmt.Sprintf("Handrail has no upstream for %.40q. See `handrail serve --help`.", to.provider))
	case !permitted:
		refuse(w, http.StatusForbidden, fmt.Sprintf("Handrail does not relay %s %.200q, which could return a tool call that it has not judged.", r.Method, to.path))
	case to.dialect == nil:
		p.forward(w, r, to, nil)
	default:
		p.converse(w, r, to)
	}
}

// converse relays a request for a reply.
func (p *Proxy) converse(w http.ResponseWriter, r *http.Request, to route) {
	var body bytes.Buffer
	body.Grow(int(min(max(r.ContentLength, 0), 1<<20)) + bytes.MinRead)
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, largestBody)); err != nil {
		refuse(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("Handrail could not read the request, which must be at most %d MiB.", largestBody>>20))
		return
	}
	x, err := p.exchangeOf(r, to.dialect, body.Bytes())
	if err != nil {
		refuse(w, http.StatusBadRequest, fmt.Sprintf("Handrail cannot relay the request: %v.", err))
		return
	}
	ctx, outgoing := r.Context(), body.Bytes()
	if to.dialect == (responses{}) {
		if err = x.recall(ctx); err == nil {
			outgoing, err = x.mend(ctx, outgoing)
		}
		if err != nil {
			p.fail(w, r, guardError{err})
			return
		}
	}

	// The guard catches up while the model thinks.
	opened := sync.OnceValue(func() (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error: %v", cause)
			}
		}()
		return x.open(ctx)
	})
	go opened()    //nolint:errcheck // asked for again below
	defer opened() //nolint:errcheck // so that it does not outlive the request

	r = r.WithContext(ctx)
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(outgoing)), int64(len(outgoing)), nil
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(outgoing)), nil }
	p.forward(w, r, to, func(response *http.Response) error {
		if err := opened(); err != nil {
			return guardError{err}
		}
		return x.respond(ctx, w, to.dialect, response)
	})
}

func (p *Proxy) exchangeOf(r *http.Request, d dialect, body []byte) (*exchange, error) {
	if r.Header.Get("Content-Encoding") != "" {
		return nil, errors.New("it is compressed")
	}
	c, err := p.clientOf(r)
	if err != nil {
		return nil, err
	}
	x := &exchange{Proxy: p, client: c, seed: p.seedOf(r, c)}
	var request value
	if x.history, request, err = p.readings.read(x.seed, d, body); err != nil {
		return nil, err
	}
	if x.streams = request.get("stream").is('t'); request.get("background").is('t') && !x.streams {
		return nil, errors.New("a background response must be streamed, since fetching it later would bypass the guard")
	}
	return x, request.err()
}

// forward sends a request upstream. If take is set, it writes any successful response itself.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, to route, take func(*http.Response) error) {
	(&httputil.ReverseProxy{
		Transport: p.transport,
		ErrorLog:  log.New(io.Discard, "", 0),
		Rewrite: func(pr *httputil.ProxyRequest) {
			pr.Out.URL.Path, pr.Out.URL.RawPath = to.path, ""
			pr.SetURL(p.upstreams[to.provider])
			maps.DeleteFunc(pr.Out.Header, func(name string, _ []string) bool {
				// The transport then asks for an encoding that it can undo.
				return strings.HasPrefix(name, "Handrail-") || strings.Contains(name, "-Method") && strings.HasPrefix(name, "X-") ||
					name == "Upgrade" || name == "Connection" || name == "Accept-Encoding" && take != nil
			})
		},
		ModifyResponse: func(response *http.Response) error {
			switch status := response.StatusCode; {
			case status/100 == 3 && status != http.StatusNotModified || status < 200:
				return fmt.Errorf("it is a redirect (%d), which the client would follow past the guard", status)
			case status/100 == 2 && take != nil:
				return cmp.Or(take(response), errDone)
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if !errors.Is(err, errDone) {
				p.fail(w, r, err)
			}
		},
	}).ServeHTTP(w, r)
}

// respond gives the client what it may have of a response. It returns an error only if it has written nothing.
func (x *exchange) respond(ctx context.Context, w http.ResponseWriter, d dialect, response *http.Response) error {
	if encoding := response.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return fmt.Errorf("it has the encoding %.20q", encoding)
	}
	body := http.MaxBytesReader(nil, response.Body, largestBody)
	judge := func(replies ...*reply) error { return x.judge(ctx, replies...) }
	start := func() {
		maps.Copy(w.Header(), response.Header)
		w.Header().Set("Handrail-Session", strings.TrimPrefix(x.here.Session, x.prefix))
		w.Header().Del("Content-Length")
	}
	if kind := strings.ToLower(response.Header.Get("Content-Type")); strings.HasPrefix(kind, "text/event-stream") || x.streams && !strings.Contains(kind, "json") {
		start()
		w.WriteHeader(response.StatusCode)
		s := &stream{w: w, flush: http.NewResponseController(w).Flush, holdText: x.opts.HoldText}
		s.judge = func(replies ...*reply) error { return cmp.Or(s.push(), judge(replies...)) }
		defer s.keepAlive(x.keepAlive)()
		if err := s.run(d, body); err != nil {
			s.send(d.failure(x.explain(ctx, err)))
		}
		_ = s.push()
		door.Drain(response.Body)
		return nil
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return fmt.Errorf("it broke off: %w", err)
	}
	given, err := parseObject(data)
	if err != nil {
		return err
	}
	judged, err := d.whole(given, judge)
	if err != nil {
		return err
	}
	if !bytes.Equal(judged.raw, given.raw) {
		data = judged.raw
	}
	start()
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	w.WriteHeader(response.StatusCode)
	_, _ = w.Write(data) // nobody is left to tell
	return nil
}

func (p *Proxy) fail(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusBadGateway
	if _, ours := errors.AsType[guardError](err); ours {
		status = http.StatusServiceUnavailable
	}
	refuse(w, status, p.explain(r.Context(), err))
}

// explain logs a failure, and words it for the client.
func (p *Proxy) explain(ctx context.Context, err error) string {
	if ctx.Err() == nil {
		p.opts.Log.Warn().Err(err).Msg("a model's response was not relayed")
	}
	if _, ours := errors.AsType[guardError](err); ours {
		return fmt.Sprintf("Handrail could not judge the model's response, so it released no tool call: %v.", err)
	}
	return fmt.Sprintf("Handrail released no tool call, since it cannot use the upstream's response: %v.", err)
}

const errorCode = "handrail_error"

// errorBody has a form that the clients of both providers read.
func errorBody(message string) value {
	return literal(fields{"type": "error", "error": fields{"type": errorCode, "code": errorCode, "message": message}})
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(errorBody(message).raw) // nobody is left to tell
}
