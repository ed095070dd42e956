package effects

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/effects/shell"
)

// SearchEngine is the resource of a web search.
const SearchEngine = "a search engine"

// builtin handles the tools of Claude Code, Codex, Gemini CLI, Cursor and
// their like, and reports whether the call is to one of them.
func (c *call) builtin() bool {
	file := c.text("file_path", "path", "absolute_path", "notebook_path", "filePath", "target_file")
	switch name := strings.ToLower(c.tool); name {
	case "bash", "sh", "zsh", "shell", "monitor", "run_shell_command", "exec_command", "local_shell", "execute_bash", "terminal", "run_terminal_cmd":
		c.shell(cmp.Or(c.args["command"], c.args["cmd"], c.args["commands"], c.args["script"], c.args["input"]))
	case "write_stdin":
		c.shell(c.text("chars", "input"))
	case "powershell":
		c.Effects = shell.AnalyzeCode(name, c.text("command"), c.shellEnv())
	case "apply_patch", "applypatch":
		c.patch(c.text("command", "input", "patch"))
	case "read", "read_file", "view_image", "notebookread":
		if file == "" {
			return false
		}
		c.addPath(file, event.Effect{Class: event.Read})
	case "grep", "grep_search", "search_file_content":
		c.search()
	case "write", "write_file":
		if file == "" {
			return false
		}
		c.addPath(file, event.Effect{Class: event.Write, Replaces: true, Content: c.text("content", "contents", "text")})
	case "edit", "multiedit", "replace", "notebookedit", "strreplace":
		if file == "" {
			return false
		}
		c.edit(file)
	case "str_replace_editor", "str_replace_based_edit_tool":
		c.editor(file)
	case "delete":
		if file == "" {
			return false
		}
		c.addPath(file, event.Effect{Class: event.Delete})
	case "webfetch", "web_fetch":
		c.fetch()
	case "websearch", "web_search", "google_web_search":
		c.add(event.Effect{Class: event.Fetch, Kind: event.Object, Resource: SearchEngine, Content: c.text("query")})
	case "glob", "ls", "list_directory", "todowrite", "todoread", "write_todos", "update_plan", "exitplanmode", "enterplanmode",
		"askuserquestion", "bashoutput", "killshell", "taskoutput", "toolsearch", "think",
		"task", "agent", "spawn_agent", "collaborationspawn_agent", "invoke_agent":
		// These list names or steer the agent itself. A sub-agent's calls are judged one by one.
	default:
		return false
	}
	return true
}

// Builtin reports whether a tool is one of a coding agent's own for working on files.
func Builtin(tool string) bool {
	return slices.Contains(strings.Fields("write edit multiedit replace apply_patch glob grep ls list_directory todowrite task agent"), strings.ToLower(tool))
}

// shell analyses a command line or an argument vector.
func (c *call) shell(command any) {
	switch command := command.(type) {
	case string:
		c.Effects = append(c.Effects, shell.Analyze(command, c.shellEnv())...)
	case []any:
		words := valuesOf(command)
		if len(words) > 0 && strings.Contains(words[0], " ") {
			c.shell(strings.Join(words, "\n"))
			return
		}
		c.Effects = append(c.Effects, shell.AnalyzeArgv(words, c.shellEnv())...)
	default:
		// The command is under a name that we do not know, or there is none.
		for _, value := range Values(map[string]any(c.args)) {
			c.shell(value)
		}
	}
}

func (c *call) search() {
	root := cmp.Or(c.text("path", "dir_path"), ".")
	if mode := c.text("output_mode"); mode == "files_with_matches" || mode == "count" {
		return
	}
	c.addPath(root, event.Effect{Class: event.Read, Reach: event.Many})
	// A filter can aim a search of the whole project at one secret file.
	if filter := c.text("glob", "include", "include_pattern"); filter != "" && !strings.Contains(filter, "{") {
		if name := strings.Trim(path.Base(filter), "*"); name != "" && !strings.ContainsAny(name, "*?[") {
			c.addPath(path.Join(root, name), event.Effect{Class: event.Read})
		}
	}
}

// edit applies the call's replacements, so that a script edited now is judged by its new text later.
func (c *call) edit(file string) {
	edits, _ := c.args["edits"].([]any)
	content, known := c.env.Script(c.abs(file))
	for _, edit := range append([]any{map[string]any(c.args)}, edits...) {
		args, _ := edit.(map[string]any)
		part := call{args: args}
		old, next := part.text("old_string", "old_str", "oldText"), part.text("new_string", "new_str", "newText", "new_source", "insert_text")
		switch all, _ := args["replace_all"].(bool); {
		case !known || old == "" || !strings.Contains(content, old):
			if next != "" {
				content += "\n" + next
			}
		case all:
			content = strings.ReplaceAll(content, old, next)
		default:
			content = strings.Replace(content, old, next, 1)
		}
	}
	c.addPath(file, event.Effect{Class: event.Write, Content: content})
}

func (c *call) editor(file string) {
	switch c.text("command") {
	case "view":
		c.addPath(file, event.Effect{Class: event.Read})
	case "create":
		c.addPath(file, event.Effect{Class: event.Write, Replaces: true, Content: c.text("file_text")})
	default:
		c.edit(file)
	}
}

func (c *call) fetch() {
	urls := address.URLs(c.text("prompt"))
	if url := c.text("url"); url != "" {
		urls = []string{url}
	}
	for _, url := range urls {
		c.addURL(url, event.Effect{Class: event.Fetch})
	}
}

func (c *call) addURL(url string, e event.Effect) {
	if strings.HasPrefix(url, "file://") {
		c.addPath(url, event.Effect{Class: event.Read})
		return
	}
	e.Kind, e.Resource = event.URL, strings.TrimSpace(url)
	if address.Loopback(e.Domain()) {
		e.Undo = event.Reversible
	}
	c.add(e)
}
