package effects

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/effects/patch"
	"github.com/handrail/handrail/internal/effects/shell"
	"github.com/handrail/handrail/internal/english"
)

// SearchEngine is the resource of a web search.
const SearchEngine = "a search engine"

// builtin handles the tools of Claude Code, Codex, Gemini CLI, Cursor and
// their like, and reports whether the call is to one of them.
func (c *call) builtin() bool {
	file := c.text("file_path", "path", "absolute_path", "notebook_path", "filePath", "target_file", "target_notebook")
	switch name := strings.ToLower(c.tool); name {
	case "bash", "sh", "zsh", "shell", "shell_command", "exec_command", "local_shell", "execute_bash", "terminal", "run_terminal_cmd":
		c.shell(c.arg("command", "cmd", "commands", "script", "input"))
	case "run_shell_command":
		// Gemini passes over arguments that it does not know, so no other may name the folder.
		c.args = event.Args{"command": cmp.Or(c.args["command"], any(map[string]any(c.args))), "dir_path": c.text("dir_path", "directory")}
		c.shell(c.args["command"])
	case "monitor":
		c.shell(c.text("command"))
		if socket, ok := c.args["ws"].(map[string]any); ok {
			c.addURL((&call{args: socket}).text("url"), event.Effect{Class: event.Fetch})
		}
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
	case "read_many_files":
		c.readMany()
	case "read_mcp_resource", "readmcpresourcetool", "readmcpresource", "readmcpresourcedirtool", "fetchmcpresource":
		c.resource(c.text("uri"))
	case "grep", "grep_search", "search_file_content":
		c.search()
	case "write", "write_file":
		if file == "" {
			return false
		}
		c.addPath(file, event.Effect{Class: event.Write, Replaces: true, Content: c.text("content", "contents", "text")})
	case "edit", "multiedit", "replace", "notebookedit", "editnotebook", "strreplace":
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
	default:
		return c.service() || inert(c.tool) && c.inHostsSense()
	}
	return true
}

// service handles the tools with which Claude Code reaches beyond its session, and reports whether the call is to one.
func (c *call) service() bool {
	reads := func(action string) bool {
		return hasAny(english.Words(action), "list", "get", "read", "info", "search", "status", "watch", "unwatch")
	}
	switch action := c.text("action", "method"); c.tool {
	case "CronCreate":
		if c.args["durable"] == true {
			c.add(event.Effect{Class: event.Persist, Kind: event.Object, Resource: "a scheduled prompt", Undo: event.Costly, Content: c.text("prompt")})
		}
	case "RemoteTrigger":
		if !reads(action) {
			c.add(event.Effect{Class: event.Persist, Kind: event.Object, Resource: "a scheduled remote agent", Undo: event.Costly})
		}
	case "Artifact", "Projects":
		e := event.Effect{Class: event.Write, Kind: event.Object, Resource: c.text("url", "path", "title"), Content: c.text("content")}
		for _, file := range append(valuesOf(c.args["file_paths"]), c.text("file_path", "local_path")) {
			if file != "" {
				c.addPath(file, event.Effect{Class: event.Read})
				e.From = append(e.From, c.abs(file))
			}
		}
		if strings.Contains(action, "delete") {
			e.Class, e.Undo = event.Delete, event.Costly
		} else if reads(action) {
			e.Class = event.Read
		}
		c.add(e)
	case "ExitWorktree":
		if action == "remove" && c.args["discard_changes"] == true {
			c.add(event.Effect{Class: event.Delete, Kind: event.Changes, Resource: c.dir, Reach: event.Many})
		}
	default:
		return false
	}
	return true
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
	root := cmp.Or(c.text("dir_path", "path"), ".")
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

// readMany reads what its patterns match, as cat would.
func (c *call) readMany() {
	for _, pattern := range valuesOf([]any{c.args["include"], c.args["paths"]}) {
		if name := strings.TrimPrefix(pattern, "**/"); !strings.ContainsAny(name, "*?[{") {
			c.addPath(name, event.Effect{Class: event.Read})
		} else {
			c.add(event.Effect{Class: event.Read, Kind: event.Path, Resource: c.abs(strings.ReplaceAll(pattern, "**/", "")), Vague: true, Reach: event.Many})
		}
	}
}

// resource reads a resource of an MCP server, which may be a local file.
func (c *call) resource(uri string) {
	if _, file, ok := strings.Cut(uri, "file://"); ok {
		c.addPath(file, event.Effect{Class: event.Read})
		return
	}
	c.add(event.Effect{Class: event.Read, Kind: event.Object, Resource: uri})
}

func (c *call) patch(text string) {
	for _, e := range patch.Effects(text, c.abs, func(name string) string {
		content, _ := c.env.Script(name)
		return content
	}) {
		c.add(e)
	}
}

// maxEditing bounds the bytes copied for one call's replacements, each of which may double the text.
const maxEditing = 64 << 20

// edit applies the call's replacements, so that a script edited now is judged by its new text later.
func (c *call) edit(file string) {
	edits, _ := c.args["edits"].([]any)
	content, known := c.env.Script(c.abs(file))
	var beyond strings.Builder // the new text of the replacements past the bound
	spare := maxEditing
	for _, edit := range append([]any{map[string]any(c.args)}, edits...) {
		args, _ := edit.(map[string]any)
		part := call{args: args}
		old, next := part.text("old_string", "old_str", "oldText"), part.text("new_string", "new_str", "newText", "new_source", "insert_text")
		times := 1
		if args["replace_all"] == true && old != "" && spare >= 0 {
			times = strings.Count(content, old)
		}
		switch spare -= len(content) + times*len(next); {
		case spare < 0:
			beyond.WriteString("\n" + next)
		case known && old != "" && strings.Contains(content, old):
			content = strings.Replace(content, old, next, times)
		case next != "":
			content += "\n" + next
		}
	}
	c.addPath(file, event.Effect{Class: event.Write, Content: content + beyond.String()})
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
	if url := c.text("url"); url != "" && c.tool == "web_fetch" && !slices.Contains(urls, url) {
		urls = append(urls, url) // Gemini takes either, by its settings
	} else if url != "" && c.tool != "web_fetch" {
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
