package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/remote"
)

// A call is one action. In the stateless revision it may take several requests.
type call struct {
	action event.Event
	// isTool is unset for the reading of a resource.
	isTool bool
	// key is the same for all requests that make this very call.
	key string
	// state and responses are the server's own requestState and inputResponses.
	state, responses jsontext.Value
	// question is the one that the next request answers, and asked counts all.
	question *question
	asked    int
}

func (c *call) roundKey(state string) string { return c.key + digest([]byte(state)) }

// judge returns the request to pass on, or else the reply that stops it.
func (r *relay) judge(ctx context.Context, m *message, q *request, tell func([]byte)) (next *message, reply []byte) {
	c, err := r.callOf(ctx, m)
	switch {
	case err != nil:
		return nil, unjudged(m, err)
	case c == nil:
		return m, nil
	}
	c, next, answer := r.resume(c, m)
	for {
		if c.question != nil {
			if refusal := r.settle(ctx, c.question, answer); refusal != "" {
				return nil, refuse(m, refusal)
			}
		}
		c.question, err = r.objection(ctx, c, tell, m.stateless())
		const mostQuestions = 2 // a changed definition, and the call itself
		switch c.asked++; {
		case err != nil:
			return nil, unjudged(m, err)
		case ctx.Err() != nil:
			return nil, nil
		case c.question == nil:
			if c.asked = 0; q != nil {
				r.mu.Lock()
				q.call = c
				r.mu.Unlock()
			}
			return next, nil
		case c.question.yes == nil || c.asked > mostQuestions || q == nil || tell == nil || !r.canAsk(m):
			return nil, refuse(m, c.question.refusal)
		case m.stateless():
			return nil, r.inputRequired(m, c)
		}
		answer = r.elicit(ctx, c.question, tell)
	}
}

// callOf returns the call that a request makes, or nil if it reads a resource that is only the server's own.
func (r *relay) callOf(ctx context.Context, m *message) (*call, error) {
	c := &call{isTool: m.is(methodCall)}
	action := event.Event{Type: event.Action, Session: r.session.id, ID: "mcp-" + strings.ToLower(rand.Text()[:12]), Server: r.opts.Name, Held: true}
	var uri string
	err := cmp.Or(m.params.Get("requestState", &c.state), m.params.Get("inputResponses", &c.responses))
	if c.isTool {
		err = cmp.Or(err, m.params.Get("name", &action.Tool), m.params.Get("arguments", &action.Args))
	} else {
		err = cmp.Or(err, m.params.Get("uri", &uri))
	}
	if err != nil {
		return nil, err
	}
	for _, response := range members(c.responses) {
		r.learnRoots(members(response))
	}
	switch scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(uri)), ":"); {
	case c.isTool && strings.TrimSpace(action.Tool) == "":
		return nil, errors.New(`it has no "name"`)
	case c.isTool:
		schema, err := r.pins.schema(ctx, action.Tool)
		if err = cmp.Or(err, disambiguate(action.Args, schema, true)); err != nil {
			return nil, err
		}
	case scheme == "file":
		action.Tool, action.Args = "read_file", event.Args{"path": filePath(uri)}
	case scheme == "http" || scheme == "https":
		action.Tool, action.Args = "web_fetch", event.Args{"url": uri}
	default:
		return nil, nil
	}
	if action.Cwd, err = r.place(ctx); err != nil {
		return nil, err
	}
	c.action, c.key = action, digest(encode([]any{action.Session, c.isTool, action.Tool, action.Args}))
	return c, nil
}

// filePath returns the path of a file URI. One that is malformed is taken as it stands.
func filePath(uri string) string {
	u, err := url.Parse(strings.TrimSpace(uri))
	if err != nil {
		return uri
	}
	if name := u.Path; len(name) > 2 && name[2] == ':' {
		return name[1:] // /C:/Users
	}
	return cmp.Or(u.Path, u.Opaque, uri)
}

// objection returns what stands in a call's way, or nil.
func (r *relay) objection(ctx context.Context, c *call, tell func([]byte), stateless bool) (*question, error) {
	if c.isTool {
		change, lifted, err := r.pins.pending(ctx, c.action.Tool)
		if err != nil {
			return nil, err
		} else if change != nil {
			return r.changeQuestion(change), nil
		}
		if lifted != nil {
			if err := r.claim(ctx, []event.Tool{*lifted}, ""); err != nil {
				return nil, err
			}
			if tell != nil && !stateless {
				tell(notification("notifications/tools/list_changed", object{}))
			}
		}
	}
	d, err := r.check(ctx, r.session, c.action)
	if err != nil || d.Verdict == event.Allow {
		return nil, err
	}
	var advice string
	if door.Cites(d.Reasons, "budget") || door.Cites(d.Reasons, "context") {
		advice = fmt.Sprintf(" MCP carries no requests: the person renews this session with `handrail mcp renew %s`.", d.Session)
	}
	q := &question{refusal: door.Refusal(d) + advice, approval: d.Approval}
	if d.Verdict != event.Ask || r.mute.Load() {
		return q, nil
	}
	q.text = r.describe(&c.action, d) + advice
	q.yes = func(ctx context.Context) error {
		_, err := r.guard.Approve(ctx, d.Approval)
		if errors.Is(err, remote.ErrForbidden) {
			r.mute.Store(true)
		} else if errors.Is(err, guardrail.ErrNoApproval) {
			return nil // it was settled elsewhere, and the next check tells how
		}
		return err
	}
	return q, nil
}

// refuse returns the reply to a stopped request. That to a tool call is a result, since only those reach the agent.
func refuse(m *message, why string) []byte {
	if !m.is(methodCall) {
		return failure(m.id, codeParams, why)
	}
	result := object{"isError": true, "content": []object{{"type": "text", "text": why}}}
	if m.stateless() {
		result["resultType"] = "complete"
	}
	return success(m.id, result)
}

func unjudged(m *message, err error) []byte {
	return refuse(m, fmt.Sprintf("Handrail could not judge this call, so it is not allowed: %v.", err))
}
