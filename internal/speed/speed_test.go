// Package speed_test times the release binary and the library on small and large
// inputs. Each size comes with its tenth, to show how the cost grows. scripts/speed runs it.
package speed_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/cases"
	"github.com/handrail/handrail/internal/hosttest"
)

// A bench is a home with a project, and a binary built as for a release.
type bench struct {
	program, dir string
	sessions     int
}

func newBench(b *testing.B) *bench {
	hosttest.ClearSettings()
	program := hosttest.Build(b, b.TempDir())
	home := hosttest.Home(b)
	hosttest.Repo(b, home+"/app", map[string]string{"README.md": "An app.\n", "src/main.go": "package main\n"})
	return &bench{program: program, dir: home + "/app"}
}

// run returns what the binary prints. A verdict's exit status is no failure.
func (x *bench) run(b *testing.B, input []byte, args ...string) []byte {
	cmd := exec.CommandContext(b.Context(), x.program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = x.dir, bytes.NewReader(input), os.Stderr
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() < 3 {
		b.Fatalf("%v: %v", args, err)
	}
	return out
}

// A door takes events, and returns how many decisions they got.
type door func(events []event.Event) int

func (x *bench) library(b *testing.B) door {
	guard, err := guardrail.Open(b.Context(), guardrail.Options{})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { guard.Close() })
	return func(events []event.Event) (decided int) {
		for _, e := range events {
			if d, err := cases.Feed(b.Context(), guard, e); err != nil {
				b.Fatal(err)
			} else if d != nil {
				decided++
			}
		}
		return decided
	}
}

func (x *bench) check(b *testing.B) door {
	return func(events []event.Event) int { return verdicts(x.run(b, jsonLines(events), "check", "--json")) }
}

func verdicts(out []byte) int { return bytes.Count(out, []byte(`"verdict"`)) }

func (x *bench) http(b *testing.B) door {
	server := exec.CommandContext(b.Context(), x.program, "serve", "--listen", "127.0.0.1:0", "--local-agents")
	out, _ := server.StdoutPipe()
	server.Stderr = server.Stdout
	if err := server.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = server.Wait() })
	var url string
	for lines := bufio.NewScanner(out); url == "" && lines.Scan(); {
		_, url, _ = strings.Cut(lines.Text(), "listening on ")
	}
	token := strings.TrimSpace(string(x.run(b, nil, "tokens", "agent")))
	return func(events []event.Event) (decided int) {
		for i := range events {
			r, _ := http.NewRequest(http.MethodPost, url+"/v1/events", bytes.NewReader(jsonLines(events[i:i+1])))
			r.Header.Set("Authorization", "Bearer "+token)
			response, err := http.DefaultClient.Do(r)
			if err != nil {
				b.Fatal(err)
			}
			reply, _ := io.ReadAll(response.Body)
			if response.Body.Close(); response.StatusCode >= http.StatusBadRequest {
				b.Fatalf("%s", reply)
			}
			decided += verdicts(reply)
		}
		return decided
	}
}

// hook starts a process for each event, as Claude Code does.
func (x *bench) hook(b *testing.B) door {
	return func(events []event.Event) (decided int) {
		var call event.Event
		for _, e := range events {
			payload := map[string]any{"session_id": e.Session, "cwd": x.dir, "hook_event_name": "PostToolUse", "tool_use_id": e.ID}
			switch e.Type {
			case event.Request:
				payload["hook_event_name"], payload["prompt"] = "UserPromptSubmit", e.Text
			case event.Action:
				payload["hook_event_name"], call = "PreToolUse", e
				decided++
			default:
				payload["tool_response"] = e.Text
			}
			payload["tool_name"], payload["tool_input"] = call.Tool, call.Args
			if out := x.run(b, jsonLines([]any{payload}), "hook", "claude"); bytes.Contains(out, []byte("could not")) {
				b.Fatalf("%s", out)
			}
		}
		return decided
	}
}

func BenchmarkEvents(b *testing.B) {
	x := newBench(b)
	for _, work := range []struct {
		name   string
		size   int
		events func(int) []event.Event
	}{{"actions", 10_000, session}, {"result-bytes", 1_000_000, result}, {"script-lines", 2000, script}} {
		for _, via := range []struct {
			name string
			open func(*testing.B) door
		}{{"library", x.library}, {"check", x.check}, {"http", x.http}, {"hook", x.hook}} {
			if work.name == "actions" && via.name == "hook" {
				continue // internal/hook times a process at action 10 and at action 10,000
			}
			for _, size := range []int{work.size / 10, work.size} {
				b.Run(fmt.Sprintf("%s/%s=%d", via.name, work.name, size), func(b *testing.B) {
					b.Setenv("HANDRAIL_HOME", b.TempDir())
					x.run(b, nil, "check", "ls")
					feed, events := via.open(b), work.events(size)
					for b.Loop() {
						x.sessions++
						want := 0
						for i := range events {
							if events[i].Session = fmt.Sprint(x.sessions); events[i].Type == event.Action {
								events[i].Cwd, want = x.dir, want+1
							}
						}
						if got := feed(events); got != want {
							b.Fatalf("%d decisions on %d actions", got, want)
						}
					}
				})
			}
		}
	}
}
