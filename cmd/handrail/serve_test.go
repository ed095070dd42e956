//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/handrail/handrail/internal/hosttest"
)

// TestServe drives a server process, and clients with a home of their own.
func TestServe(t *testing.T) {
	home := hosttest.Home(t)
	hosttest.Repo(t, home+"/app", map[string]string{"main.go": "package main\n"})
	hosttest.Write(t, home, map[string]string{"app/draft.txt": "unsaved"})
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "handrail", args...)
		cmd.Dir, cmd.Env = home+"/app", append(os.Environ(), "HANDRAIL_HOME="+home+"/client")
		return cmd
	}
	run := func(want, input string, args ...string) string {
		t.Helper()
		cmd := command(args...)
		cmd.Stdin = strings.NewReader(input)
		out, _ := cmd.CombinedOutput()
		match := regexp.MustCompile(want).FindStringSubmatch(string(out))
		if match == nil {
			t.Fatalf("%v printed %q, want %s", args, out, want)
		}
		return match[len(match)-1]
	}
	run("needs --tls-cert", "", "serve", "--listen", "0.0.0.0:0")
	run("must use https", "", "serve", "--listen", "127.0.0.1:0", "--webhook", "http://hooks.example")

	server := command("serve", "--listen", fmt.Sprint("127.0.0.1:", hosttest.Port(t)), "--home", home+"/server")
	output, _ := server.StdoutPipe()
	server.Stderr = server.Stdout
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	lines := bufio.NewScanner(io.TeeReader(output, &log))
	await := func(text string) string {
		t.Helper()
		for lines.Scan() {
			if _, rest, ok := strings.Cut(lines.Text(), text); ok {
				return rest
			}
		}
		t.Fatalf("the server ended without saying %q:\n%s", text, &log)
		return ""
	}
	t.Setenv("HANDRAIL_SERVER", await("listening on "))
	token := func(args ...string) string {
		return run(`^hr_\S+`, "", append([]string{"tokens", "--home", home + "/server"}, args...)...)
	}
	hook := func(file string) string {
		return `{"hook_event_name":"PreToolUse","session_id":"s","cwd":"` + home + `/app","tool_use_id":"` + file + `","tool_name":"Bash","tool_input":{"command":"rm ` + file + `"}}`
	}
	run("no token for the server", hook("main.go"), "hook", "claude")
	hosttest.Write(t, home, map[string]string{"client/token": token("agent", "--host", "laptop") + "\r\n", "mine": token("approver")})
	run("^$", hook("main.go"), "hook", "claude")
	run("never been committed", hook("draft.txt"), "hook", "claude")

	id := run(`(?s)^(\w+) +session laptop:.*rm draft.txt`, "", "approvals", "--token-file", home+"/mine")
	run("needs the approver token", "", "approve", id)
	run("Approved once", "", "approve", id, "--token-file", home+"/mine")
	run("^$", hook("draft.txt"), "hook", "claude")

	token("approver", "--rotate")
	hosttest.Write(t, home, map[string]string{"server/policy.yaml": "rolls: {}\n"})
	_ = server.Process.Signal(syscall.SIGHUP)
	await("the reload failed")
	run("missing or wrong", "", "approvals", "--token-file", home+"/mine")
	run("^$", hook("main.go"), "hook", "claude")

	_ = server.Process.Signal(syscall.SIGTERM)
	_, _ = io.Copy(&log, output)
	if err := server.Wait(); err != nil || strings.Contains(log.String(), "hr_") {
		t.Errorf("the server ended with %v:\n%s", err, &log)
	}
	run("cannot be reached", hook("main.go"), "hook", "claude")
}
