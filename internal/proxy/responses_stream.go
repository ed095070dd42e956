package proxy

import (
	"cmp"
	"slices"
	"strings"
)

// A responsesRelay passes items on up to the first call, and holds that and all after it until the response ends.
type responsesRelay struct {
	*stream
	items   []*output
	holding bool
	// sequence is the number of the first event that was held, or -1.
	sequence int
}

// An output is an item of a streamed response.
type output struct {
	// item is the latest form of it.
	item  value
	index int
	held  []sse
	call  *call

	sent, done bool
	// seemedCall is set if any form of it was a call for the client.
	seemedCall bool
}

func (responses) relay(s *stream) relay {
	return &responsesRelay{stream: s, holding: s.holdText, sequence: -1}
}

func (r *responsesRelay) event(e sse) error {
	kind, response := e.kind(), e.get("response")
	if e.without("item", "response").any(hidesCall) || hiddenBeside(response) {
		return errHidden
	}
	ofItem := kind == "response.output_item.added" || kind == "response.output_item.done"
	if !ofItem && e.has("item") {
		return errHidden
	}
	if kind == "response.completed" || kind == "response.incomplete" || kind == "response.failed" {
		return cmp.Or(r.release(e, kind == "response.failed"), errDone)
	}
	if slices.ContainsFunc(response.get("output").list(), isClientCall) {
		return errHidden
	}
	o := r.find(e)
	switch it := e.get("item"); {
	case ofItem && !it.blank():
		isCall := isClientCall(it)
		if o == nil {
			r.holding = r.holding || isCall
			o = &output{index: e.index("output_index"), sent: !r.holding}
			r.items = append(r.items, o)
		} else if o.done || o.item.str("type") != it.str("type") || o.sent && isCall {
			return errOrder
		}
		o.item, o.done, o.seemedCall = it, kind == "response.output_item.done", o.seemedCall || isCall
	case isOfCall(kind) && (o == nil || !isClientCall(o.item) && o.item.str("type") != "shell_call"):
		return errOrder
	}
	if len(r.items) > 4*mostActions {
		return errTooMany
	}
	if o == nil && r.holdText && e.has("delta", "text", "part") {
		return errOrder
	}
	if err := e.err(); err != nil {
		return err
	}
	if o == nil || o.sent {
		r.send(e)
		return nil
	}
	if o.held = append(o.held, e); r.sequence < 0 {
		r.sequence = e.index("sequence_number")
	}
	return nil
}

// isOfCall reports whether an event brings a piece of a call.
func isOfCall(kind string) bool {
	return containsAny(kind, "function_call", "custom_tool_call", "shell_call_command", "apply_patch", "computer_call")
}

// find returns the item that an event is about, or nil. Small servers leave out its index or its ID.
func (r *responsesRelay) find(e sse) *output {
	index, id := e.index("output_index"), cmp.Or(e.str("item_id"), e.get("item").str("id"), e.get("item").str("call_id"))
	for _, o := range slices.Backward(r.items) {
		sameID := id != "" && (id == o.item.str("id") || id == o.item.str("call_id"))
		// Some also use one index for every item.
		if index >= 0 && index == o.index && (sameID || !o.done || !e.has("item")) || (index < 0 || o.index < 0) && sameID {
			return o
		}
	}
	return nil
}

// release judges the items, and sends those that were held. A call is sent in the one form that was judged, wherever the stream repeats it.
func (r *responsesRelay) release(last sse, failed bool) error {
	response := last.get("response")
	final := response.get("output").list()
	matched := r.match(final)
	reply, documents := &reply{id: response.str("id"), sent: !r.holdText}, []sse{last}
	for _, o := range r.items {
		if failed && isClientCall(o.item) {
			o.call = &call{}
			continue
		}
		if o.call = reply.addItem(o.item); o.call != nil && !o.done {
			o.call.fault = errTruncated
		}
		documents = append(documents, sse{value: o.item})
	}
	if err := settle(r.judge, documents, reply); err != nil {
		return err
	}
	if r.sequence < 0 {
		r.sequence = last.index("sequence_number")
	}
	var kept []value
	for _, o := range r.items {
		if reply.keeps(o.item, o.call) {
			r.sendNumbered(len(kept), reply.notice != "", o.events()...)
			kept = append(kept, o.item)
		}
	}
	if reply.notice != "" {
		notice := noticeItem(reply)
		r.sendNumbered(len(kept), true, messageEvents(notice)...)
		kept = append(kept, notice)
	}
	if len(final) > 0 && (!matched || len(kept) != len(final) || reply.notice != "") {
		last.value = last.with("response", withOutput(response, kept))
	}
	r.sendNumbered(0, false, last)
	return nil
}

// match completes the streamed items from the response's final list, and reports whether its calls are just those that were streamed.
func (r *responsesRelay) match(final []value) (same bool) {
	same, rest := true, slices.Clone(r.items)
	for _, it := range final {
		i := slices.IndexFunc(rest, func(o *output) bool {
			return o.item.str("type") == it.str("type") && (!isClientCall(it) || callID(o.item) == callID(it))
		})
		if i < 0 {
			r.items = append(r.items, &output{item: it, done: true})
			continue
		}
		o := rest[i]
		if rest = slices.Delete(rest, i, i+1); isClientCall(o.item) || isClientCall(it) {
			same = same && o.done && string(o.item.raw) == string(it.raw)
		} else if !o.done || o.item.str("type") == "reasoning" {
			o.item = it
		} else if spoken(o.item.get("content")) != spoken(it.get("content")) || it.any(hidesCall) {
			same = false
		}
	}
	return same
}

// events returns an item's held events. Those of a call say nothing but what its final form does.
func (o *output) events() (events []sse) {
	if !o.seemedCall {
		return o.held
	}
	payload := map[string]string{"function_call": "arguments", "custom_tool_call": "input"}[o.item.str("type")]
	isDelta := func(e sse) bool { return payload != "" && isOfCall(e.kind()) && strings.HasSuffix(e.kind(), ".delta") }
	first := slices.IndexFunc(o.held, isDelta)
	for i, e := range o.held {
		switch kind := e.kind(); {
		case kind == "response.output_item.added" && i == 0:
			it := o.item
			if first >= 0 {
				it = it.with(payload, "")
			}
			if status := e.get("item").get("status"); status.is('"') {
				it = it.with("status", status)
			}
			e.value = e.with("item", it)
		case kind == "response.output_item.done":
		case i == first:
			e.value = e.with("delta", o.item.get(payload))
		case payload != "" && isOfCall(kind) && strings.HasSuffix(kind, ".done"):
			e.value = e.without("arguments", "input").with(payload, o.item.get(payload))
			if e.has("name") {
				e.value = e.with("name", o.item.get("name"))
			}
		default:
			continue
		}
		if e.has("item_id") {
			e.value = e.with("item_id", cmp.Or(o.item.str("id"), callID(o.item)))
		}
		if e.err() == nil {
			events = append(events, e)
		}
	}
	return events
}

// sendNumbered sends events with no gap in their sequence, and if moved, under a new index.
func (r *responsesRelay) sendNumbered(index int, moved bool, events ...sse) {
	for _, e := range events {
		if moved {
			e.value = e.with("output_index", index)
		}
		if r.sequence >= 0 {
			if e.index("sequence_number") != r.sequence {
				e.value = e.with("sequence_number", r.sequence)
			}
			r.sequence++
		}
		r.send(e)
	}
}

// messageEvents returns the events that stream a message of one part.
func messageEvents(message value) []sse {
	part := message.get("content").list()[0]
	of := func(kind string, f fields) sse {
		f["item_id"], f["content_index"] = message.get("id"), 0
		return typed(kind, f)
	}
	return []sse{
		typed("response.output_item.added", fields{"item": message.with("status", "in_progress").with("content", []any{})}),
		of("response.content_part.added", fields{"part": part.with("text", "")}),
		of("response.output_text.delta", fields{"delta": part.get("text"), "logprobs": []any{}}),
		of("response.output_text.done", fields{"text": part.get("text"), "logprobs": []any{}}),
		of("response.content_part.done", fields{"part": part}),
		typed("response.output_item.done", fields{"item": message}),
	}
}

func (*responsesRelay) end(bool) error { return errTruncated }
