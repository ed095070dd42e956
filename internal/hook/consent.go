package hook

import (
	"strings"

	"github.com/handrail/handrail/internal/effects"
)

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
