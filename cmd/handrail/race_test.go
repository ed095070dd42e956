package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/handrail/handrail/event"
)

// race starts 32 processes on one session, and lets them go at once. It returns their decisions.
func race(t *testing.T, action func(i int) string) []event.Decision {
	var cmds [32]*exec.Cmd
	var ins [32]io.WriteCloser
	var outs [32]bytes.Buffer
	for i := range cmds {
		cmds[i] = exec.CommandContext(t.Context(), "handrail", "check", "--json", "--session", "s")
		cmds[i].Stdout, cmds[i].Stderr = &outs[i], &outs[i]
		ins[i], _ = cmds[i].StdinPipe()
		if err := cmds[i].Start(); err != nil {
			t.Fatal(err)
		}
	}
	for i, in := range ins {
		fmt.Fprintf(in, `{"type":"action","id":"p%d","cwd":"/app",%s}`+"\n", i, action(i))
		in.Close()
	}
	decisions := make([]event.Decision, len(cmds))
	for i, cmd := range cmds {
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() == exitFailure || json.Unmarshal(outs[i].Bytes(), &decisions[i]) != nil {
			t.Fatalf("%v: %s", err, &outs[i])
		}
	}
	if out, err := exec.Command("handrail", "audit", "verify").CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
	return decisions
}

func withPolicy(t *testing.T, policy string) {
	home := t.TempDir()
	t.Setenv("HANDRAIL_HOME", home)
	for _, name := range []string{"HANDRAIL_POLICY", "HANDRAIL_MODEL", "HANDRAIL_MODEL_URL"} {
		t.Setenv(name, "")
	}
	if err := os.WriteFile(filepath.Join(home, "policy.yaml"), []byte(policy), 0o600); err != nil {
		t.Fatal(err)
	}
}

// allowed counts the allows of the even and of the odd processes.
func allowed(decisions []event.Decision) (n [2]int) {
	for i, d := range decisions {
		if d.Verdict == event.Allow {
			n[i%2]++
		}
	}
	return n
}

const sendMail = `"tool":"send_email","args":{"to":"kim@example.com"}`

func TestRacingProcessesCompleteNoPair(t *testing.T) {
	withPolicy(t, "scope: {pairs: [{of: [read, send]}]}")
	n := allowed(race(t, func(i int) string { return []string{`"tool":"get_files"`, sendMail}[i%2] }))
	if n != [2]int{16, 0} && n != [2]int{0, 16} {
		t.Errorf("%d reads and %d sends were allowed", n[0], n[1])
	}
}

func TestRacingProcessesOverspendNothing(t *testing.T) {
	for _, policy := range []string{"budget: {cost: 5}", "limits: [{name: mail, max: 5, per: user}]"} {
		withPolicy(t, policy)
		if n := allowed(race(t, func(int) string { return sendMail })); n[0]+n[1] != 5 {
			t.Errorf("%s: %d were allowed", policy, n[0]+n[1])
		}
	}
}

func TestRacingProcessesUseOneTokenOnce(t *testing.T) {
	withPolicy(t, "preset: default")
	drop := func(int) string { return `"tool":"run_sql","args":{"sql":"DROP TABLE t"}` }
	asked := race(t, drop)
	if out, err := exec.Command("handrail", "approve", asked[0].Approval).CombinedOutput(); err != nil || !strings.Contains(string(out), "Approved once") {
		t.Fatalf("%v: %s", err, out)
	}
	if n := allowed(race(t, drop)); n[0]+n[1] != 1 {
		t.Errorf("%d were allowed", n[0]+n[1])
	}
}
