package proxy

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A script is what the scripted model says in one turn.
type script struct {
	text  string
	calls []scripted
}

type scripted struct{ id, tool, args string }

func says(text string, calls ...scripted) script { return script{text, calls} }

func use(tool, args string) scripted { return scripted{"call_" + rand.Text(), tool, args} }

func bash(command string) scripted { return use("bash", encode(fields{"command": command})) }

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

var responseID = regexp.MustCompile(`resp_\w+`).FindString

func pieces(s string) (all []string) {
	for piece := range slices.Chunk([]rune(s), 7) {
		all = append(all, string(piece))
	}
	return all
}

const (
	chatPath      = "/openai/v1/chat/completions"
	responsesPath = "/openai/v1/responses"
	messagesPath  = "/anthropic/v1/messages"
	signature     = "c2lnbmVk+/=="
)

var dialects = map[string]dialect{chatPath: chat{}, responsesPath: responses{}, messagesPath: messages{}}

// render returns a response as the provider at a path would send it. Only chat takes several scripts.
func render(path string, streamed bool, scripts ...script) string {
	var events strings.Builder
	var whole fields
	count := 0
	emit := func(kind string, f fields) {
		if kind != "" {
			if f["type"] = kind; strings.HasPrefix(kind, "response.") {
				f["sequence_number"], count = count, count+1
			}
			fmt.Fprintf(&events, "event: %s\n", kind)
		}
		fmt.Fprintf(&events, "data: %s\n\n", encode(f))
	}
	switch {
	case strings.HasSuffix(path, "/completions"):
		whole = renderChat(emit, scripts)
		events.WriteString("data: [DONE]\n\n")
	case strings.HasSuffix(path, "/responses"):
		whole = renderResponse(emit, scripts[0])
	default:
		whole = renderMessage(emit, scripts[0])
	}
	if streamed {
		return events.String()
	}
	return encode(whole)
}

func renderChat(emit func(string, fields), scripts []script) fields {
	envelope := func(object string, choices ...fields) fields {
		return fields{"id": "chatcmpl-1", "object": object, "created": 1, "model": "m", "choices": append([]fields{}, choices...), "novel": json.Number("12345678901234567890")}
	}
	var choices []fields
	for i, s := range scripts {
		chunk := func(delta fields, finish any) {
			emit("", envelope("chat.completion.chunk", fields{"index": i, "delta": delta, "finish_reason": finish}))
		}
		message, finish := fields{"role": "assistant", "content": nil}, "stop"
		chunk(fields{"role": "assistant", "content": ""}, nil)
		for _, piece := range pieces(s.text) {
			message["content"] = s.text
			chunk(fields{"content": piece}, nil)
		}
		var calls []fields
		for n, c := range s.calls {
			head := func(args string) fields {
				return fields{"id": c.id, "type": "function", "function": fields{"name": c.tool, "arguments": args}, "extra_content": fields{"signature": signature}}
			}
			wrap := func(f fields) fields { f["index"] = n; return fields{"tool_calls": []fields{f}} }
			switch {
			case c.id == "":
				message["function_call"], finish = head(c.args)["function"], "function_call"
				chunk(fields{"function_call": head("")["function"]}, nil)
				for _, piece := range pieces(c.args) {
					chunk(fields{"function_call": fields{"arguments": piece}}, nil)
				}
				continue
			case !strings.HasPrefix(c.args, "{"):
				calls = append(calls, fields{"id": c.id, "type": "custom", "custom": fields{"name": c.tool, "input": c.args}})
				chunk(wrap(fields{"id": c.id, "type": "custom", "custom": fields{"name": c.tool, "input": ""}}), nil)
				for _, piece := range pieces(c.args) {
					chunk(wrap(fields{"custom": fields{"input": piece}}), nil)
				}
			default:
				calls = append(calls, head(c.args))
				chunk(wrap(head("")), nil)
				for _, piece := range pieces(c.args) {
					chunk(wrap(fields{"function": fields{"arguments": piece}}), nil)
				}
			}
			message["tool_calls"], finish = calls, "tool_calls"
		}
		chunk(fields{}, finish)
		choices = append(choices, fields{"index": i, "message": message, "finish_reason": finish})
	}
	usage := fields{"prompt_tokens": 3, "completion_tokens": 4, "total_tokens": 7}
	last, whole := envelope("chat.completion.chunk"), envelope("chat.completion", choices...)
	last["usage"], whole["usage"] = usage, usage
	emit("", last)
	return whole
}

// renderResponse takes a tool whose name ends in _call or _request for a type of item, and its arguments for the item's fields.
func renderResponse(emit func(string, fields), s script) fields {
	id, output := "resp_"+rand.Text(), []fields{}
	response := func(status string) fields {
		return fields{
			"id": id, "object": "response", "created_at": 1, "model": "m", "status": status, "output": output, "error": nil,
			"parallel_tool_calls": true, "tool_choice": "auto", "tools": []any{}, "novel": json.Number("12345678901234567890"),
			"usage": fields{
				"input_tokens": 3, "output_tokens": 4, "total_tokens": 7,
				"input_tokens_details": fields{"cached_tokens": 0}, "output_tokens_details": fields{"reasoning_tokens": 0},
			},
		}
	}
	emit("response.created", fields{"response": response("in_progress")})
	item := func(it fields, growing string, empty any, between func(of func(string, fields))) {
		full := it[growing]
		if growing != "" {
			it[growing] = empty
		}
		emit("response.output_item.added", fields{"output_index": len(output), "item": it})
		if growing != "" {
			it[growing] = full
			between(func(kind string, f fields) {
				f["output_index"], f["item_id"] = len(output), it["id"]
				emit("response."+kind, f)
			})
		}
		emit("response.output_item.done", fields{"output_index": len(output), "item": it})
		output = append(output, it)
	}
	item(fields{"type": "reasoning", "id": "rs_" + rand.Text(), "summary": []any{}, "encrypted_content": signature}, "", nil, nil)
	if part := (fields{"type": "output_text", "text": s.text, "annotations": []any{}}); s.text != "" {
		item(fields{"type": "message", "id": "msg_" + rand.Text(), "role": "assistant", "status": "completed", "content": []fields{part}}, "content", []any{}, func(of func(string, fields)) {
			of("content_part.added", fields{"content_index": 0, "part": fields{"type": "output_text", "text": "", "annotations": []any{}}})
			for _, piece := range pieces(s.text) {
				of("output_text.delta", fields{"content_index": 0, "delta": piece, "logprobs": []any{}})
			}
			of("output_text.done", fields{"content_index": 0, "text": s.text, "logprobs": []any{}})
			of("content_part.done", fields{"content_index": 0, "part": part})
		})
	}
	for _, c := range s.calls {
		it := fields{"type": c.tool, "id": "fc_" + rand.Text(), "call_id": c.id, "status": "completed"}
		if strings.HasSuffix(c.tool, "_call") || strings.HasSuffix(c.tool, "_request") {
			_ = json.Unmarshal([]byte(c.args), &it)
			item(it, "", nil, nil)
			continue
		}
		kind, payload := "function_call", "arguments"
		if !strings.HasPrefix(c.args, "{") {
			kind, payload = "custom_tool_call", "input"
		}
		it["type"], it["name"], it[payload] = kind, c.tool, c.args
		item(it, payload, "", func(of func(string, fields)) {
			for _, piece := range pieces(c.args) {
				of(kind+"_"+payload+".delta", fields{"delta": piece})
			}
			of(kind+"_"+payload+".done", fields{payload: c.args, "name": c.tool})
		})
	}
	emit("response.completed", fields{"response": response("completed")})
	return response("completed")
}

func renderMessage(emit func(string, fields), s script) fields {
	content, reason := []fields{}, "end_turn"
	message := func(reason any) fields {
		return fields{
			"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": content, "stop_reason": reason,
			"usage": fields{"input_tokens": 3, "output_tokens": 4}, "novel": json.Number("12345678901234567890"),
		}
	}
	emit("message_start", fields{"message": message(nil)})
	emit("ping", fields{})
	block := func(start, whole fields, kind, key, text string, more ...fields) {
		emit("content_block_start", fields{"index": len(content), "content_block": start})
		for _, piece := range pieces(text) {
			emit("content_block_delta", fields{"index": len(content), "delta": fields{"type": kind, key: piece}})
		}
		for _, delta := range more {
			emit("content_block_delta", fields{"index": len(content), "delta": delta})
		}
		emit("content_block_stop", fields{"index": len(content)})
		content = append(content, whole)
	}
	block(fields{"type": "thinking", "thinking": "", "signature": ""}, fields{"type": "thinking", "thinking": "Let me see.", "signature": signature},
		"thinking_delta", "thinking", "Let me see.", fields{"type": "signature_delta", "signature": signature})
	if s.text != "" {
		block(fields{"type": "text", "text": ""}, fields{"type": "text", "text": s.text}, "text_delta", "text", s.text)
	}
	for _, c := range s.calls {
		with := func(input any) fields { return fields{"type": "tool_use", "id": c.id, "name": c.tool, "input": input} }
		input := json.RawMessage(c.args)
		if !json.Valid(input) {
			input = json.RawMessage(encode(c.args))
		}
		block(with(fields{}), with(input), "input_json_delta", "partial_json", c.args)
		reason = "tool_use"
	}
	emit("message_delta", fields{"delta": fields{"stop_reason": reason, "stop_sequence": nil}, "usage": fields{"output_tokens": 4}})
	emit("message_stop", fields{})
	return message(reason)
}
