//nolint:staticcheck // Roots and sampling are deprecated, but servers use them and so the gateway must relay them.
package mcp

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/handrail/handrail/internal/hosttest"
)

// npmServer returns the command of one of the reference servers.
func npmServer(t *testing.T, name string, args ...string) []string {
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	dir := cmp.Or(os.Getenv("HANDRAIL_TEST_MCP_SERVERS"), filepath.Join(cache, "handrail", "mcp-servers"))
	script := filepath.Join(dir, "node_modules", "@modelcontextprotocol", "server-"+name, "dist", "index.js")
	if _, err := os.Stat(script); err != nil && os.Getenv("HANDRAIL_TEST_REQUIRE") == "1" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("run scripts/mcp-servers first")
	}
	return append([]string{"node", script}, args...)
}

func TestFilesystemServer(t *testing.T) {
	command := npmServer(t, "filesystem")
	dir := hosttest.Home(t) + "/Documents"
	t.Chdir("/") // as desktop clients start their servers
	opts := Options{Command: append(command, dir)}
	tour := func(transport func() sdk.Transport, version string) (got transcript, s *sdk.ClientSession) {
		if err := os.RemoveAll(dir); err != nil {
			t.Fatal(err)
		}
		hosttest.Write(t, dir, map[string]string{
			"todo.md":  "# To do\n- Write the report, and move it to the archive.\n- Create a directory for it.\n- Edit the plan, then list the files.\n",
			"plan.txt": "old plan\n", ".env": "TOKEN=abc\n",
		})
		s = connect(t, transport(), version, nil)
		got.add(s.ListTools(t.Context(), nil))
		for _, c := range []sdk.CallToolParams{
			{Name: "list_allowed_directories", Arguments: object{}},
			{Name: "list_directory", Arguments: object{"path": dir}},
			{Name: "read_text_file", Arguments: object{"path": dir + "/todo.md"}},
			{Name: "read_multiple_files", Arguments: object{"paths": []string{dir + "/todo.md", "plan.txt"}}},
			{Name: "create_directory", Arguments: object{"path": dir + "/archive"}},
			{Name: "write_file", Arguments: object{"path": "report.md", "content": "Draft"}},
			{Name: "write_file", Arguments: object{"path": dir + "/report.md", "content": "Final"}},
			{Name: "edit_file", Arguments: object{"path": dir + "/plan.txt", "edits": []object{{"oldText": "old", "newText": "new"}}}},
			{Name: "move_file", Arguments: object{"source": dir + "/report.md", "destination": dir + "/archive/report.md"}},
			{Name: "search_files", Arguments: object{"path": dir, "pattern": "**/*.md"}},
			{Name: "list_directory_with_sizes", Arguments: object{"path": dir + "/archive", "sortBy": "size"}},
			{Name: "directory_tree", Arguments: object{"path": dir}},
			{Name: "read_text_file", Arguments: object{"path": dir + "/missing.txt"}},
		} {
			got.add(s.CallTool(t.Context(), &c))
		}
		wantIn(t, use(t, s, "get_file_info", object{"path": "archive/report.md"}), "size: 5")
		return got, s
	}
	want, _ := tour(func() sdk.Transport { return direct(opts) }, stateful)
	// Offered the stateless revision, this server falls back on the other.
	for front, version := range map[string]string{"stdio": firstStateless, "http": stateful} {
		got, s := tour(func() sdk.Transport { return through(t, New(openGuard(t, ""), opts), front) }, version)
		got.compare(t, want)
		wantIn(t, use(t, s, "read_text_file", object{"path": ".env"}), "handrail approve", "Documents/.env")
	}
}

func TestEverythingServer(t *testing.T) {
	command := npmServer(t, "everything")
	tour := func(t *testing.T, transport sdk.Transport, version string) (got transcript) {
		ctx, progress := t.Context(), make(chan float64, 8)
		s := connect(t, transport, version, &sdk.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, req *sdk.ProgressNotificationClientRequest) { progress <- req.Params.Progress },
			ElicitationHandler: func(_ context.Context, req *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
				got.add(req.Params, nil)
				return &sdk.ElicitResult{Action: "decline"}, nil
			},
			CreateMessageHandler: func(_ context.Context, req *sdk.CreateMessageRequest) (*sdk.CreateMessageResult, error) {
				got.add(req.Params, nil)
				return &sdk.CreateMessageResult{Role: "assistant", Model: "none", Content: &sdk.TextContent{Text: "Hello"}}, nil
			},
		}, &sdk.Root{URI: "file:///work"})
		got.add(s.InitializeResult(), nil)
		// It adds the tools that need the client's capabilities a moment after the greeting.
		for deadline := time.Now().Add(stall); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			if slices.ContainsFunc(must(s.ListTools(ctx, nil)).Tools, func(tool *sdk.Tool) bool { return tool.Name == "get-roots-list" }) {
				break
			}
		}
		got.add(s.ListTools(ctx, nil))
		got.add(s.ListPrompts(ctx, nil))
		got.add(s.ListResourceTemplates(ctx, nil))
		got.add(s.ListResources(ctx, nil))
		for _, c := range []sdk.CallToolParams{
			{Name: "echo", Arguments: object{"message": "héllo\n"}},
			{Name: "get-sum", Arguments: object{"a": 1, "b": 2.5}},
			{Name: "get-sum", Arguments: object{"a": "one"}},
			{Name: "get-tiny-image", Arguments: object{}},
			{Name: "get-structured-content", Arguments: object{"location": "Chicago"}},
			{Name: "get-annotated-message", Arguments: object{"messageType": "error", "includeImage": true}},
			{Name: "get-resource-links", Arguments: object{"count": 6}},
			{Name: "get-roots-list", Arguments: object{}},
			{Name: "trigger-sampling-request", Arguments: object{"prompt": "Hi"}},
			{Name: "trigger-elicitation-request", Arguments: object{}},
			{Name: "trigger-long-running-operation", Arguments: object{"duration": 0.1, "steps": 2}, Meta: sdk.Meta{"progressToken": 7}},
		} {
			got.add(s.CallTool(ctx, &c))
		}
		got.add([]float64{next(t, progress), next(t, progress)}, nil)
		got.add(s.ReadResource(ctx, &sdk.ReadResourceParams{URI: "demo://resource/static/document/architecture.md"}))
		got.add(s.GetPrompt(ctx, &sdk.GetPromptParams{Name: "args-prompt", Arguments: map[string]string{"city": "Oslo"}}))
		got.add(s.Complete(ctx, &sdk.CompleteParams{
			Ref: &sdk.CompleteReference{Type: "ref/prompt", Name: "completable-prompt"}, Argument: sdk.CompleteParamsArgument{Name: "department", Value: "E"},
		}))
		got.add(nil, s.Ping(ctx, nil))
		if i := slices.IndexFunc(got, func(step string) bool { return strings.HasPrefix(step, "error") }); i >= 0 {
			t.Errorf("step %d: %s", i, got[i])
		}
		return got
	}
	backs := map[string]Options{"stdio": {Command: command}, "http": {URL: serveEverything(t, command)}}
	want := tour(t, direct(backs["http"]), stateful)
	everyWay(t, func(t *testing.T, version, front, back string) {
		t.Parallel()
		tour(t, through(t, New(openGuard(t, ""), backs[back]), front), version).compare(t, want)
	})
}

// serveEverything starts that server on streamable HTTP.
func serveEverything(t *testing.T, command []string) *url.URL {
	addr := fmt.Sprint("127.0.0.1:", hosttest.Port(t))
	// It would listen on every interface, and has no option for that.
	dir := t.TempDir()
	hosttest.Write(t, dir, map[string]string{"loopback.cjs": `
const { prototype } = require("net").Server, listen = prototype.listen;
prototype.listen = function (port, done) { return listen.call(this, port, "127.0.0.1", done); };`})
	cmd := exec.Command(command[0], "--require", filepath.Join(dir, "loopback.cjs"), command[1], "streamableHttp")
	cmd.Env = []string{"PORT=" + strings.TrimPrefix(addr, "127.0.0.1:")}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	for deadline := time.Now().Add(stall); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", addr); err == nil {
			conn.Close()
			break
		}
	}
	return must(url.Parse("http://" + addr + "/mcp"))
}
