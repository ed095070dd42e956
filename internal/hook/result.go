package hook

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/effects"
)

// maxResult is the length in bytes of the longest text of a result. No model is shown as much.
const maxResult = 8 << 20

func (p *payload) recordResult(ctx context.Context, guard door.Guard) error {
	text := p.resultText()
	if len(text) > maxResult {
		return fmt.Errorf("its text is longer than the limit of %d MiB", maxResult>>20)
	}
	if p.id == "" {
		if _, err := guard.Note(ctx, p.callKey(), &p.id); err != nil {
			return err
		}
	}
	if err := guard.Observe(ctx, event.Event{Type: event.Result, Session: p.session, Agent: p.agent, ID: p.id, Text: text}); err != nil {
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
			return joinTexts(v["text"], resource["text"])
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
	return slices.Contains([]string{"text", "resource", "image", "audio", "document"}, kind)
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

// consent returns what the person replied in one of the host's own dialogs, and to what.
func (p *payload) consent() (proposal, reply string) {
	response, _ := p.response.(map[string]any)
	if p.agent != "" {
		return "", ""
	}
	switch p.tool {
	case "ExitPlanMode":
		if plan, _ := response["plan"].(string); plan != "" && response["awaitingLeaderApproval"] != true {
			return offer(plan), "Yes, go ahead."
		}
		return "", ""
	case "ask_user", "request_user_input":
		response, _ = decoded(textOf(p.response)).(map[string]any)
	case "AskUserQuestion":
	default:
		return "", ""
	}
	if response["afkTimeoutMs"] != nil {
		return "", "" // nobody was there
	}
	var replies []string
	for _, text := range effects.Values(response["answers"]) {
		replies = append(replies, text)
	}
	// Among several questions, a yes could be taken for the answer to another.
	if questions, _ := p.args["questions"].([]any); len(questions) == 1 {
		question, _ := questions[0].(map[string]any)
		proposal, _ = question["question"].(string)
	}
	return proposal, strings.Join(replies, "\n")
}

// offer words each step of a plan as something that the agent says it will do.
func offer(plan string) string {
	var b strings.Builder
	for line := range strings.Lines(plan) {
		if step := strings.TrimSpace(strings.TrimLeft(line, " \t-*+0123456789.)[]")); step != "" && step[0] != '#' {
			b.WriteString("I will " + step + "\n\n")
		}
	}
	return b.String()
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
