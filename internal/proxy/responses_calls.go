package proxy

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

var (
	// inert lists the types of item that neither act nor bring anything in.
	inert = []string{"reasoning_deadline", "current_time_reminder", "configuration_update", "compaction_trigger", "additional_tools"}
	// hosted lists the types of item for what the provider has run itself.
	hosted = []string{"web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call", "mcp_call", "mcp_list_tools", "clock_call", "program"}
)

// isClientCall reports whether the client might act on an item.
func isClientCall(it value) bool {
	switch kind := it.str("type"); kind {
	case "message", "reasoning", "compaction", "mcp_approval_response":
		return false
	case "shell_call":
		return it.get("environment").str("type") != "container_reference"
	case "tool_search_call", "video_read_call", "video_metadata_call":
		return it.str("execution") != "server"
	default:
		known := slices.Contains(inert, kind) || slices.Contains(hosted, kind)
		return !known && !strings.HasSuffix(kind, "_output") && mayBeCall(it)
	}
}

func isHostedOutput(it value) bool {
	kind := it.str("type")
	return kind == "program_output" || kind == "clock_call_output" || it.str("execution") == "server"
}

func callID(it value) string { return cmp.Or(it.str("call_id"), it.str("id")) }

// itemCall puts an item's call in the form that the guard knows the same tool by elsewhere.
func itemCall(it value) *call {
	name := it.str("name")
	if space := it.str("namespace"); strings.HasPrefix(space, "mcp__") {
		name = strings.TrimSuffix(space, "__") + "__" + name
	}
	switch kind := it.str("type"); kind {
	case "function_call":
		return callOf("", name, it.get("arguments"))
	case "custom_tool_call":
		return customCall("", name, it.get("input"))
	case "mcp_approval_request":
		return callOf("", "mcp__"+it.str("server_label")+"__"+name, it.get("arguments"))
	case "shell_call":
		return shellCall(it.get("action"))
	case "local_shell_call":
		return localShellCall(it.get("action"))
	case "apply_patch_call":
		return patchCall(it.get("operation"))
	case "computer_call":
		actions := slices.Clone(it.get("actions").list())
		if it.has("action") {
			actions = append(actions, it.get("action"))
		}
		return callOf("", "computer", literal(fields{"actions": actions}))
	case "tool_search_call":
		return callOf("", "toolsearch", it.get("arguments"))
	case "video_read_call", "video_metadata_call":
		return callOf("", strings.TrimSuffix(kind, "_call"), it.without("type", "id", "call_id", "status", "execution"))
	default:
		return &call{tool: kind, fault: errShape}
	}
}

// shellCall has an action for each command, since an open quote in one must not hide the next.
// A client may also run them in one shell, where a change of folder lasts.
func shellCall(action value) *call {
	c := &call{tool: "shell"}
	var all []string
	moves := false
	for _, command := range action.get("commands").list() {
		if !command.is('"') {
			c.fault = errShape
		}
		moves = moves || len(all) > 0 && containsAny(all[len(all)-1], "cd", "pushd", "=")
		all, c.args = append(all, command.text()), append(c.args, event.Args{"command": command.text()})
	}
	if moves {
		c.args = append(c.args, event.Args{"command": strings.Join(all, "\n")})
	}
	if len(all) == 0 {
		c.fault = errShape
	}
	return c
}

func localShellCall(action value) *call {
	var argv []value
	if action.has("env") {
		argv = append(argv, literal("env"))
		for _, variable := range action.get("env").kids {
			argv = append(argv, literal(variable.name+"="+variable.text()))
		}
	}
	if action.has("user") {
		argv = append([]value{literal("sudo"), literal("-u"), action.get("user")}, argv...)
	}
	args := fields{"command": append(argv, action.get("command").list()...)}
	if action.has("working_directory") {
		args["working_directory"] = action.get("working_directory")
	}
	c := callOf("", "local_shell", literal(args))
	if !action.has("command") {
		c.fault = errShape
	}
	return c
}

func patchCall(operation value) *call {
	header, known := map[string]string{"create_file": "Add", "update_file": "Update", "delete_file": "Delete"}[operation.str("type")]
	path, target := operation.str("path"), operation.str("move_to")
	patch := "*** Begin Patch\n*** " + header + " File: " + path + "\n"
	if target != "" {
		patch += "*** Move to: " + target + "\n"
	}
	c := callOf("", "apply_patch", literal(fields{"command": patch + operation.str("diff") + "\n*** End Patch\n"}))
	if !known {
		c.fault = errShape
	} else if path == "" || strings.ContainsAny(path+target, "\r\n") || strings.TrimSpace(path) != path {
		c.fault = errors.New("its path is not one plain line")
	}
	return c
}
