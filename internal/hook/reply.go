package hook

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/terminal"
)

// A Reply is what the hook's process prints, and how it exits.
type Reply struct {
	Stdout, Stderr string
	Status         int
}

const (
	// Every host blocks on exitBlock with a message, and only shows the message on exitWarn.
	exitWarn, exitBlock = 1, 2

	seeDoctor = "The person can run `handrail doctor` to see what is wrong."
	// The doctor finds the cause of a fault between blocked and seeDoctor.
	blocked = "Handrail could not judge this call, so it is blocked: "
)

type object = map[string]any

func reply(o object) Reply {
	data, _ := json.Marshal(o, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // it holds only JSON values
	return Reply{Stdout: string(data) + "\n"}
}

// pass raises no objection. It never allows, which would skip the host's own prompt.
func (p *payload) pass() Reply {
	switch {
	case p.host != Cursor:
		return Reply{}
	case p.stage == prompt:
		return reply(object{"continue": true})
	}
	return reply(object{}) // Cursor takes silence for a failure
}

// warn tells the person something, and blocks nothing.
func (p *payload) warn(text string) Reply {
	text = terminal.Printable(text)
	switch p.host {
	case "":
		return Reply{Stderr: text + "\n", Status: exitWarn}
	case Cursor:
		return Reply{Stdout: p.pass().Stdout, Stderr: text + "\n"}
	}
	return reply(object{"systemMessage": text})
}

// stop answers a call or a last message that the guard did not allow.
func (p *payload) stop(d event.Decision, flags []string) Reply {
	flags = quoteAll(flags, quotePOSIX)
	switch {
	case p.stage == answer && (p.again || p.host == Cursor):
		return p.warn(door.Explained(door.Objection, d)) // objecting twice could go on for ever
	case p.stage == answer:
		return p.block(door.Explained(door.Objection, d) + " Tell the person not to rely on it, and answer again without that part.")
	case d.Verdict == event.Ask && p.canAsk():
		return permission("ask", fmt.Sprintf("%s (Without this prompt: `%s`.)", door.Explained("Handrail:", d), door.ApproveCommand(d, flags...)))
	}
	return p.deny(door.Refusal(d, flags...))
}

// canAsk reports whether an ask is sure to reach a person. Codex has none, and
// nothing tells a hook that Gemini would hang on it or that Cursor would let it pass.
func (p *payload) canAsk() bool {
	return p.host == Claude && attended() && slices.Contains([]string{"", "default", "acceptEdits", "plan", "auto"}, p.mode)
}

// attended reports whether a person is at the Claude Code that runs this hook.
func attended() bool {
	if value := os.Getenv("CLAUDE_CODE_SESSION_ATTENDED"); value != "" {
		return value == "1"
	}
	return !strings.HasPrefix(os.Getenv("CLAUDE_CODE_ENTRYPOINT"), "sdk")
}

func permission(decision, reason string) Reply {
	return reply(object{"hookSpecificOutput": object{
		"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": terminal.Printable(reason),
	}})
}

// deny keeps a call from running.
func (p *payload) deny(reason string) Reply {
	switch p.host {
	case Claude, Codex:
		return permission("deny", reason)
	case Cursor:
		reason = terminal.Printable(reason)
		return reply(object{"permission": "deny", "user_message": reason, "agent_message": reason})
	}
	return p.block(reason)
}

// block gives the model the reason in place of what would have come next.
func (p *payload) block(reason string) Reply {
	reason = terminal.Printable(reason)
	switch p.host {
	case "":
		return Reply{Stderr: reason + "\n", Status: exitBlock}
	case Gemini:
		return reply(object{"decision": "deny", "reason": reason})
	}
	return reply(object{"decision": "block", "reason": reason})
}

// fault answers an event that could be neither handled nor kept for later. It
// stops calls and results, but neither the person's prompt nor the end of a turn.
func (p *payload) fault(err error) Reply {
	unjudged := fmt.Sprintf("%s%v. %s", blocked, err, seeDoctor)
	switch p.stage {
	case unreadable:
		r := Reply{Stderr: terminal.Printable(unjudged) + "\n", Status: exitBlock}
		if p.host == Cursor {
			r.Stdout = p.deny(unjudged).Stdout
		}
		return r
	case call:
		return p.deny(unjudged)
	case result:
		return p.withhold(fmt.Sprintf("The call ran, but Handrail could not record its result, which must not be used: %v. %s", err, seeDoctor))
	case prompt:
		return p.warn(fmt.Sprintf("Handrail could not record this prompt, and does not know what it asks or forbids: %v. %s", err, seeDoctor))
	}
	return p.warn(fmt.Sprintf("Handrail is not working, and blocks every call until it is: %v. %s", err, seeDoctor))
}

// withhold keeps a result from the model, as far as the host can.
func (p *payload) withhold(notice string) Reply {
	notice = terminal.Printable(notice)
	switch p.host {
	case Claude:
		// Not every result can be replaced, so the turn ends too.
		o := object{"continue": false, "stopReason": notice}
		if p.event == "PostToolUse" && p.response != nil {
			o["hookSpecificOutput"] = object{"hookEventName": p.event, "updatedToolOutput": withheld(p.response, notice)}
		}
		return reply(o)
	case Cursor:
		return reply(object{"additional_context": notice, "updated_mcp_tool_output": object{"error": notice}})
	}
	return p.block(notice)
}
