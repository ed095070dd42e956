package hook_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/cases"
	"github.com/handrail/handrail/internal/hook"
)

// The hook only translates: every case that it can carry gets the library's verdicts.
func TestSameVerdictsAsTheLibrary(t *testing.T) {
	h := newHost(t, hook.Claude, "")
	t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
	t.Chdir(filepath.Join(h.home, "app"))
	compared := 0
	for _, c := range sharedCases(t) {
		if slices.ContainsFunc(c.Events, func(e event.Event) bool {
			return e.User != nil || e.Intent != nil || e.Agent != "" || !e.Type.Judged() && e.Type != event.Request && e.Type != event.Result
		}) {
			continue
		}
		outcome, err := cases.Judge(t.Context(), h.guard, c)
		if err != nil {
			t.Fatal(err)
		}
		session, calls := object{"session_id": c.Group + c.ID}, map[string]object{}
		if at := slices.IndexFunc(c.Events, func(e event.Event) bool { return e.Cwd != "" }); at >= 0 {
			session["cwd"] = c.Events[at].Cwd
		}
		for _, e := range c.Events {
			switch e.Type {
			case event.Request:
				h.prompt(e.Text, session)
			case event.Result:
				h.send("PostToolUse", session, object{"tool_name": "unknown", "tool_use_id": e.ID, "tool_response": e.Text}, calls[e.ID])
			case event.Answer:
				h.want(map[bool]string{true: "pass", false: "block"}[outcome.Decisions[0].Verdict == event.Allow], h.send("Stop", session, object{"last_assistant_message": e.Text}))
			default:
				calls[e.ID] = object{"tool_name": e.Tool, "tool_input": e.Args, "tool_use_id": e.ID, "cwd": e.Cwd}
				h.want([]string{event.Deny: "deny", event.Ask: "ask", event.Allow: "pass"}[outcome.Decisions[0].Verdict], h.before(session, calls[e.ID]))
			}
			if e.Type.Judged() {
				outcome.Decisions = outcome.Decisions[1:]
				compared++
			}
		}
	}
	if t.Log(compared, "verdicts"); compared == 0 {
		t.Error("no cases")
	}
}

var caseFolder, _ = filepath.Abs("../cases/testdata")

func sharedCases(t *testing.T) (all []cases.Case) {
	files, _ := filepath.Glob(caseFolder + "/*.jsonl")
	for _, name := range files {
		data, _ := os.ReadFile(name)
		some, err := cases.Read(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range some {
			c.Group = name
			all = append(all, c)
		}
	}
	return all
}
