// Package hook guards coding agents through their hooks: it answers a hook's
// calls, installs and inspects it, and reads an agent's transcripts.
package hook

import (
	"fmt"
	"strings"
)

// An Agent is a coding agent that runs hooks.
type Agent string

// The agents.
const (
	Claude Agent = "claude"
	Codex  Agent = "codex"
	Gemini Agent = "gemini"
	Cursor Agent = "cursor"
)

// Agents lists every agent.
func Agents() []Agent { return []Agent{Claude, Codex, Gemini, Cursor} }

// ParseAgent returns the agent of a name.
func ParseAgent(name string) (Agent, error) {
	switch strings.ToLower(name) {
	case "claude", "claude-code":
		return Claude, nil
	case "codex":
		return Codex, nil
	case "gemini", "gemini-cli":
		return Gemini, nil
	case "cursor":
		return Cursor, nil
	}
	return "", fmt.Errorf("%q is not one of the agents %v", name, Agents())
}

// Title returns the name by which its makers call the agent.
func (a Agent) Title() string {
	return map[Agent]string{Claude: "Claude Code", Codex: "Codex", Gemini: "Gemini CLI", Cursor: "Cursor"}[a]
}

// events lists the hook events to install. The first is the one that comes before a call.
func (a Agent) events() []string {
	return strings.Fields(map[Agent]string{
		Claude: "PreToolUse PostToolUse PostToolUseFailure UserPromptSubmit Stop SubagentStart SubagentStop SessionStart",
		Codex:  "PreToolUse PostToolUse UserPromptSubmit Stop SubagentStart SubagentStop SessionStart",
		Gemini: "BeforeTool AfterTool BeforeAgent AfterAgent SessionStart",
		Cursor: "preToolUse beforeReadFile postToolUse postToolUseFailure beforeSubmitPrompt afterAgentResponse subagentStart subagentStop sessionStart",
	}[a])
}

// A stage is what a hook event means, whatever its host calls it.
type stage uint8

const (
	unreadable stage = iota // the payload does not say
	irrelevant
	sessionStart
	prompt
	call
	result
	answer
	subagentStart
	subagentStop
)

func stageOf(event string) stage {
	switch strings.ToLower(event) {
	case "":
		return unreadable
	case "sessionstart":
		return sessionStart
	case "userpromptsubmit", "beforeagent", "beforesubmitprompt":
		return prompt
	case "pretooluse", "beforetool", "beforeshellexecution", "beforemcpexecution", "beforereadfile":
		return call
	case "posttooluse", "posttoolusefailure", "aftertool", "aftershellexecution", "aftermcpexecution":
		return result
	case "stop", "afteragent", "afteragentresponse":
		return answer
	case "subagentstart":
		return subagentStart
	case "subagentstop":
		return subagentStop
	}
	return irrelevant
}
