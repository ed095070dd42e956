package proxy

import "errors"

// chat is OpenAI's Chat Completions API.
type chat struct{}

func (chat) entries(request value) value { return request.get("messages") }

func (chat) frame(h *history, request value) {
	if h.tools = request.get("tools"); h.tools.blank() {
		h.tools = request.get("functions")
	}
}

func (chat) add(h *history, m value) {
	role := m.str("role")
	if role == "tool" || role == "function" {
		h.add(fromTool, textOf(m.get("content")), m.str("tool_call_id"))
		return
	}
	if h.addMessage(role, m.get("content")); role != "assistant" {
		return
	}
	for _, c := range m.get("tool_calls").list() {
		h.reply().addCall(c.str("id"), func() *call { return chatCall(c) })
	}
	if function := m.get("function_call"); !function.blank() {
		h.reply().addCall("", func() *call { return functionCall("", function) })
	}
}

func (chat) whole(response value, judge judge) (value, error) {
	choices := response.get("choices").list()
	replies := make([]*reply, len(choices))
	hidden := response.without("choices").any(hidesCall)
	for i, choice := range choices {
		message := choice.get("message")
		replies[i] = &reply{calls: chatCalls(message)}
		replies[i].text.WriteString(spoken(message.get("content")))
		hidden = hidden || hiddenIn(choice, "message")
	}
	if hidden {
		return value{}, errHidden
	}
	if err := settle(judge, []sse{{value: response}}, replies...); err != nil {
		return value{}, err
	}
	changed := false
	for i, r := range replies {
		if r.notice == "" {
			continue
		}
		choice, message := choices[i], choices[i].get("message")
		if r.withheld {
			choice, message = choice.without("logprobs"), message.without("content", "audio", "annotations")
		}
		if content := message.get("content"); content.is('[') {
			message = message.with("content", append(content.kids, literal(fields{"type": "text", "text": r.addition()})))
		} else {
			message = message.with("content", content.text()+r.addition())
		}
		choices[i], changed = finished(choice.with("message", allowedOf(message, r)), r), true
	}
	if changed {
		response = response.with("choices", choices)
	}
	return response, nil
}

// hiddenIn reports whether a choice has a call anywhere but in the two members of its message that are for calls.
func hiddenIn(choice value, message string) bool {
	if !choice.is('{') || !choice.get(message).is('{') && choice.has(message) {
		return true
	}
	return choice.without(message).any(hidesCall) || choice.get(message).without("tool_calls", "function_call").any(hidesCall)
}

// chatCalls returns a message's calls, with the legacy function call last.
func chatCalls(message value) (calls []*call) {
	for _, c := range message.get("tool_calls").list() {
		calls = append(calls, chatCall(c))
	}
	if function := message.get("function_call"); !function.blank() {
		calls = append(calls, functionCall("", function))
	}
	return calls
}

func chatCall(c value) *call {
	switch id, kind, function, custom := c.str("id"), c.str("type"), c.get("function"), c.get("custom"); {
	case (kind == "function" || kind == "") && custom.blank():
		return functionCall(id, function)
	case kind == "custom" && function.blank():
		return customCall(id, custom.str("name"), custom.get("input"))
	default:
		return &call{id: id, tool: kind, fault: errShape}
	}
}

func functionCall(id string, function value) *call {
	return callOf(id, function.str("name"), function.get("arguments"))
}

// allowedOf returns a message without its stopped calls. Clients use a call's index as its position.
func allowedOf(message value, r *reply) value {
	all := message.get("tool_calls").list()
	var kept []value
	for i, c := range all {
		if r.calls[i].allowed {
			if c.has("index") {
				c = c.with("index", len(kept))
			}
			kept = append(kept, c)
		}
	}
	if len(r.calls) > len(all) && !r.calls[len(all)].allowed {
		message = message.without("function_call")
	}
	if len(kept) == 0 {
		return message.without("tool_calls")
	}
	return message.with("tool_calls", kept)
}

// finished keeps a choice from saying that it ended in calls when none is left.
func finished(choice value, r *reply) value {
	if reason := choice.str("finish_reason"); (reason == "tool_calls" || reason == "function_call") && r.notice != "" && len(r.released()) == 0 {
		return choice.with("finish_reason", "stop")
	}
	return choice
}

func (chat) failure(message string) sse { return sse{value: errorBody(message)} }

var errTooMany = errors.New("it has too many choices or tool calls")
