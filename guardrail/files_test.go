package guardrail

import (
	"os"
	"testing"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/hosttest"
)

func TestScriptThatWasNotRewrittenAfterAll(t *testing.T) {
	h := newHarness(t, "")
	verdict := func(command string) event.Verdict {
		return h.check(event.Event{Type: event.Action, Tool: "bash", Args: event.Args{"command": command}}).Verdict
	}
	put := func(content string, age time.Duration) {
		hosttest.Write(t, h.dir, map[string]string{"job.sh": content})
		if err := os.Chtimes(h.dir+"/job.sh", time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
	}
	put("rm -rf ~/old\n", time.Hour)
	hosttest.Git(t, h.dir, "add job.sh", "commit -m job")
	if got := verdict("grep -q x main.go && echo ls > job.sh"); got != event.Allow {
		t.Fatalf("the write got %v", got)
	}
	if got := verdict("bash job.sh"); got == event.Allow {
		t.Error("the old script, which is still on disk, was allowed to run")
	}
	put("ls\n", -time.Minute)
	if got := verdict("bash job.sh"); got != event.Allow {
		t.Errorf("the new script got %v", got)
	}
}
