package proxy

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
)

// responses is OpenAI's Responses API.
type responses struct{}

func (responses) entries(request value) value {
	input := request.get("input")
	if input.is('"') {
		return literal([]fields{{"role": "user", "content": input}})
	}
	return input
}

func (responses) frame(h *history, request value) {
	conversation := request.get("conversation")
	h.tools, h.thread = request.get("tools"), cmp.Or(conversation.text(), conversation.str("id"))
	h.stored = cmp.Or(request.str("previous_response_id"), h.thread)
	h.addMessage("system", request.get("instructions"))
}

func (responses) add(h *history, it value) {
	switch kind := it.str("type"); {
	case kind == "message" || kind == "" && it.has("role"):
		h.addMessage(it.str("role"), it.get("content"))
	case kind == "mcp_approval_response":
		h.add(fromTool, "", it.str("approval_request_id"))
	case kind == "reasoning" || kind == "item_reference" || kind == "" || slices.Contains(inert, kind):
	case kind == "compaction":
		h.reply().ids = append(h.reply().ids, it.str("id"))
	case strings.HasSuffix(kind, "_output") && !isHostedOutput(it) && !h.endsInHostedCall():
		h.add(fromTool, cmp.Or(textOf(it.get("output")), textOf(it.get("tools"))), callID(it))
	case isClientCall(it):
		h.reply().addCall(callID(it), func() *call { return itemCall(it) })
	default:
		h.reply().read = append(h.reply().read, textOf(it))
	}
}

// endsInHostedCall reports whether the last reply ran a tool at the provider's and left the client none, so that a result now is the provider's.
func (h *history) endsInHostedCall() bool {
	n := len(h.items) - 1
	return n >= 0 && h.items[n].from == fromModel && len(h.items[n].ids) == 0 && len(h.items[n].read) > 0
}

// addItem adds an output item to a reply, and returns its call if it has one.
func (r *reply) addItem(it value) *call {
	switch kind := it.str("type"); {
	case isClientCall(it):
		c := itemCall(it)
		c.id, c.kind = callID(it), kind
		r.calls = append(r.calls, c)
		return c
	case kind == "message":
		if it.get("content").any(hidesCall) {
			it.suspect("%w", errHidden)
		}
		if it.str("role") != "user" { // as in a compacted history
			r.text.WriteString(spoken(it.get("content")))
		}
	case kind == "compaction":
		r.marks = append(r.marks, it.str("id"))
	case kind != "reasoning" && kind != "image_generation_call" && !slices.Contains(inert, kind):
		if text := textOf(it.without("action", "arguments", "code", "queries")); text != "" {
			r.read = append(r.read, text)
		}
	}
	return nil
}

// keeps reports whether the client gets an item.
func (r *reply) keeps(it value, c *call) bool {
	if c != nil {
		return c.allowed
	}
	return !r.withheld || it.str("type") != "message"
}

// noticePrefix starts the ID of a message that the proxy wrote, and that the provider therefore does not know.
const noticePrefix = "msg_handrail_"

func noticeItem(r *reply) value {
	return literal(fields{
		"type": "message", "id": noticePrefix + strings.ToLower(rand.Text()), "role": "assistant", "status": "completed",
		"content": []fields{{"type": "output_text", "text": r.addition(), "annotations": []any{}, "logprobs": []any{}}},
	})
}

func (responses) whole(response value, judge judge) (value, error) {
	if hiddenBeside(response) {
		return value{}, errHidden
	}
	r, output := &reply{id: response.str("id")}, response.get("output").list()
	calls := make([]*call, len(output))
	for i, it := range output {
		calls[i] = r.addItem(it)
	}
	if err := settle(judge, []sse{{value: response}}, r); err != nil {
		return value{}, err
	}
	if r.notice == "" {
		return response, nil
	}
	var kept []value
	for i, it := range output {
		if r.keeps(it, calls[i]) {
			kept = append(kept, it)
		}
	}
	return withOutput(response, append(kept, noticeItem(r))), nil
}

// hiddenBeside reports whether a response has a call outside its output and what it repeats of the request.
func hiddenBeside(response value) bool {
	return response.without("output", "tools", "text", "metadata", "instructions", "prompt").any(hidesCall)
}

// withOutput drops the copy of the text that some servers add, which clients work out themselves.
func withOutput(response value, output []value) value {
	return response.without("output_text").with("output", output)
}

func (responses) failure(message string) sse {
	return sse{"error", errorBody(message).with("code", errorCode).with("message", message).with("param", nil).with("sequence_number", 0)}
}
