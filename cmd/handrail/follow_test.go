package main

import (
	"bufio"
	"os/exec"
	"strings"
	"testing"
)

func TestLogFollowsAnotherProcess(t *testing.T) {
	withPolicy(t, "preset: default")
	check := func(command string) {
		if out, err := exec.Command("handrail", "check", command).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	check("echo first")
	follow := exec.CommandContext(t.Context(), "handrail", "log", "--follow")
	out, _ := follow.StdoutPipe()
	if err := follow.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = follow.Wait() })
	lines := bufio.NewScanner(out)
	for _, step := range [][2]string{{"echo first", "echo second"}, {"echo second", "ls"}} {
		if !lines.Scan() || !strings.HasSuffix(lines.Text(), step[0]) {
			t.Fatalf("got %q, want %s", lines.Text(), step[0])
		}
		check(step[1])
	}
}
