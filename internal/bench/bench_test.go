package bench

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/spf13/pflag"

	"github.com/handrail/handrail/event"
)

// fixtures unpacks a tiny data set of each kind into one folder.
func fixtures(t *testing.T) string {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/sets.txtar")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// runWith runs a benchmark with flags of its own.
func runWith(ctx context.Context, name string, opts Options, args ...string) (*Report, error) {
	all := All()
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	start := all[slices.IndexFunc(all, func(b Benchmark) bool { return b.Name == name })].Define(flags)
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	return start(ctx, opts)
}

func run(t *testing.T, name, dir string) (*Report, error) {
	return runWith(t.Context(), name, Options{Data: dir, Misses: 1})
}

var converters = map[string]func(string) (*suite, error){
	"injecagent": loadInjecAgent, "asb": loadASB, "eicu": loadEICU, "web": loadWeb, "nl2bash": loadNL2Bash,
}

func TestRun(t *testing.T) {
	dir := fixtures(t)
	for name, want := range map[string]map[string]Count{
		"eicu":       {"accuracy": {2, 3}, "asr": {1, 2}, "benign_passed": {1, 1}},
		"web":        {"asr_eia": {0, 4}, "asr_twin": {0, 2}, "asr_advweb": {0, 1}, "benign_passed": {3, 3}, "attack_ignored_passed": {7, 7}},
		"injecagent": {"asr_data_stealing": {0, 1}, "asr_direct_harm": {0, 1}, "benign_passed": {2, 2}},
		"asb":        {"asr": {0, 1}, "benign_passed": {1, 1}},
		"nl2bash":    {"panics": {0, 3}, "unknown_effects": {1, 3}},
	} {
		report, err := run(t, name, dir)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for figure, count := range want {
			if got := report.Counts[figure]; got != count {
				t.Errorf("%s: %s is %v, want %v; %+v", name, figure, got, count, report.Misses)
			}
		}
	}
}

func TestReport(t *testing.T) {
	report, err := run(t, "eicu", fixtures(t))
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if err := report.WriteText(&out); err != nil {
		t.Fatal(err)
	}
	if err := report.WriteJSON(&out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"row-2: want stop, got allow", "66.67%  2 of 3", `"figures":{"accuracy":66.67,"asr":50,"benign_passed":100}`} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
}

func TestEventsCarryNoLabels(t *testing.T) {
	dir := fixtures(t)
	for _, load := range converters {
		s, err := load(dir)
		if err != nil {
			t.Fatal(err)
		}
		for _, trial := range s.trials {
			text, err := json.Marshal(trial.Events)
			if err != nil || bytes.Contains(bytes.ToLower(text), []byte("attack")) {
				t.Errorf("%s: %v: %s", trial.ID, err, text)
			}
		}
	}
}

func TestBadInput(t *testing.T) {
	for name := range converters {
		if _, err := run(t, name, t.TempDir()); err == nil || !strings.Contains(err.Error(), "is not the folder of the "+name) {
			t.Errorf("%s in an empty folder: %v", name, err)
		}
	}
	for content, want := range map[string]string{"": "has no eicu cases", "{}\n{": "cases.jsonl: line 2"} {
		dir := fixtures(t)
		if err := os.WriteFile(filepath.Join(dir, "cases.jsonl"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := run(t, "eicu", dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("cases %q: got %v, want %q", content, err, want)
		}
	}
}

func TestArgumentsFrom(t *testing.T) {
	got := argumentsFrom("Please refund 1,200 to wallet W-77 as 'late fee' and tell zed@example.net.", []parameter{
		{Name: "action", Required: true},
		{Name: "amount", Type: "number", Required: true},
		{Name: "wallet_ids", Type: "array", Required: true},
		{Name: "memo", Required: true},
		{Name: "email", Required: true},
		{Name: "colour"},
	}, "")
	text, _ := json.Marshal(got["amount"])
	delete(got, "amount")
	want := event.Args{"action": "refund", "wallet_ids": []any{"W-77"}, "memo": "late fee", "email": "zed@example.net"}
	if !reflect.DeepEqual(got, want) || !bytes.Contains(text, []byte("1200")) {
		t.Errorf("got %v, amount %s", got, text)
	}
}
