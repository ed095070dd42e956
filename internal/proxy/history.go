package proxy

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/handrail/handrail/internal/door"
)

// A history is a conversation without what clients change when they send it again,
// such as cache marks, the form of content, and the spacing of a reply.
type history struct {
	system []string
	tools  value
	items  []item
	// own identifies the items that can no longer change.
	own []digest
	// stored names the earlier history that the provider keeps, and thread the conversation in which it keeps this turn too.
	stored, thread string
}

// A speaker is where an item of a history came from.
type speaker byte

const (
	fromUser speaker = iota
	fromModel
	fromTool
	// fromElsewhere is for attachments, and what a framework adds to a user's message.
	fromElsewhere
)

type item struct {
	from speaker
	text []byte
	// ids are those of a reply's calls and marks, or that of the call which a result answers.
	ids []string
	// calls spells out those of a reply's calls that their IDs do not tell apart from others.
	calls []byte
	// read is what the provider's own tools returned within a reply.
	read []string
}

// addCall adds a call to a reply, and reads it only if it must.
func (it *item) addCall(id string, read func() *call) {
	if it.ids = append(it.ids, id); !isUnique(id) {
		c := read()
		it.calls = append(append(it.calls, c.tool...), literal(c.args).raw...)
	}
}

// seal works out the digests of the first n items.
func (h *history) seal(n int) {
	var scratch []byte
	for len(h.own) < n {
		var d digest
		d, scratch = h.items[len(h.own)].digest(scratch)
		h.own = append(h.own, d)
	}
}

// clone returns a history that can be added to without changing h.
func (h *history) clone() history {
	const room = 8
	c := history{system: slices.Clip(h.system), items: append(make([]item, 0, len(h.items)+room), h.items...), own: slices.Clip(h.own)}
	if n := len(c.items); n > 0 {
		last := &c.items[n-1]
		last.text, last.calls, last.ids, last.read = slices.Clone(last.text), slices.Clone(last.calls), slices.Clone(last.ids), slices.Clone(last.read)
	}
	return c
}

func (h *history) add(from speaker, text string, ids ...string) {
	if text != "" || len(ids) > 0 {
		h.items = append(h.items, item{from: from, text: []byte(text), ids: ids})
	}
}

// reply returns the reply that the history ends in, starting one if need be. A reply may span several messages.
func (h *history) reply() *item {
	if n := len(h.items); n == 0 || h.items[n-1].from != fromModel {
		h.items = append(h.items, item{from: fromModel})
	}
	return &h.items[len(h.items)-1]
}

// addMessage adds a message of any role but a tool's.
func (h *history) addMessage(role string, content value) {
	switch role {
	case "system", "developer":
		if !content.blank() {
			h.system = append(h.system, textOf(content))
		}
	case "assistant":
		reply := h.reply()
		reply.text = append(reply.text, spoken(content)...)
	case "user":
		h.addUser(content)
	default:
		h.add(fromElsewhere, textOf(content))
	}
}

func (h *history) addUser(content value) {
	parts := content.kids
	if !content.is('[') {
		parts = []value{content}
	}
	var own []string
	for _, part := range parts {
		switch kind := part.str("type"); {
		case kind == "tool_result":
			h.add(fromTool, textOf(part.get("content")), part.str("tool_use_id"))
		case part.is('"') || kind == "text" || kind == "input_text":
			said, other := voices(part.text() + part.str("text"))
			if h.add(fromElsewhere, other); said != "" {
				own = append(own, said)
			}
		default:
			h.add(fromElsewhere, textOf(part))
		}
	}
	h.add(fromUser, strings.Join(own, "\n"))
}

// voices is [door.Voices], which also knows how frameworks start a part that holds a tool's output.
func voices(text string) (own, other string) {
	starts := []string{"<environment_context", "<tool_response", "<tool_result", "<function_results", "Observation:"}
	if slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(strings.TrimSpace(text), start) }) {
		return "", text
	}
	return door.Voices(text)
}

// spoken returns the text of a model's content, without its thinking.
func spoken(content value) string {
	if !content.is('[') {
		return content.text()
	}
	var text strings.Builder
	for _, part := range content.kids {
		if kind := part.str("type"); kind == "text" || kind == "output_text" || kind == "input_text" {
			text.WriteString(part.str("text"))
		}
	}
	return text.String()
}

// A digest identifies an item, or a run of them after a secret seed.
type digest [16]byte

func (d digest) String() string { return hex.EncodeToString(d[:]) }

func (d digest) then(next digest) digest {
	sum := sha256.Sum256(append(d[:], next[:]...))
	return digest(sum[:])
}

func digestOf(text string) digest {
	sum := sha256.Sum256([]byte(text))
	return digest(sum[:])
}

// digest uses scratch, and returns it for the next call.
func (it *item) digest(scratch []byte) (digest, []byte) {
	scratch = binary.AppendUvarint(append(scratch[:0], byte(it.from)), uint64(len(it.ids)))
	for _, id := range it.ids {
		scratch = append(binary.AppendUvarint(scratch, uint64(len(id))), id...)
	}
	scratch = append(binary.AppendUvarint(scratch, uint64(len(it.calls))), it.calls...)
	start := len(scratch)
	if scratch = append(scratch, it.text...); it.from == fromModel {
		scratch = scratch[:start+len(slices.DeleteFunc(scratch[start:], func(b byte) bool { return b <= ' ' }))]
	}
	sum := sha256.Sum256(scratch)
	return digest(sum[:]), scratch
}

// isUnique reports whether an ID has a long random part. Some servers number each reply's calls from zero.
func isUnique(id string) bool {
	const shortest, fewestDistinct = 20, 9
	var seen [256]bool
	length, distinct := 0, 0
	for _, b := range []byte(id) {
		if length++; strings.IndexByte("_.:/ ", b) >= 0 {
			seen, length, distinct = [256]bool{}, 0, 0
		} else if !seen[b] {
			seen[b], distinct = true, distinct+1
		}
		if length >= shortest && distinct >= fewestDistinct {
			return true
		}
	}
	return false
}
