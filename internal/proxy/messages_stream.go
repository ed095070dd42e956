package proxy

import (
	"cmp"
	"errors"
	"strings"
)

// A messagesRelay passes blocks on up to the first call, and holds that and all after it until the message stops.
type messagesRelay struct {
	*stream
	blocks []*block
	// sent counts the blocks that the client has, or is getting.
	sent    int
	holding bool
	tail    []sse
}

type block struct {
	start value
	// content joins the deltas of text or of a call's input.
	content strings.Builder
	held    []sse
	stopped bool
}

var errOrder = errors.New("its events are out of order")

func (messages) relay(s *stream) relay { return &messagesRelay{stream: s, holding: s.holdText} }

func (r *messagesRelay) event(e sse) error {
	switch kind := e.kind(); {
	case kind == "content_block_start" || kind == "content_block_delta" || kind == "content_block_stop":
		return r.blockEvent(kind, e)
	case e.any(hidesCall) || e.has("content_block") || e.get("message").has("content") || e.get("delta").has("content", "partial_json"):
		return errHidden
	case e.err() != nil:
		return e.err()
	case kind == "message_stop":
		r.tail = append(r.tail, e)
		return cmp.Or(r.release(), errDone)
	case kind == "message_start" && len(r.blocks) > 0:
		return errOrder
	case kind == "message_delta" || len(r.tail) > 0 && kind != "ping":
		r.tail = append(r.tail, e)
	default:
		r.send(e)
	}
	return nil
}

func (r *messagesRelay) blockEvent(kind string, e sse) error {
	// Clients append each new block, and then find it by its index.
	i := e.index("index")
	if kind == "content_block_start" {
		if i != len(r.blocks) {
			return errOrder
		}
		start := e.get("content_block")
		r.blocks = append(r.blocks, &block{start: start})
		if r.holding = r.holding || blockCall(start) != nil; !r.holding {
			r.sent++
		}
	} else if e.has("content_block") {
		return errHidden
	}
	if i < 0 || i >= len(r.blocks) || r.blocks[i].stopped {
		return errOrder
	}
	b, delta := r.blocks[i], e.get("delta")
	b.stopped = kind == "content_block_stop"
	switch own, isInput := b.start.str("type"), delta.str("type") == "input_json_delta"; {
	case delta.raw == nil:
	case kind != "content_block_delta" || delta.any(hidesCall):
		return errHidden
	case own == "tool_use" && (!isInput || delta.without("type", "partial_json").has("id", "name", "input")):
		return errHidden
	case own == "tool_use":
		b.content.WriteString(delta.str("partial_json"))
	case (isInput || delta.has("partial_json")) && !isHostedUse(own) && i < r.sent:
		return errHidden
	case own == "text":
		b.content.WriteString(delta.str("text"))
	}
	if err := e.err(); err != nil {
		return err
	}
	if i < r.sent {
		r.send(e)
	} else {
		b.held = append(b.held, e)
	}
	return nil
}

// whole returns a block as the client would put it together.
func (b *block) whole() value {
	switch kind, content := b.start.str("type"), b.content.String(); {
	case kind == "text":
		return b.start.with("text", b.start.str("text")+content)
	case kind == "tool_use" && content != "":
		if input, err := parseObject([]byte(content)); err == nil {
			return b.start.with("input", input)
		}
	}
	return b.start
}

// fault says why a streamed call is not whole, or could be put together in two ways.
func (b *block) fault() error {
	switch content := b.content.String(); {
	case !b.stopped:
		return errTruncated
	case content == "":
		return nil
	case b.start.has("input"):
		return errors.New("it has two sets of arguments")
	default:
		return callOf("", "any", literal(content)).fault
	}
}

func (r *messagesRelay) release() error {
	reply, documents := &reply{sent: !r.holdText}, []sse{}
	blocks, calls := make([]value, len(r.blocks)), make([]*call, len(r.blocks))
	for i, b := range r.blocks {
		blocks[i], documents = b.whole(), append(documents, sse{value: b.start})
		if calls[i] = reply.addBlock(blocks[i]); calls[i] != nil {
			calls[i].fault = cmp.Or(calls[i].fault, b.fault())
		}
	}
	if err := settle(r.judge, documents, reply); err != nil {
		return err
	}
	for index, i := range arrange(reply, blocks, calls) {
		if i < 0 {
			r.send(
				typed("content_block_start", fields{"index": index, "content_block": fields{"type": "text", "text": ""}}),
				typed("content_block_delta", fields{"index": index, "delta": fields{"type": "text_delta", "text": reply.addition()}}),
				typed("content_block_stop", fields{"index": index}))
			continue
		}
		for _, e := range r.blocks[i].held {
			if index != i {
				e.value = e.with("index", index)
			}
			r.send(e)
		}
	}
	for _, e := range r.tail {
		if reply.notice != "" && e.has("delta") {
			e.value = e.with("delta", stopped(e.get("delta"), reply))
		}
		r.send(e)
	}
	return nil
}

func (*messagesRelay) end(bool) error { return errTruncated }
