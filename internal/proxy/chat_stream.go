package proxy

import (
	"slices"
	"strings"
)

// A chatRelay takes the calls out of a stream of chunks, and sends each whole once all choices have finished.
type chatRelay struct {
	*stream
	choices []*chatChoice
	// text has the chunks that wait for the answer's verdict, and tail those that must follow the calls.
	text, tail []sse
	last       sse
}

type chatChoice struct {
	reply
	index    int
	drafts   []*draft
	legacy   *draft
	finished bool
}

// A draft is a call, or its function, as its fragments arrive.
type draft struct {
	index int
	// head has all but the function or custom tool, and body that, without its arguments.
	head, body value
	// wrapper and payload name the body and its arguments.
	wrapper, payload string
	args             strings.Builder
}

func (chat) relay(s *stream) relay { return &chatRelay{stream: s} }

func (r *chatRelay) event(e sse) error {
	if e.without("choices").any(hidesCall) {
		return errHidden
	}
	var now, later []value
	choices, asIs := e.get("choices").list(), true
	for _, choice := range choices {
		if hiddenIn(choice, "delta") {
			return errHidden
		}
		c, delta := r.choice(choice), choice.get("delta")
		if c.add(delta); len(r.choices) > mostActions || len(c.drafts) > mostActions {
			return errTooMany
		}
		calls, ends := delta.has("tool_calls", "function_call"), choice.has("finish_reason")
		if calls {
			delta = delta.without("tool_calls", "function_call")
			choice = choice.with("delta", delta)
		}
		switch says := slices.ContainsFunc(delta.kids, func(v value) bool { return !v.blank() }); {
		case ends && says:
			now, later = append(now, choice.with("finish_reason", nil)), append(later, choice.without("logprobs").with("delta", fields{}))
			asIs = false
		case ends:
			later = append(later, choice)
		case says || !calls:
			now = append(now, choice)
		}
		c.finished, asIs = c.finished || ends, asIs && !calls
	}
	if err := e.err(); err != nil {
		return err
	}
	if len(choices) > 0 {
		r.last = e
	}
	part := func(choices []value) sse {
		if asIs && len(now)*len(later) == 0 {
			return e
		}
		return sse{e.name, e.with("choices", choices)}
	}
	switch {
	case len(now) > 0 && len(later) > 0:
		r.pass(sse{e.name, part(now).without("usage")})
		r.tail = append(r.tail, part(later))
	case len(later) > 0, len(now) == 0 && e.has("usage"), len(choices) == 0 && len(r.tail) > 0:
		r.tail = append(r.tail, part(later))
	case len(now) > 0 || len(choices) == 0:
		r.pass(part(now))
	}
	return nil
}

func (r *chatRelay) pass(e sse) {
	if r.holdText {
		r.text = append(r.text, e)
	} else {
		r.send(e)
	}
}

func (r *chatRelay) choice(v value) *chatChoice {
	index := max(0, v.index("index"))
	if i := slices.IndexFunc(r.choices, func(c *chatChoice) bool { return c.index == index }); i >= 0 {
		return r.choices[i]
	}
	r.choices = append(r.choices, &chatChoice{index: index, reply: reply{sent: !r.holdText}})
	return r.choices[len(r.choices)-1]
}

func (c *chatChoice) add(delta value) {
	c.text.WriteString(spoken(delta.get("content")))
	for _, fragment := range delta.get("tool_calls").list() {
		d := c.draftOf(fragment)
		d.head = merged(d.head, fragment.without("function", "custom", "index"))
		d.add(fragment, "function", "arguments")
		d.add(fragment, "custom", "input")
	}
	if delta.has("function_call") {
		if c.legacy == nil {
			c.legacy = &draft{}
		}
		c.legacy.add(delta, "function_call", "arguments")
	}
}

// draftOf returns the call that a fragment belongs to. Some servers give all calls one index, or none, and only a new ID tells them apart.
func (c *chatChoice) draftOf(fragment value) *draft {
	index, id := fragment.index("index"), fragment.str("id")
	for _, d := range slices.Backward(c.drafts) {
		if d.index != index {
			continue
		}
		named := fragment.get("function").has("name") || fragment.get("custom").has("name")
		if known := d.head.str("id"); id == "" || known == "" || id == known || !named {
			return d
		}
		break
	}
	c.drafts = append(c.drafts, &draft{index: index})
	return c.drafts[len(c.drafts)-1]
}

func (d *draft) add(fragment value, wrapper, payload string) {
	part := fragment.get(wrapper)
	if part.blank() {
		return
	}
	if d.wrapper != "" && d.wrapper != wrapper {
		fragment.suspect("a call is both a function's and a custom tool's")
	}
	d.wrapper, d.payload = wrapper, payload
	// A name may come in pieces, or again with each fragment.
	if name, more := d.body.str("name"), part.str("name"); name != "" && more != "" && more != name {
		d.body = d.body.with("name", name+more)
	}
	d.body = merged(d.body, part.without(payload))
	if args := part.get(payload); args.is('"') {
		d.args.WriteString(args.text())
	} else if !args.is('n') {
		d.args.Write(args.raw)
	}
}

// merged returns an object with the members that it lacks taken from another.
func merged(into, from value) value {
	for _, kid := range from.kids {
		if !kid.blank() && !into.has(kid.name) {
			into = into.with(kid.name, kid)
		}
	}
	return into
}

func (d *draft) function() value { return d.body.with(d.payload, d.args.String()) }

// delta returns a choice's calls as one delta.
func (c *chatChoice) delta() value {
	delta := fields{}
	var calls []value
	for i, d := range c.drafts {
		call := d.head.with("index", i)
		if d.wrapper != "" {
			call = merged(call, literal(fields{"type": d.wrapper})).with(d.wrapper, d.function())
		}
		calls = append(calls, call)
	}
	if delta["tool_calls"] = calls; c.legacy != nil {
		delta["function_call"] = c.legacy.function()
	}
	return literal(delta)
}

func (r *chatRelay) end(marked bool) error {
	if !marked && (len(r.choices) == 0 || slices.ContainsFunc(r.choices, func(c *chatChoice) bool { return !c.finished })) {
		return errTruncated
	}
	// What is judged is read from the very delta that the client will get.
	var deltas []sse
	var replies []*reply
	for _, c := range r.choices {
		delta := c.delta()
		if delta.raw == nil || slices.ContainsFunc(delta.get("tool_calls").kids, func(v value) bool { return v.without("function").any(hidesCall) }) {
			return errHidden
		}
		c.calls = chatCalls(delta)
		deltas, replies = append(deltas, sse{value: delta}), append(replies, &c.reply)
	}
	if err := settle(r.judge, deltas, replies...); err != nil {
		return err
	}
	r.sendEach(r.text, func(choice value, c *chatChoice) value {
		if c.withheld {
			return choice.without("logprobs").with("delta", choice.get("delta").without("content", "audio", "annotations"))
		}
		return choice
	})
	for i, c := range r.choices {
		for _, delta := range []value{literal(fields{"content": c.addition()}), allowedOf(deltas[i].value, &c.reply)} {
			if delta.has("content", "tool_calls", "function_call") {
				r.send(sse{r.last.name, r.last.without("usage").with("choices", []fields{{"index": c.index, "delta": delta, "finish_reason": nil}})})
			}
		}
	}
	r.sendEach(r.tail, func(choice value, c *chatChoice) value { return finished(choice, &c.reply) })
	if marked {
		r.write([]byte("data: [DONE]\n\n"))
	}
	return nil
}

// sendEach sends held chunks, editing the choices that the guard objected to.
func (r *chatRelay) sendEach(chunks []sse, edit func(value, *chatChoice) value) {
	for _, e := range chunks {
		choices := slices.Clone(e.get("choices").list())
		for i, choice := range choices {
			if c := r.choice(choice); c.notice != "" {
				choices[i] = edit(choice, c)
				e.value = e.with("choices", choices)
			}
		}
		r.send(e)
	}
}
