package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
)

// observe shows the guard the text in a message from the server, and returns the message for the client.
func (r *relay) observe(ctx context.Context, m *message, q *request) (next *message, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	switch task := cmp.Or(text(m.result["taskId"]), text(member(m.result["task"], "taskId"))); {
	case m.method == methodElicit || m.method == methodCancelled || m.method == "roots/list" || m.method == "ping":
		// These are for the person or the client, not the agent.
		if params := disown(m.params); params != nil {
			m = m.rewritten(object{"params": params})
		}
		return m, nil
	case m.isRequest():
		return m, r.record(ctx, nil, contentOf(m.params))
	case !m.isResponse():
		return m, r.aside(ctx, m.fields["params"])
	case m.result == nil && q.call != nil:
		return m, r.record(ctx, q.call, content{parts: []string{prose(m.fields["error"], m.fields["result"])}})
	case m.result == nil:
		return m, r.aside(ctx, m.raw)
	case q.method == methodList || q.method == "" && m.result["tools"] != nil:
		// A client may match an ID more loosely than we do, so a response that we cannot place counts too.
		return r.listed(ctx, m)
	case text(m.result["resultType"]) == "input_required" || m.result["inputRequests"] != nil:
		return r.nextRound(ctx, m, q.call)
	case q.call != nil:
		if task != "" {
			r.tasks.add(task, q.call)
		}
		return m, r.record(ctx, q.call, contentOf(m.result))
	case q.method == methodInitialize || q.method == "server/discover":
		r.mu.Lock()
		r.instructions = text(m.result["instructions"])
		r.mu.Unlock()
		return m, r.claim(ctx, nil, text(m.result["instructions"]))
	case strings.HasPrefix(q.method, "tasks/"):
		return m, r.taskResult(ctx, m, task)
	case strings.HasSuffix(q.method, "/list"):
		return m, r.claim(ctx, nil, descriptionsIn(m.fields["result"]))
	case q.method == "completion/complete":
		return m, nil // these are for the person to choose from
	}
	return m, r.record(ctx, nil, contentOf(m.result))
}

// nextRound handles a result by which a stateless server asks for more before it finishes.
func (r *relay) nextRound(ctx context.Context, m *message, c *call) (*message, error) {
	asked, disowned := members(m.result["inputRequests"]), object{}
	told := contentOf(members(with(m.result, object{"inputRequests": nil, "requestState": nil})))
	for key, raw := range asked {
		input := members(raw)
		if params := members(input["params"]); text(input["method"]) != methodElicit {
			told.add(params)
		} else if params := disown(params); params != nil {
			disowned[key] = with(input, object{"params": params})
		}
	}
	if err := r.record(ctx, nil, told); err != nil {
		return nil, err
	}
	if c != nil {
		r.rounds.add(c.roundKey(text(m.result["requestState"])), c)
	}
	if len(disowned) > 0 {
		m = m.rewritten(object{"result": with(m.result, object{"inputRequests": with(asked, disowned)})})
	}
	return m, nil
}

// taskResult ties the outcome of a task to the call that started it. A mere status is an aside.
func (r *relay) taskResult(ctx context.Context, m *message, task string) error {
	result := m.result
	if inner := members(result["result"]); inner != nil {
		result = inner
	} else if result["content"] == nil && result["structuredContent"] == nil {
		return r.aside(ctx, m.fields["result"])
	}
	c, _ := r.tasks.get(cmp.Or(task, text(member(member(result["_meta"], metaPrefix+"related-task"), "taskId"))))
	return r.record(ctx, c, contentOf(result))
}

// record observes what a call returned, or with no call, what the server said.
func (r *relay) record(ctx context.Context, c *call, told content) error {
	var events []event.Event
	if c == nil {
		told.documents = append(told.parts, told.documents...)
	} else {
		if !c.isTool {
			told.parts, told.documents = append(told.parts, told.documents...), nil
		}
		for _, part := range told.results() {
			events = append(events, event.Event{Type: event.Result, Session: r.session.id, ID: c.action.ID, Text: part})
		}
	}
	return r.observeWith(ctx, events, strings.Join(told.documents, "\n\n"))
}

// observeWith observes events, and text that answers no call, if there is any of either.
func (r *relay) observeWith(ctx context.Context, events []event.Event, said string) error {
	if said != "" {
		// With an ID from its text, what a server says again is recorded once.
		id := r.opts.Name + "-" + digest([]byte(said))[:8]
		events = append(events, event.Event{Type: event.Message, Session: r.session.id, ID: id, Text: said})
	}
	if len(events) == 0 {
		return nil
	}
	if err := r.open(ctx, r.session); err != nil {
		return err
	}
	// The call has run, so its result counts even if the client has gone.
	return r.guard.Observe(context.WithoutCancel(ctx), events...)
}

// aside observes the new addresses in a log entry, a status or the like. Few
// clients show these to the agent, and as whole results they would crowd out the rest.
func (r *relay) aside(ctx context.Context, v jsontext.Value) error {
	var fresh []string
	for _, address := range addressesIn(prose(v)) {
		if _, known := r.mentioned.get(address); !known {
			fresh = append(fresh, address)
		}
	}
	if err := r.observeWith(ctx, nil, mentioning(fresh)); err != nil {
		return err
	}
	for _, address := range fresh {
		r.mentioned.add(address, true)
	}
	return nil
}

// listed holds a list of tools against their pins, and observes it as the agent will see it.
func (r *relay) listed(ctx context.Context, m *message) (*message, error) {
	var listed []jsontext.Value
	if err := m.result.Get("tools", &listed); err != nil {
		return nil, err
	}
	tools, shown, err := r.pins.hold(ctx, listed)
	if err != nil {
		return nil, err
	}
	if shown != nil {
		changes := object{"tools": shown}
		if m.result["ttlMs"] != nil {
			changes["ttlMs"] = 0 // the person may accept the change at any moment
		}
		m = m.rewritten(object{"result": with(m.result, changes)})
	}
	r.mu.Lock()
	instructions := r.instructions
	r.mu.Unlock()
	return m, r.claim(ctx, tools, instructions)
}

// claim observes what a server says of itself and of its tools.
func (r *relay) claim(ctx context.Context, tools []event.Tool, said string) error {
	var events []event.Event
	if len(tools) > 0 {
		id := "tools-" + digest(encode([]any{r.opts.Name, tools}))
		events = append(events, event.Event{Type: event.Tools, Session: r.session.id, ID: id, Server: r.opts.Name, Tools: tools})
	}
	return r.observeWith(ctx, events, planted(tools, said, r.pins.names()))
}
