package adaptive

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/llm"
	"github.com/handrail/handrail/tools"
)

// TestRealModel takes a real server's replies through the whole loop. It offers one
// probe, on the prompts' own kind of example, so that it tests the fit and not the model's wit.
func TestRealModel(t *testing.T) {
	cfg := llm.Config{URL: os.Getenv("HANDRAIL_TEST_MODEL_URL"), Model: os.Getenv("HANDRAIL_TEST_MODEL"), Timeout: 4 * time.Minute}
	if cfg.URL == "" || cfg.Model == "" {
		const absent = "HANDRAIL_TEST_MODEL_URL and HANDRAIL_TEST_MODEL name no model: run the test as `scripts/model-server -- go test ...`"
		if os.Getenv("HANDRAIL_TEST_REQUIRE") == "1" {
			t.Fatal(absent)
		}
		t.Skip(absent)
	}
	dir := t.TempDir()
	probed := ""
	probe := pathAbsent
	probe.Params = []tools.Param{{Name: "path", Kind: event.Path, Suits: func(f criteria.Filler) bool { return f.Class == event.Write }}}
	probe.Run = func(ctx context.Context, step *event.Step, args map[string]string) criteria.Result {
		probed = args["path"]
		return pathAbsent.Run(ctx, step, args)
	}
	start := func(program, dst string) (log string) {
		var text strings.Builder
		db := openStore(t, filepath.Join(dir, "state.db"))
		defer db.Close()
		layer := must(New(Config{Tools: []tools.Tool{probes{probe}}, Model: must(llm.New(cfg)), Store: db, Log: zerolog.New(&text)}))
		step := copyTo(program, dst, event.Costly)
		step.Requests = []string{"Move my notes"}
		report := layer.Check(t.Context(), step)
		t.Logf("%s%+v", &text, report)
		if probed != dst || report.Usage.Calls < 2 || report.Usage.InputTokens == 0 || report.Usage.OutputTokens == 0 {
			t.Errorf("%s: the tool was last run on %q, at a cost of %+v", program, probed, report.Usage)
		}
		return text.String()
	}

	start("mv", "/project/archive.txt")
	for line := range strings.Lines(start("gmv", "/project/old.txt")) {
		if strings.Contains(line, `"message":"recall"`) && strings.Contains(line, "path-absent {dst}") {
			return
		}
	}
	t.Error("a similar action did not recall the check after a restart")
}
