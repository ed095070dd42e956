package proxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/door"
)

const notMade = "Handrail stopped this call. It was not made."

// blankScreen is a picture of one pixel: a computer call takes no other kind of result.
const blankScreen = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="

// mend makes a Responses request agree with what the provider stored, which is
// the response before the proxy changed it. It leaves any other request alone.
func (x *exchange) mend(ctx context.Context, body []byte) ([]byte, error) {
	if len(x.before.Owed) == 0 && !bytes.Contains(body, []byte(noticePrefix)) {
		return body, nil
	}
	request, err := parseObject(body)
	if err != nil {
		return nil, err
	}
	given := responses{}.entries(request).list()
	isNotice := func(it value) bool { return strings.HasPrefix(it.str("id"), noticePrefix) }
	if len(x.before.Owed) == 0 && !slices.ContainsFunc(given, isNotice) {
		return body, nil
	}
	input, err := x.results(ctx, given)
	for _, it := range given {
		if isNotice(it) {
			// The provider refuses reasoning without the item that it led to.
			for len(input) > 0 && (input[len(input)-1].str("type") == "reasoning" || strings.HasPrefix(input[len(input)-1].str("id"), "rs_")) {
				input = input[:len(input)-1]
			}
			it = literal(fields{"type": "message", "role": "assistant", "content": cmp.Or(spoken(it.get("content")), notMade)})
		}
		input = append(input, it)
	}
	return request.with("input", input).raw, err
}

// results returns a result for each stopped call of the stored response, unless the client gives one.
func (x *exchange) results(ctx context.Context, given []value) (items []value, err error) {
	if len(x.before.Owed) == 0 {
		return nil, nil
	}
	entries, err := x.opts.Guard.History(ctx, x.before.Session)
	if err != nil && !errors.Is(err, guardrail.ErrNoSession) {
		return nil, err
	}
	for _, o := range x.before.Owed {
		text := notMade
		for _, e := range entries {
			if d := e.Decision; d != nil && d.ID == o.Action && len(d.Reasons) > 0 {
				text = door.Refusal(*d)
			}
		}
		result := fields{"type": o.Kind + "_output", "call_id": o.ID, "output": text}
		switch o.Kind {
		case "function_call", "custom_tool_call":
		case "local_shell_call":
			result["id"] = o.ID
		case "apply_patch_call":
			result["status"] = "failed"
		case "shell_call":
			result["output"] = []fields{{"stdout": "", "stderr": text, "outcome": fields{"type": "exit", "exit_code": 126}}}
		case "computer_call":
			result["output"] = fields{"type": "computer_screenshot", "image_url": blankScreen}
		case "tool_search_call":
			result = fields{"type": "tool_search_output", "call_id": o.ID, "execution": "client", "tools": []any{}}
		case "mcp_approval_request":
			result = fields{"type": "mcp_approval_response", "approval_request_id": o.ID, "approve": false, "reason": text}
		default:
			continue
		}
		if !slices.ContainsFunc(given, func(it value) bool { return it.str("call_id") == o.ID }) {
			items = append(items, literal(result))
		}
	}
	return items, nil
}
