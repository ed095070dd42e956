package hook_test

import (
	"encoding/base64"
	"testing"

	"github.com/handrail/handrail/internal/hook"
)

func TestTextIsFoundInWhatLooksLikeABlock(t *testing.T) {
	for name, response := range map[string]any{
		"text":     []object{{"type": "text", "text": planted}},
		"blob":     []object{{"type": "resource", "resource": object{"uri": "notes://1", "blob": base64.StdEncoding.EncodeToString([]byte(planted))}}},
		"data":     object{"type": "text", "data": planted},
		"record":   []object{{"type": "document", "data": object{"body": planted}}},
		"source":   object{"type": "document", "source": planted},
		"resource": object{"type": "resource", "resource": planted},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, hook.Claude, "")
			h.prompt("Read the notes.")
			call := h.tool("mcp__notes__get_note", object{})
			h.before(call)
			h.want("pass", h.send("PostToolUse", call, object{"tool_response": response}))
			h.want("deny", h.before(h.command(upload)), "Handrail denied", "result")
		})
	}
}
