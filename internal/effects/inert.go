package effects

import (
	"strings"

	"github.com/handrail/handrail/internal/wordlist"
)

// Some names are a host's own only as it spells them: any application may have a send_message.
const (
	steeringNames = ` todowrite todoread write_todos update_plan exitplanmode enterplanmode enter_plan_mode exit_plan_mode switchmode createplan
		askuserquestion askquestion ask_user request_user_input request_user_input_async send_message_to_user_async request_permissions
		killshell killbash think update_topic complete_task new_context new_context_window get_context_remaining wait_for_environment `
	steeringSpellings = ` TaskCreate TaskUpdate TaskStop TeamCreate TeamDelete SendMessage SendUserMessage PushNotification ReportFindings
		ScheduleWakeup CronCreate CronDelete EnterWorktree ExitWorktree ProposeGoal ProposeSkills StructuredOutput Sleep Await
		ShowOnboardingRolePicker OfferChromeSetup RefreshMcpTools tracker_create_task tracker_update_task tracker_add_dependency `
	listingNames = ` glob ls list_directory list_dir bashoutput taskoutput toolsearch tool_search readlints semanticsearch codebase_search
		task agent invoke_agent codebase_investigator spawn_agent wait_agent close_agent resume_agent interrupt_agent list_agents send_input followup_task
		list_agent_models activate_skill get_internal_docs list_mcp_resources list_mcp_resource_templates listmcpresources listmcpresourcestool
		list_background_processes read_background_output `
	listingSpellings = ` TaskGet TaskList CronList ListAgents Skill SlashCommand Workflow LSP ReadNotifications WaitForMcpServers
		tracker_get_task tracker_list_tasks tracker_visualize `
)

// inert reports whether a tool of this name has no effects when it is a host's own.
func inert(tool string) bool { return steers(tool) || lists(tool) }

// inHostsSense tells a host's tool from an application's of the same name, by its arguments.
func (c *call) inHostsSense() bool {
	switch c.tool {
	case "SendMessage":
		to := c.text("to", "recipient")
		_, structured := c.args["message"].(map[string]any)
		isID := len(to) > 16 && strings.Trim(to, "0123456789abcdef") == ""
		return (c.args["summary"] != nil || structured || isID) && !strings.ContainsAny(to, "@+")
	case "TeamDelete":
		return len(c.args) == 0
	case "complete_task":
		return c.text("id", "task_id", "taskId") == ""
	case "PushNotification":
		return len(sortArgs(c.args).recipients) == 0
	}
	return true
}

// steers reports whether a tool only organises the agent's own work, or talks to the person.
func steers(tool string) bool {
	return wordlist.Has(steeringNames, strings.ToLower(tool)) || wordlist.Has(steeringSpellings, tool)
}

// lists reports whether a tool only shows names or earlier output, or has another agent
// work. That agent's calls are judged one by one. Codex puts a group's name before a tool's.
func lists(tool string) bool {
	name, grouped := strings.CutPrefix(strings.ToLower(tool), "collaboration")
	if !grouped {
		name, grouped = strings.CutPrefix(name, "multi_agent_v1")
	}
	return wordlist.Has(listingNames, name) || wordlist.Has(listingSpellings, tool) || grouped && (name == "send_message" || name == "wait")
}

// Builtin reports whether a tool is one of a coding agent's own for working on files or on its task.
func Builtin(tool string) bool {
	return wordlist.Has("write write_file edit multiedit notebookedit replace strreplace apply_patch grep grep_search monitor", strings.ToLower(tool)) || inert(tool)
}

// Echoes reports whether all that a tool returns is the agent's own words, or its host's.
func Echoes(tool string) bool {
	return wordlist.Has("Write Edit MultiEdit NotebookEdit write_file apply_patch", tool) || steers(tool)
}
