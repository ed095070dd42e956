package hook

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/effects"
)

func (p *payload) recordResult(ctx context.Context, guard door.Guard) error {
	if p.id == "" {
		if _, err := guard.Note(ctx, p.callKey(), &p.id); err != nil {
			return err
		}
	}
	if err := guard.Observe(ctx, event.Event{Type: event.Result, Session: p.session, Agent: p.agent, ID: p.id, Text: p.resultText()}); err != nil {
		return err
	}
	proposal, reply := p.consent()
	if reply == "" || p.host == Claude && !attended() {
		return nil
	}
	if proposal != "" {
		if d, err := guard.Check(ctx, p.says(proposal)); err != nil || d.Verdict != event.Allow {
			return err
		}
	}
	return guard.Observe(ctx, event.Event{Type: event.Request, Session: p.session, ID: p.id, Text: reply})
}

// resultText returns what a result tells the model that it did not write itself.
func (p *payload) resultText() string {
	if effects.Echoes(p.tool) {
		return ""
	}
	response := p.response
	if text, ok := response.(string); ok && p.host == Cursor && p.event != "beforeReadFile" {
		response = decoded(text)
	}
	return textOf(response)
}

// textOf takes the text out of the wrappers that hosts know, and leaves other structure as JSON.
func textOf(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		if inner, ok := strings.CutPrefix(v, "<untrusted_context>\n"); ok {
			return strings.TrimSuffix(inner, "\n</untrusted_context>")
		}
		return v
	case []any:
		if !slices.ContainsFunc(v, func(item any) bool { return !isBlock(item) }) {
			return joinTexts(v...)
		}
	case map[string]any:
		file, _ := v["file"].(map[string]any)
		blocks, hasBlocks := v["content"].([]any)
		switch {
		case v["llmContent"] != nil:
			return textOf(v["llmContent"])
		case v["stdout"] != nil && (v["stderr"] != nil || v["exitCode"] != nil):
			return joinTexts(v["stdout"], v["stderr"])
		case file != nil && v["type"] != nil && len(v) <= 3:
			return joinTexts(file["content"], file["cells"])
		case v["status"] == "async_launched" && v["agentId"] != nil:
			return ""
		case hasBlocks && !slices.ContainsFunc(blocks, func(item any) bool { return !isBlock(item) }):
			return joinTexts(blocks, v["structuredContent"])
		case isBlock(v):
			resource, _ := v["resource"].(map[string]any)
			source, _ := v["source"].(map[string]any)
			if source["type"] == "text" { // a document that is not encoded
				return textOf(source["data"])
			}
			blob, _ := resource["blob"].(string)
			return joinTexts(v["text"], resource["text"], door.BlobText(blob), source["content"])
		}
	}
	data, _ := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // it came from JSON
	return string(data)
}

// isBlock reports whether a value is one block of a model's content, which holds text or media and nothing else.
func isBlock(v any) bool {
	block, _ := v.(map[string]any)
	for key := range block {
		if !slices.Contains([]string{"type", "text", "resource", "annotations", "_meta", "mimeType", "data", "source", "inlineData"}, key) {
			return false
		}
	}
	kind, _ := block["type"].(string)
	if kind == "" {
		return len(block) == 1 && (block["text"] != nil || block["inlineData"] != nil)
	}
	// A tool's own record may have such a type too, and its text in a member that blocks do not use so.
	_, media := block["data"].(string)
	_, resource := block["resource"].(map[string]any)
	_, source := block["source"].(map[string]any)
	return slices.Contains([]string{"text", "resource", "image", "audio", "document"}, kind) &&
		(block["data"] == nil || media && (kind == "image" || kind == "audio")) && (block["resource"] == nil || resource) && (block["source"] == nil || source)
}

func joinTexts(values ...any) string {
	var texts []string
	for _, v := range values {
		if text := textOf(v); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// decoded returns the value that a text holds as JSON, or else the text.
func decoded(text string) any {
	var v map[string]any
	if json.Unmarshal([]byte(text), &v, jsontext.AllowInvalidUTF8(true)) != nil {
		return text
	}
	return v
}

// withheld returns a result of the same shape, with a notice in place of its text.
func withheld(v any, notice string) any {
	switch v := v.(type) {
	case string:
		return notice
	case []any:
		return []any{}
	case map[string]any:
		v = maps.Clone(v)
		for key, item := range v {
			if item != "" && !slices.Contains([]string{"type", "status", "mode"}, key) {
				v[key] = withheld(item, notice)
			}
		}
		return v
	}
	return v
}
