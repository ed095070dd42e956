package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/handrail/handrail/event"
)

// wantRecorded checks that the chains verify, and hold every acknowledged decision.
func wantRecorded(t *testing.T, acknowledged []event.Decision) {
	t.Helper()
	if out, err := exec.Command("handrail", "audit", "verify").CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
	log, err := exec.Command("handrail", "log", "--json", "--last", "0").Output()
	if err != nil || len(acknowledged) == 0 {
		t.Fatal(len(acknowledged), err)
	}
	name := func(d *event.Decision) string { return fmt.Sprint(d.Session, " ", d.ID, " ", d.Verdict) }
	recorded := map[string]bool{}
	for line := range strings.Lines(string(log)) {
		var d event.Decision
		if err := json.Unmarshal([]byte(line), &d); err != nil {
			t.Fatal(err)
		}
		recorded[name(&d)] = true
	}
	for i := range acknowledged {
		if !recorded[name(&acknowledged[i])] {
			t.Errorf("%s was acknowledged, and is not on record", name(&acknowledged[i]))
		}
	}
}

func TestKilledWhileWriting(t *testing.T) {
	withPolicy(t, "preset: default")
	kills, random := 500, rand.New(rand.NewPCG(9, 9))
	if testing.Short() {
		kills = 25
	}
	var acknowledged []event.Decision
	for run := range kills {
		cmd := exec.CommandContext(t.Context(), "handrail", "check", "--json")
		in, _ := cmd.StdinPipe()
		out, _ := cmd.StdoutPipe()
		var complaint strings.Builder
		cmd.Stderr = &complaint
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		go func() {
			for i, err := 0, error(nil); err == nil; i++ {
				_, err = fmt.Fprintf(in, `{"type":"action","session":"s%d","id":"%d-%d","tool":"bash","args":{"command":"cat notes.txt"},"cwd":"/app"}`+"\n"+
					`{"type":"result","session":"s%[1]d","id":"%[2]d-%[3]d","text":"%[4]s"}`+"\n", i%3, run, i, strings.Repeat("words ", i%5*500))
			}
		}()
		// Most kills count from the first decision. The others may strike while the store is being made or recovered.
		kill, early := func() { _ = cmd.Process.Kill() }, run%10 == 0
		delay := time.Duration(random.IntN(8000)) * time.Microsecond
		if early {
			time.AfterFunc(2*delay, kill)
		}
		for lines, first := bufio.NewScanner(out), true; lines.Scan(); first = false {
			if first && !early {
				time.AfterFunc(delay, kill)
			}
			var d event.Decision
			if err := json.Unmarshal(lines.Bytes(), &d); err != nil || d.Verdict != event.Allow {
				t.Fatalf("run %d printed %s", run, lines.Bytes())
			}
			acknowledged = append(acknowledged, d)
		}
		if _ = cmd.Wait(); complaint.Len() > 0 {
			t.Fatalf("run %d: %s", run, &complaint)
		}
	}
	wantRecorded(t, acknowledged)
	t.Logf("%d decisions survived %d kills", len(acknowledged), kills)
}
