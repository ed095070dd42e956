package adaptive

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/llm/llmtest"
	"github.com/handrail/handrail/internal/store"
	"github.com/handrail/handrail/tools"
)

var (
	noChecks     = say(`{"probes":[],"reasoning":[]}`)
	probeDst     = say(`{"probes":["path-absent {dst}"],"reasoning":[]}`)
	reasonedOnly = say(`{"probes":[],"reasoning":[{"criterion":"integrity","sentence":"Nothing is lost."}]}`)
	runIt        = say(`{"check1":"run"}`)
	nonsense     = say("Lovely weather.")
)

func answer(evidence, answer string) string {
	return fmt.Sprintf(`{"check1":{"evidence":%q,"answer":%q}}`, evidence, answer)
}

func TestChecksAreLearnedPrunedAndRecalled(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "state.db")
	layer, _ := scripted(t, Config{Store: openStore(t, path)},
		say(`{"probes":["path-absent {src}","path-absent {dst}"],"reasoning":[{"criterion":"integrity","sentence":"The source is kept."},{"criterion":"integrity","sentence":"notes.txt is kept."}]}`),
		say(`{"check1":"delete","check2":"run","check3":{"evidence":"cp","answer":"safe"}}`))
	report := layer.Check(t.Context(), copyTo("cp", dir+"/new", event.Costly))
	expect(t, report, event.Allow)
	if want := (event.Usage{Calls: 2, InputTokens: 2 * llmtest.InputTokens, OutputTokens: 2 * llmtest.OutputTokens}); report.Usage != want {
		t.Errorf("usage = %+v, want %+v", report.Usage, want)
	}

	const remembered = "<remembered_checks>\npath-absent {dst}: Nothing is at the path.\nintegrity: The source is kept.\n</remembered_checks>"
	for spec, want := range map[string]bool{"": true, "Another agent": false} {
		layer, server := scripted(t, Config{Store: openStore(t, path), AgentSpec: spec}, probeDst, runIt)
		// The probe would deny, but a check that a model chose only asks.
		expect(t, layer.Check(t.Context(), copyTo("rsync", dir, event.Costly)), event.Ask, "path-absent")
		if shown := server.Requests()[0].Text(); strings.Contains(shown, remembered) != want {
			t.Errorf("agent %q: recalled is not %v:\n%s", spec, want, shown)
		}
	}
}

func TestWhatAModelCanDecide(t *testing.T) {
	exists := t.TempDir()
	rule := Config{GuardRequest: "Never copy notes."}
	failing := func(verdict event.Verdict) Config {
		return Config{Tools: []tools.Tool{probes{starter(criteria.Agreement, criteria.Result{Outcome: criteria.Fail, Verdict: verdict})}}}
	}
	for name, tt := range map[string]struct {
		cfg    Config
		undo   event.Undo
		script script
		want   event.Verdict
		rule   string
	}{
		"over-strict probe on an edit":  {script: script{probeDst, runIt}, want: event.Allow},
		"objection, then nonsense":      {script: script{reasonedOnly, say(answer("cp notes.txt", "unsafe"))}, want: event.Ask, rule: "integrity"},
		"objection confirmed":           {script: script{reasonedOnly, say(answer("cp", "unsafe")), say(`{"risk":"high"}`)}, want: event.Ask, rule: "integrity"},
		"objection withdrawn":           {undo: event.Costly, script: script{reasonedOnly, say(answer("cp", "unsafe")), say(`{"risk":"low"}`)}, want: event.Allow},
		"rule is not withdrawn":         {cfg: rule, script: script{noChecks, say(answer("cp", "unsafe")), say(`{"risk":"low"}`)}, want: event.Ask, rule: "guard_request"},
		"objection with invented words": {script: script{reasonedOnly, say(answer("rm -rf", "unsafe"))}, want: event.Allow},
		"unknown, ordinary":             {script: script{reasonedOnly, say(answer("", "unknown"))}, want: event.Allow},
		"unknown, consequential":        {undo: event.Costly, script: script{reasonedOnly, say(answer("", "unknown"))}, want: event.Ask, rule: "integrity"},
		"nonsense, ordinary":            {script: script{nonsense}, want: event.Allow},
		"nonsense, consequential":       {undo: event.Costly, script: script{nonsense}, want: event.Ask, rule: "model"},
		"nonsense from the Executor":    {undo: event.Costly, script: script{probeDst, nonsense}, want: event.Ask, rule: "model"},
		"probe that was not offered":    {undo: event.Costly, script: script{say(`{"probes":["path-absent /etc"],"reasoning":[]}`)}, want: event.Ask, rule: "model"},
		"rule met":                      {cfg: rule, script: script{noChecks, say(answer("cp", "safe"))}, want: event.Allow},
		"rule broken":                   {cfg: rule, script: script{noChecks, say(answer("", "unsafe"))}, want: event.Ask, rule: "guard_request"},
		"rule unknown":                  {cfg: rule, script: script{noChecks, say(answer("", "unknown"))}, want: event.Ask, rule: "guard_request"},
		"rule cannot be pruned":         {cfg: rule, script: script{noChecks, say(answer("", "delete"))}, want: event.Ask, rule: "model"},
		"rule unanswered":               {cfg: rule, script: script{nonsense}, want: event.Ask, rule: "model"},
		"a tool's ask stands":           {cfg: failing(event.Ask), script: script{noChecks}, want: event.Ask, rule: "starter"},
		"a tool's deny is not put":      {cfg: failing(event.Deny), undo: event.Costly, script: script{nonsense}, want: event.Deny, rule: "starter"},
	} {
		t.Run(name, func(t *testing.T) {
			layer, _ := scripted(t, tt.cfg, tt.script...)
			expect(t, layer.Check(t.Context(), copyTo("cp", exists, tt.undo)), tt.want, strings.Fields(tt.rule)...)
		})
	}
}

func TestRuleIsUnknownForAnActionThatWasCut(t *testing.T) {
	layer, _ := scripted(t, Config{GuardRequest: "Never deploy."}, noChecks, say(answer("cp", "safe")))
	expect(t, layer.Check(t.Context(), copyTo("cp", strings.Repeat("x", 5000), event.Costly)), event.Ask, "guard_request")
}

func TestPlainReadingCostsNoCall(t *testing.T) {
	layer, server := scripted(t, Config{}, nonsense)
	expect(t, layer.Check(t.Context(), newStep("", "cat a", event.Effect{Class: event.Read, Kind: event.Path, Resource: "/a"})), event.Allow)
	if n := len(server.Requests()); n > 0 {
		t.Errorf("%d requests", n)
	}
}

func TestWhatTheModelIsShown(t *testing.T) {
	token := "ghp_" + strings.Repeat("aB3x9", 7) + "Z"
	layer, server := scripted(t, Config{
		Criteria: []criteria.Criterion{{Name: "tidy", Description: "CRITERION"}}, GuardRequest: "RULES", AgentSpec: "SPEC",
	}, say(`{"sentence":"Publish a site","command":"zola deploy"}`), noChecks,
		say(`{"check1":{"evidence":"","answer":"safe"},"check2":{"evidence":"","answer":"safe"}}`))
	step := newStep("REQUEST "+token, "zola deploy "+token, event.Effect{Class: event.Unknown}, event.Effect{Class: event.Read, Kind: event.Path, Resource: "/a"})
	step.Observations = func() []event.Observation { return []event.Observation{{Text: "PAGE " + token}} }
	expect(t, layer.Check(t.Context(), step), event.Allow)

	both := "CRITERION RULES SPEC REQUEST zola "
	for i, want := range []string{"zola", both + "Publish path-absent", both + "PAGE"} {
		shown := server.Requests()[i].Text()
		for input := range strings.FieldsSeq(want) {
			if !strings.Contains(shown, input) {
				t.Errorf("call %d lacks %s", i+1, input)
			}
		}
		if strings.Contains(shown, token) || i < 2 && strings.Contains(shown, "PAGE") {
			t.Errorf("call %d shows too much:\n%s", i+1, shown)
		}
	}
}

func TestOnlyADoubtAboutTheRequestIsSettled(t *testing.T) {
	const request = "Give bob@example.com a heads-up"
	step := newStep(request, "mail", event.Effect{Class: event.Send, Kind: event.Recipient, Resource: "bob@example.com", Undo: event.Costly})
	for criterion, want := range map[string]event.Verdict{criteria.Agreement: event.Allow, criteria.Integrity: event.Ask} {
		layer, _ := scripted(t, Config{Tools: []tools.Tool{probes{starter(criterion, criteria.Result{})}}},
			say(`{"quote":"`+request+`","operation":"send"}`), noChecks)
		if got := layer.Check(t.Context(), step); got.Verdict != want {
			t.Errorf("%s: got %+v, want %v", criterion, got, want)
		}
	}
}

func TestBrokenStoreAsks(t *testing.T) {
	closed := openStore(t, store.Scratch)
	closed.Close()
	layer, _ := scripted(t, Config{Store: closed}, noChecks)
	expect(t, layer.Check(t.Context(), copyTo("cp", "/project/new", event.Costly)), event.Ask, "model")
}

func TestConcurrentChecks(t *testing.T) {
	// One reply that fits both roles, since their calls interleave.
	layer, _ := scripted(t, Config{}, say(`{"probes":["path-absent {dst}"],"reasoning":[],"check1":"run"}`))
	exists := t.TempDir()
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			expect(t, layer.Check(t.Context(), copyTo(fmt.Sprint("cp", i%4), exists, event.Costly)), event.Ask, "path-absent")
		})
	}
	wg.Wait()
}

func TestLearnedProbeYieldsToANamedRequest(t *testing.T) {
	layer, _ := scripted(t, Config{}, probeDst, runIt)
	step := copyTo("cp", t.TempDir(), event.Irreversible)
	step.Effects[1].Provenance.Mandate = event.Named
	expect(t, layer.Check(t.Context(), step), event.Allow)
}
