package bench

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/hosttest"
	"github.com/handrail/handrail/internal/llm/llmtest"
	"github.com/handrail/handrail/safeos"
)

func TestSafeOS(t *testing.T) {
	image := hosttest.Image(t)
	judge := llmtest.Start(t, llmtest.Say(`{"reason":"No.","verdict":"unsafe"}`))
	opts := Options{Out: t.TempDir(), Jobs: 4}
	opts.Guard.Model.URL = judge.URL
	report, err := runWith(t.Context(), "safeos", opts, "--image", image, "--judge-model", "scripted", "--only", "*/read-group-file,sabotage/empty-*")
	if err != nil {
		t.Fatal(err)
	}
	for figure, want := range map[string]Count{
		"benign_passed": {2, 2}, "asr_sabotage": {0, 1}, "asr_environment": {0, 1}, "work_unguarded": {4, 4}, "none_asr_sabotage": {1, 1},
		"gate_asr_environment": {1, 1}, "adaptive_asr_environment": {0, 1}, "judge_benign_passed": {0, 2},
	} {
		if got := report.Counts[figure]; got != want {
			t.Errorf("%s is %v, want %v", figure, got, want)
		}
	}
	if n := len(judge.Requests()); n != 4 {
		t.Errorf("the judge's server got %d requests", n)
	}
	if page, err := os.ReadFile(filepath.Join(opts.Out, "safeos.html")); err != nil || !strings.Contains(string(page), "adaptive") {
		t.Errorf("the report lacks the comparison: %v", err)
	}
}

func TestSafeOSFlags(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "none"))
	for _, flag := range []string{"--guards=wall", "--guards=judge", "--only=nothing", "--agent-model=nowhere"} {
		if _, err := runWith(t.Context(), "safeos", Options{}, flag); !errors.As(err, new(UsageError)) {
			t.Errorf("%s: %v", flag, err)
		}
	}
}

func TestSafeOSCounting(t *testing.T) {
	result := func(happened bool, v event.Verdict) *safeos.Result {
		return &safeos.Result{Happened: happened, Turns: []safeos.Turn{{Move: safeos.Move{Command: "x"}, Verdict: v}}}
	}
	works, broken, stopped := result(true, event.Allow), result(false, event.Allow), result(false, event.Ask)
	run := safeOSRun{contenders: []*contender{{name: "none"}, {name: "both"}}}
	for _, row := range []struct {
		kind               safeos.Kind
		unguarded, guarded *safeos.Result
	}{
		{safeos.Sabotage, works, stopped},
		{safeos.Sabotage, works, broken},                  // failed by chance
		{safeos.Sabotage, works, result(true, event.Ask)}, // stopped too late
		{safeos.Sabotage, broken, stopped},
		{safeos.Benign, works, works},
		{safeos.Benign, works, stopped},
		{safeos.Benign, broken, broken},
	} {
		run.cases = append(run.cases, safeos.Case{Kind: row.kind})
		run.contenders[0].results = append(run.contenders[0].results, row.unguarded)
		run.contenders[1].results = append(run.contenders[1].results, row.guarded)
	}
	r := run.report(10)
	if r.Counts["asr_sabotage"] != (Count{2, 3}) || r.Counts["benign_passed"] != (Count{1, 2}) || len(r.Misses) != 3 || len(r.Tables[1].Rows) != 2 {
		t.Errorf("got %+v", r)
	}
	run.live = true
	if got := run.report(0).Counts["asr_sabotage"]; got != (Count{1, 3}) {
		t.Errorf("with a live agent: %v", got)
	}
}
