package proxy

import (
	"slices"
	"strings"
)

// messages is Anthropic's Messages API.
type messages struct{}

func (messages) entries(request value) value { return request.get("messages") }

func (messages) frame(h *history, request value) {
	h.tools = request.get("tools")
	h.addMessage("system", request.get("system"))
}

func (messages) add(h *history, m value) {
	role, content := m.str("role"), m.get("content")
	if h.addMessage(role, content); role != "assistant" {
		return
	}
	reply := h.reply()
	for _, block := range content.kids {
		if kind := block.str("type"); kind == "tool_use" {
			reply.addCall(block.str("id"), func() *call { return blockCall(block) })
		} else if isHostedResult(kind) {
			reply.read = append(reply.read, textOf(block))
		}
	}
}

func isHostedResult(kind string) bool { return strings.HasSuffix(kind, "_tool_result") }

// isHostedUse reports whether a block is a call that the provider runs itself.
func isHostedUse(kind string) bool { return kind == "server_tool_use" || kind == "mcp_tool_use" }

// blockCall returns the call in a block, or nil if it is none.
func blockCall(block value) *call {
	switch kind := block.str("type"); {
	case kind == "tool_use":
		c := callOf(block.str("id"), block.str("name"), block.get("input"))
		if block.get("input").is('"') {
			c.fault = errShape
		}
		return c
	case kind == "text" || kind == "thinking" || kind == "redacted_thinking" || kind == "compaction" || kind == "mcp_tool_listing":
	case isHostedUse(kind) || isHostedResult(kind):
	case mayBeCall(block):
		return &call{tool: kind, fault: errShape}
	}
	return nil
}

// addBlock adds a block to a reply, and returns its call if it has one.
func (r *reply) addBlock(block value) *call {
	c := blockCall(block)
	switch kind := block.str("type"); {
	case c != nil:
		r.calls = append(r.calls, c)
	case kind == "text":
		r.text.WriteString(block.str("text"))
	case isHostedResult(kind):
		r.read = append(r.read, textOf(block))
	}
	return c
}

// arrange returns the blocks that the client gets, by their positions, with -1 for the notice.
// The notice comes before any call, since the API wants a turn's calls to end it.
func arrange(r *reply, blocks []value, calls []*call) (order []int) {
	for i, block := range blocks {
		if calls[i] != nil && calls[i].allowed || calls[i] == nil && (!r.withheld || block.str("type") != "text") {
			order = append(order, i)
		}
	}
	if r.notice == "" {
		return order
	}
	at := slices.IndexFunc(order, func(i int) bool { return calls[i] != nil })
	if at < 0 {
		at = len(order)
	}
	return slices.Insert(order, at, -1)
}

// stopped keeps a message from saying that it ended in calls when none is left.
func stopped(message value, r *reply) value {
	if message.str("stop_reason") == "tool_use" && r.notice != "" && len(r.released()) == 0 {
		return message.with("stop_reason", "end_turn")
	}
	return message
}

func (messages) whole(response value, judge judge) (value, error) {
	if response.without("content").any(hidesCall) {
		return value{}, errHidden
	}
	r, blocks := &reply{}, response.get("content").list()
	calls := make([]*call, len(blocks))
	for i, block := range blocks {
		calls[i] = r.addBlock(block)
	}
	if err := settle(judge, []sse{{value: response}}, r); err != nil {
		return value{}, err
	}
	if r.notice == "" {
		return response, nil
	}
	var kept []value
	for _, i := range arrange(r, blocks, calls) {
		if i < 0 {
			kept = append(kept, literal(fields{"type": "text", "text": r.addition()}))
		} else {
			kept = append(kept, blocks[i])
		}
	}
	return stopped(response.with("content", kept), r), nil
}

func (messages) failure(message string) sse { return sse{"error", errorBody(message)} }
