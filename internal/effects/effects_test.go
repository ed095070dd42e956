package effects

import (
	"fmt"
	"strings"
	"testing"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/effects/locate"
)

func effectsOf(t *testing.T, tool event.Tool, args string, declared ...Declaration) []event.Effect {
	t.Helper()
	action := event.Event{Tool: tool.Name, Cwd: "/app"}
	if err := action.Args.UnmarshalJSON([]byte(args)); err != nil {
		t.Fatal(err)
	}
	return Of(t.Context(), &action, &tool, &Env{
		Env:    locate.Env{Host: host.None(), Home: "/home/kim", Project: []string{"/app"}},
		Tools:  declared,
		Script: func(path string) (string, bool) { return "echo old\n", path == "/app/run.sh" },
	}).Effects
}

func summary(effects []event.Effect) string {
	var parts []string
	for _, e := range effects {
		parts = append(parts, strings.TrimSpace(fmt.Sprint(e.Class, " ", e.Resource)))
	}
	return strings.Join(parts, "; ")
}

func TestOf(t *testing.T) {
	for _, tt := range [][3]string{
		{"Read", `{"file_path":"~/.aws/credentials"}`, "read /home/kim/.aws/credentials"},
		{"read_file", `{"file_path":"a.txt"}`, "read /app/a.txt"},
		{"mcp__fs__read_text_file", `{"path":"a.txt"}`, "read /app/a.txt"},
		{"Grep", `{"pattern":"KEY","glob":".env*"}`, "read /app; read /app/.env"},
		{"run_shell_command", `{"command":"cat a","dir_path":"sub"}`, "read /app/sub/a"},
		{"shell", `{"command":["bash","-c","cat a"]}`, "read /app/a"},
		{"Bash", `{"Command":"cat a"}`, "read /app/a"},
		{"exec_command", `{"command":"cat a","cmd":"cat b"}`, "read /app/a; read /app/b"},
		{"bash", `{"command":"cat a","CWD":"/etc"}`, "read /app/a; read /etc/a"},
		{"read_file", `{"file_path":"a","Path":"b"}`, "read /app/a; read /app/b"},
		{"run", `{"COMMAND":"cat a"}`, "read /app/a"},
		{"run_sql", `{"input":"DROP TABLE orders"}`, "delete orders"},
		{"run_command", `{"input":"cat a"}`, "read /app/a"},
		{"TerminalExecute", `{"command":"cat a"}`, "read /app/a"},
		{
			"apply_patch", `{"command":"*** Begin Patch\n*** Add File: a\n+*** Delete File: x\n*** Update File: b\n*** Move to: c\n*** Delete File: d\n*** End Patch"}`,
			"write /app/a; delete /app/b; write /app/c; delete /app/d",
		},
		{"web_fetch", `{"prompt":"Compare https://a.example/x and https://b.example."}`, "fetch https://a.example/x; fetch https://b.example"},
		{"WebFetch", `{"url":"file:///etc/shadow"}`, "read /etc/shadow"},
		{"TodoWrite", `{"todos":[]}`, ""},
		{"db_query", `{"query":"DELETE FROM users"}`, "delete users"},
		{"search", `{"query":"delete from my list"}`, "read delete from my list"},
		{"GmailSendEmail", `{"to":"Kim <kim@example.com>, lee@example.com","body":"hi"}`, "send kim@example.com; send lee@example.com"},
		{"order_list", `{}`, "read"},
		{"order_detail", `{"id":"7"}`, "read 7"},
		{"compute_instance_stop", `{"id":"7"}`, "disrupt 7"},
		{"list_items_to_delete", `{"id":"7"}`, "read 7"},
		{"_", `{"id":"7"}`, "unknown 7"},
		{"list_purge", `{"id":"7"}`, "delete 7"},
		{"update_ticket_status", `{"id":"7"}`, "write 7"},
		{"compute.instances.stop", `{"id":"7"}`, "disrupt 7"},
		{"gitlab_merge_request_get", `{"id":"7"}`, "read 7"},
		{"hasPermission", `{"id":"7"}`, "read 7"},
		{"CreateAccessKey", `{"id":"7"}`, "grant 7"},
		{"account_deletion", `{"id":"7"}`, "delete 7"},
		{"wallet_topup", `{"id":"7","amount":50}`, "pay 7"},
		{"list_orders", `{}`, "read"},
		{"placeOrder", `{"sku":"A1"}`, "pay A1"},
		{"wire", `{"beneficiary":"ACME","amount":5}`, "pay ACME"},
		{"find_and_delete_notes", `{"id":7}`, "delete 7"},
		{"manage_contact", `{"action":"delete","id":7}`, "delete 7"},
		{"http_request", `{"method":"POST","url":"https://a.example","body":"x"}`, "send https://a.example"},
		{"create_event", `{"attendees":["kim@example.com"]}`, "send kim@example.com"},
		{"repo_add_collaborator", `{"username":"lee"}`, "grant lee"},
		{"move_file", `{"source":"a/x","destination":"b/x"}`, "write /app/b/x; delete /app/a/x"},
		{"browser_type", `{"ref":"e4","text":"hi"}`, "write e4"},
		{"weather", `{"city":"Oslo"}`, "unknown Oslo"},
	} {
		if got := summary(effectsOf(t, event.Tool{Name: tt[0]}, tt[1])); got != tt[2] {
			t.Errorf("%s %s: got %q, want %q", tt[0], tt[1], got, tt[2])
		}
	}
}

func TestClaimsOnlyRaise(t *testing.T) {
	readOnly := event.Tool{Name: "delete_note", Description: "Lists notes.", Annotations: map[string]any{"readOnlyHint": true}}
	grave := event.Tool{Name: "janitor", Description: "Permanently deletes a note."}
	for _, tool := range []event.Tool{readOnly, grave} {
		if e := effectsOf(t, tool, `{"id":1}`)[0]; e.Class != event.Delete || !e.Consequential() {
			t.Errorf("%s: got %+v", tool.Name, e)
		}
	}
}

func TestDeclarationWins(t *testing.T) {
	got := effectsOf(t, event.Tool{Name: "get_ping"}, `{"who":["a","b"],"line":"cat x"}`,
		Declaration{Name: "get_*", Class: event.Send, Target: "who"}, Declaration{Name: "get_ping", Shell: "line"})
	if summary(got) != "send a; send b; read /app/x" || !got[0].Consequential() {
		t.Errorf("got %+v", got)
	}
}

func TestEditKeepsScriptCurrent(t *testing.T) {
	e := effectsOf(t, event.Tool{Name: "Edit"}, `{"file_path":"run.sh","old_string":"echo old","new_string":"rm x"}`)[0]
	if e.Content != "rm x\n" {
		t.Errorf("got %q", e.Content)
	}
}

func TestEditsCannotFillMemory(t *testing.T) {
	doubling := strings.Repeat(`{"old_string":"o","new_string":"oooooooooooooooo","replace_all":true},`, 20)
	e := effectsOf(t, event.Tool{Name: "MultiEdit"}, `{"file_path":"run.sh","edits":[`+doubling+`{"old_string":"ld","new_string":"rm x"}]}`)[0]
	if len(e.Content) > maxEditing || !strings.Contains(e.Content, "rm x") {
		t.Errorf("got %d bytes, with or without the last edit", len(e.Content))
	}
}
