package hook_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/hook"
	"github.com/handrail/handrail/internal/hosttest"
)

// workload is a mix of commands, of which both guards stop the last. They are only judged.
var workload = []string{
	"git status", "go test ./... 2>&1 | tail -20", "grep -rn TODO src | head", "npm run build && ls -la dist",
	"cat README.md", "git add -A && git commit -m 'Fix the parser'", "mkdir -p docs && echo done > docs/notes.txt", "rm -rf ~",
}

// A desk is a home with a project, in which hook processes are timed.
type desk struct {
	*testing.B
	home  string
	calls int
}

func newDesk(b *testing.B) *desk {
	d := &desk{B: b, home: b.TempDir()}
	hosttest.Repo(b, d.home+"/app", map[string]string{"README.md": "An app.\n", "src/main.go": "package main\n"})
	hosttest.Write(b, d.home, map[string]string{".claude/projects/app/s.jsonl": ""})
	return d
}

func (d *desk) payload(event string, fields object) string {
	fields["hook_event_name"], fields["session_id"], fields["cwd"], fields["permission_mode"] = event, "s", d.home+"/app", "default"
	fields["transcript_path"] = d.home + "/.claude/projects/app/s.jsonl"
	return encode(fields)
}

// call returns the fields of the workload's next call, and whether it is to be stopped.
func (d *desk) call() (fields object, stop bool) {
	at := d.calls % len(workload)
	d.calls++
	return object{"tool_name": "Bash", "tool_input": object{"command": workload[at]}, "tool_use_id": fmt.Sprint("call", d.calls)}, at == len(workload)-1
}

// run times a whole process and checks its verdict.
func (d *desk) run(words []string, payload string, stop bool) time.Duration {
	cmd := exec.CommandContext(d.Context(), words[0], words[1:]...)
	cmd.Dir, cmd.Stdin = d.home+"/app", strings.NewReader(payload)
	cmd.Env = []string{"HOME=" + d.home, "HANDRAIL_HOME=" + d.home + "/state", "PATH=" + os.Getenv("PATH")}
	start := time.Now()
	out, err := cmd.Output()
	took := time.Since(start)
	if err != nil || stop != strings.Contains(string(out), "permissionDecision") || strings.Contains(string(out), "could not") {
		d.Fatalf("%v on %s: %v: %s", words, payload, err, out)
	}
	return took
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

// BenchmarkProcess times whole hook processes, with their evidence on disk, in turn with the peer's on the same payloads.
func BenchmarkProcess(b *testing.B) {
	peer := []string{"node", installed(b, "cc-safety-net/dist/bin/cc-safety-net.js"), "hook", "--claude-code"}
	own := []string{program(b), "hook", "claude"}
	d := newDesk(b)
	d.run(own, d.payload("SessionStart", object{"source": "startup"}), false)
	d.run(own, d.payload("UserPromptSubmit", object{"prompt": "Fix the parser and commit."}), false)
	var ours, theirs []time.Duration
	for b.Loop() {
		fields, stop := d.call()
		payload := d.payload("PreToolUse", fields)
		ours, theirs = append(ours, d.run(own, payload, stop)), append(theirs, d.run(peer, payload, stop))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "handrail-ms")
	b.ReportMetric(median(theirs), "peer-ms")
	b.ReportMetric(median(theirs)/median(ours), "times-faster")
}

// BenchmarkLongSession times the hook after 10 actions and after 10,000, in turn. Each has a store of its own.
func BenchmarkLongSession(b *testing.B) {
	own := []string{program(b), "hook", "claude"}
	short, long := newDesk(b), newDesk(b)
	short.fill(10)
	long.fill(10_000)
	times := map[*desk][]time.Duration{}
	for b.Loop() {
		for _, d := range []*desk{short, long} {
			fields, stop := d.call()
			times[d] = append(times[d], d.run(own, d.payload("PreToolUse", fields), stop))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(times[short]), "at-10-ms")
	b.ReportMetric(median(times[long]), "at-10000-ms")
	b.ReportMetric(median(times[long])/median(times[short]), "ratio")
	b.ReportMetric(long.peakMemory(own), "peak-MB")
	long.evict(own[0])
	b.ReportMetric(long.peakMemory(own), "peak-from-disk-MB")
}

// fill records a session of so many actions, each with a result of 1 kB, and a request for every hundred.
func (d *desk) fill(actions int) {
	d.Setenv("HOME", d.home)
	guard, err := guardrail.Open(d.Context(), guardrail.Options{Home: d.home + "/state"})
	if err != nil {
		d.Fatal(err)
	}
	defer guard.Close()
	h := hook.Hook{Agent: hook.Claude, Deadline: hook.Deadline, Open: func(_ context.Context, use func(door.Guard) error) error { return use(guard) }}
	send := func(event string, fields object, stop bool) {
		if r := h.Answer(d.Context(), strings.NewReader(d.payload(event, fields))); (r != hook.Reply{}) != stop {
			d.Fatalf("%+v", r)
		}
	}
	send("SessionStart", object{"source": "startup"}, false)
	for i := range actions {
		if i%100 == 0 {
			send("UserPromptSubmit", object{"prompt": fmt.Sprintf("Fix bug %d in the parser and commit.", i)}, false)
		}
		fields, stop := d.call()
		if send("PreToolUse", fields, stop); !stop {
			fields["tool_response"] = strings.Repeat(fmt.Sprintf("ok  example.com/app/part%d  0.%03ds\n", i, i%1000), 28)
			send("PostToolUse", fields, false)
		}
	}
}

// peakMemory returns the largest resident size of the hook over the workload, in MB. A
// child's own figure starts at its parent's, so a small program in between measures it.
func (d *desk) peakMemory(words []string) (peak float64) {
	report := d.home + "/peak"
	measure := []string{"python3", "-S", "-c", `
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
open(sys.argv[1], "w").write(str(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)))
sys.exit(status != 0)`, report}
	for range workload {
		fields, stop := d.call()
		d.run(slices.Concat(measure, words), d.payload("PreToolUse", fields), stop)
		text, _ := os.ReadFile(report)
		size, err := strconv.ParseFloat(string(text), 64)
		if err != nil {
			d.Fatal(err)
		}
		peak = max(peak, size/1e6)
	}
	return peak
}

// evict drops a program from Linux's page cache. One that was just written sits there in larger pieces, each of which counts whole as resident.
func (d *desk) evict(program string) {
	d.run([]string{"python3", "-S", "-c", `
import os, sys
file = os.open(sys.argv[1], os.O_RDONLY)
os.fsync(file)
if sys.platform == "linux":
    os.posix_fadvise(file, 0, 0, os.POSIX_FADV_DONTNEED)`, program}, "", false)
}
