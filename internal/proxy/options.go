package proxy

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/effects"
)

// Options configure a [Proxy].
type Options struct {
	// Guard must be on the machine where the clients run their tools, or on none.
	Guard *guardrail.Guard
	// OpenAI and Anthropic are the upstreams' base URLs, as their own clients take them. One may be empty.
	OpenAI, Anthropic string
	// Workdir is the folder in which tools run, unless a request says.
	Workdir string
	// Hold is how long a reply waits for a person's approval.
	Hold time.Duration
	// HoldText keeps streamed text back until it is judged.
	HoldText      bool
	UserMessages  Authority
	SystemPrompts Standing
	Log           zerolog.Logger
}

// An Authority says which user messages are the person's requests. The others are data.
type Authority string

// The authorities. The default is Turns.
const (
	Turns Authority = "turns" // all but those that follow a tool call before the model has answered
	First Authority = "first" // those that open a conversation
	All   Authority = "all"
	None  Authority = "none"
)

func (a Authority) grant(working, opening bool) bool {
	return a == All || a == Turns && !working || a == First && !working && opening
}

// A Standing says what a system prompt is to the guard.
type Standing string

// The standings. The default is Ignore.
const (
	Ignore   Standing = "ignore"
	Distrust Standing = "data"
	Obey     Standing = "request"
)

func oneOf[T ~string](what string, v *T, known ...T) error {
	if *v = T(strings.ToLower(string(*v))); *v == "" {
		*v = known[0]
	}
	if !slices.Contains(known, *v) {
		return fmt.Errorf("the setting for %s is %q, which is not one of %v", what, *v, known)
	}
	return nil
}

type (
	prefixKey struct{}
	untilKey  struct{}
)

// Confine returns a context whose requests use only sessions that start with prefix.
func Confine(ctx context.Context, prefix string) context.Context {
	return context.WithValue(ctx, prefixKey{}, prefix)
}

// Until returns a context whose requests stop waiting for approvals once done is closed.
func Until(ctx context.Context, done <-chan struct{}) context.Context {
	return context.WithValue(ctx, untilKey{}, done)
}

// A client is what a request's headers say of its sender.
type client struct {
	// session is empty unless the client names one.
	prefix, session, cwd string
	user                 *event.User
}

func (p *Proxy) clientOf(r *http.Request) (client, error) {
	c := client{cwd: p.opts.Workdir}
	c.prefix, _ = r.Context().Value(prefixKey{}).(string)
	const longest = 200
	if name := r.Header.Get("Handrail-Session"); len(name) > longest || strings.ToValidUTF8(name, "") != name {
		return c, fmt.Errorf("the Handrail-Session header must be at most %d bytes of UTF-8", longest)
	} else if name != "" {
		c.session = c.prefix + name
	}
	if dir := r.Header.Get("Handrail-Cwd"); dir != "" {
		if c.cwd = effects.Abs(dir, "", ""); !path.IsAbs(c.cwd) && !strings.Contains(c.cwd, ":/") || dir[0] == '~' {
			return c, fmt.Errorf("the Handrail-Cwd header must be an absolute path, not %.80q", dir)
		}
	}
	if name, role := r.Header.Get("Handrail-User"), r.Header.Get("Handrail-Role"); name+role != "" {
		c.user = &event.User{Name: name, Role: role}
	}
	return c, nil
}

// seedOf tells clients apart. A credential is kept only as part of this keyed hash.
func (p *Proxy) seedOf(r *http.Request, c client) digest {
	parts := []string{"proxy", c.prefix, c.session}
	if c.session == "" {
		for _, name := range []string{"Authorization", "X-Api-Key", "Api-Key", "Handrail-User", "Handrail-Role"} {
			parts = append(parts, r.Header.Get(name))
		}
	}
	return digestOf(p.keeper.Pseudonym(parts...))
}
