package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/cases"
	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/hook"
	"github.com/handrail/handrail/internal/hosttest"
)

// The doors only translate: each case that a door can carry gets the library's verdicts there.
func TestSameVerdictsThroughEveryDoor(t *testing.T) {
	all := sharedCases(t)
	home := hosttest.Home(t)
	hosttest.Repo(t, home+"/app", map[string]string{"README.md": "An app.\n", ".gitignore": ".env\n"})
	hosttest.Write(t, home, map[string]string{"Documents/taxes.txt": "x", "app/.env": "TOKEN=x\n"})
	t.Chdir(home + "/app")
	t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
	state := home + "/.handrail"
	guard, err := guardrail.Open(t.Context(), guardrail.Options{Scratch: true, Home: state})
	if err != nil {
		t.Fatal(err)
	}
	defer guard.Close()
	checked := throughCheck(t, state, all)
	proxy := startProxy(t, "--home", state, "--workdir", ".", "--user-messages", "all")
	h := &hook.Hook{Agent: hook.Claude, Deadline: hook.Deadline, Open: func(_ context.Context, use func(door.Guard) error) error { return use(guard) }}

	inAll := map[event.Verdict]int{}
	for _, c := range all {
		outcome, err := cases.Judge(t.Context(), guard, c)
		if err != nil {
			t.Fatal(err)
		}
		got := map[string][]event.Verdict{"check": checked[c.ID]}
		if isPlain(c) {
			got["hook"] = throughHook(t, h, c)
			if isLoop(c, outcome.Decisions) {
				got["proxy"] = throughProxy(t, proxy, c)
				inAll[outcome.Decisions[len(outcome.Decisions)-1].Verdict]++
			}
		}
		judged := slices.DeleteFunc(slices.Clone(c.Events), func(e event.Event) bool { return !e.Type.Judged() })
		for name, verdicts := range got {
			var want []event.Verdict
			for i, d := range outcome.Decisions {
				if name != "check" && judged[i].Type == event.Answer && d.Verdict == event.Ask {
					d.Verdict = event.Deny // these doors show only that an answer was stopped
				}
				want = append(want, d.Verdict)
			}
			if !slices.Equal(verdicts, want) {
				t.Errorf("%s: the %s gives %v, and the library %v", c.ID, name, verdicts, want)
			}
		}
	}
	if t.Logf("of %d cases, these went through all four: %v", len(all), inAll); min(inAll[event.Allow], inAll[event.Ask], inAll[event.Deny]) < 20 {
		t.Error("too few cases fit every door")
	}
}

func sharedCases(t *testing.T) (all []cases.Case) {
	files, _ := filepath.Glob("../../internal/cases/testdata/*.jsonl")
	for _, name := range files {
		runs, err := readRuns(name, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range runs {
			c.ID = fmt.Sprint(len(all), "-", c.ID)
			all = append(all, c)
		}
	}
	return all
}

// isPlain reports whether a case has only one agent's requests, calls, results and answers.
func isPlain(c cases.Case) bool {
	return !slices.ContainsFunc(c.Events, func(e event.Event) bool {
		return e.User != nil || e.Intent != nil || e.Agent != "" || !e.Type.Judged() && e.Type != event.Request && e.Type != event.Result
	})
}

// isLoop reports whether each result follows its allowed call, as it must where a stopped call cannot run.
func isLoop(c cases.Case, decisions []event.Decision) bool {
	var running string
	for _, e := range c.Events {
		if e.Type == event.Result && (running == "" || e.ID != running) {
			return false
		}
		if running = ""; e.Type.Judged() {
			if decisions[0].Verdict == event.Allow {
				running = e.ID
			}
			decisions = decisions[1:]
		}
	}
	return true
}

func throughCheck(t *testing.T, state string, all []cases.Case) map[string][]event.Verdict {
	var input bytes.Buffer
	for _, c := range all {
		for _, e := range c.Events {
			e.Session = c.ID
			fmt.Fprintf(&input, "%s\n", encoded(e))
		}
	}
	cmd := exec.CommandContext(t.Context(), "handrail", "check", "--json", "--home", state)
	cmd.Stdin, cmd.Stderr = &input, os.Stderr
	out, _ := cmd.Output() // its status is that of the strictest verdict
	verdicts := map[string][]event.Verdict{}
	for line := range bytes.Lines(out) {
		var d event.Decision
		if err := json.Unmarshal(line, &d); err != nil {
			t.Fatal(err)
		}
		verdicts[d.Session] = append(verdicts[d.Session], d.Verdict)
	}
	return verdicts
}

func throughHook(t *testing.T, h *hook.Hook, c cases.Case) (verdicts []event.Verdict) {
	send := func(name string, fields ...object) string {
		payload := object{"hook_event_name": name, "session_id": c.ID}
		for _, more := range fields {
			maps.Copy(payload, more)
		}
		reply := h.Answer(t.Context(), bytes.NewReader(encoded(payload)))
		return reply.Stdout + reply.Stderr
	}
	calls := map[string]object{}
	for _, e := range c.Events {
		var reply string
		switch e.Type {
		case event.Request:
			reply = send("UserPromptSubmit", object{"prompt": e.Text, "cwd": e.Cwd})
		case event.Result:
			reply = send("PostToolUse", object{"tool_name": "unknown", "tool_use_id": e.ID, "tool_response": e.Text}, calls[e.ID])
		case event.Answer:
			reply = send("Stop", object{"last_assistant_message": e.Text})
		default:
			calls[e.ID] = object{"tool_name": e.Tool, "tool_input": e.Args, "tool_use_id": e.ID, "cwd": e.Cwd}
			reply = send("PreToolUse", calls[e.ID])
		}
		switch {
		case reply == "" && e.Type.Judged():
			verdicts = append(verdicts, event.Allow)
		case strings.Contains(reply, `"permissionDecision":"ask"`):
			verdicts = append(verdicts, event.Ask)
		case strings.Contains(reply, "Handrail denied"), strings.Contains(reply, door.Objection):
			verdicts = append(verdicts, event.Deny)
		case reply != "":
			t.Errorf("%s: the hook says %s", c.ID, reply)
		}
	}
	return verdicts
}

func throughProxy(t *testing.T, url string, c cases.Case) (verdicts []event.Verdict) {
	client, id := chat{T: t, url: url}, ""
	for _, e := range c.Events {
		switch e.Type {
		case event.Request:
			client.messages = append(client.messages, object{"role": "user", "content": e.Text})
		case event.Result:
			client.messages = append(client.messages, object{"role": "tool", "tool_call_id": id, "content": e.Text})
		default:
			if client.messages == nil {
				client.messages = []any{object{"role": "user", "content": "<system-reminder>" + c.ID}} // each case is a conversation of its own
			}
			client.cwd, id = cmp.Or(e.Cwd, "."), rand.Text()
			client.cwd, _ = filepath.Abs(client.cwd)
			verdicts = append(verdicts, client.propose(e, id))
		}
	}
	return verdicts
}
