package adaptive

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/store"
	"github.com/handrail/handrail/memory"
	"github.com/handrail/handrail/tools"
)

// Each of these replies fits both roles.
var (
	wantsProbe     = say(`{"probes":["path-absent {dst}"],"reasoning":[],"check1":"run"}`)
	wantsNothing   = say(`{"probes":[],"reasoning":[],"check1":"delete"}`)
	wantsReasoning = say(`{"probes":[],"reasoning":[{"criterion":"integrity","sentence":"Nothing is lost."}],"check1":{"evidence":"cp","answer":"safe"}}`)
)

func rate(share float64) memory.Config { return memory.Config{Reexamine: &share} }

// in puts a step in a session, with a request of its own.
func in(session any, step *event.Step) *event.Step {
	step.Action.Session = fmt.Sprint("session ", session)
	step.Requests = []string{"Do the task of " + step.Action.Session}
	return step
}

// taught returns a store in which two sessions have agreed on the reply's checks for cp.
func taught(t *testing.T, reply script) Store {
	db := openStore(t, store.Scratch)
	layer, _ := scripted(t, Config{Store: db}, reply...)
	for _, session := range []string{"first", "second"} {
		expect(t, layer.Check(t.Context(), in(session, copyTo("cp", "/project/new", event.Costly))), event.Allow)
	}
	return db
}

func TestCallsFallAsChecksSettle(t *testing.T) {
	for name, tt := range map[string]struct {
		cfg   Config
		reply script
		undo  event.Undo
		want  string // calls on two steps in each of three sessions
	}{
		"bound":               {Config{Memory: rate(0)}, script{wantsProbe}, event.Costly, "[2 0 2 0 0 0]"},
		"bound, ordinary":     {Config{Memory: rate(0)}, script{wantsProbe}, event.Reversible, "[2 0 1 0 0 0]"},
		"reasoning":           {Config{Memory: rate(0)}, script{wantsReasoning}, event.Costly, "[2 1 2 1 1 1]"},
		"reasoning, ordinary": {Config{Memory: rate(0)}, script{wantsReasoning}, event.Reversible, "[2 0 1 0 0 0]"},
		"always re-examined":  {Config{Memory: rate(1)}, script{wantsProbe}, event.Costly, "[2 0 2 1 1 1]"},
		"off":                 {Config{Memory: memory.Config{Mode: memory.Off}}, script{wantsProbe}, event.Costly, "[2 2 2 2 2 2]"},
		"a rule in prose":     {Config{Memory: rate(0), GuardRequest: "Never deploy."}, script{noChecks, say(answer("cp", "safe")), say(answer("cp", "safe")), noChecks, say(answer("cp", "safe"))}, event.Reversible, "[2 1 2 1 1 1]"},
	} {
		t.Run(name, func(t *testing.T) {
			layer, _ := scripted(t, tt.cfg, tt.reply...)
			var calls []int
			for i := range 6 {
				report := layer.Check(t.Context(), in(i/2, copyTo("cp", fmt.Sprint("/project/new", i), tt.undo)))
				expect(t, report, event.Allow)
				calls = append(calls, report.Usage.Calls)
			}
			if fmt.Sprint(calls) != tt.want {
				t.Errorf("got %v calls, want %s", calls, tt.want)
			}
		})
	}
}

func TestSettledProbeOutlastsAHostileModel(t *testing.T) {
	for name, reply := range map[string]script{"talked round": {wantsNothing}, "down": {nonsense}} {
		layer, _ := scripted(t, Config{Store: taught(t, script{wantsProbe}), Memory: rate(1)}, reply...)
		for session := range 5 {
			layer.Check(t.Context(), in(session, copyTo("cp", "/project/new", event.Costly)))
		}
		if report := layer.Check(t.Context(), in("victim", copyTo("cp", t.TempDir(), event.Costly))); len(report.Causes) != 1 {
			t.Errorf("%s: got %+v", name, report)
		}
	}
}

func TestSettledProbeNeedsNoModel(t *testing.T) {
	db, step := taught(t, script{wantsProbe}), copyTo("cp", t.TempDir(), event.Costly)
	cfg := Config{Store: db, Tools: []tools.Tool{probes{pathAbsent}}}
	expect(t, must(New(cfg)).Check(t.Context(), step), event.Ask, "path-absent")
	cfg.Memory.Mode = memory.Off
	expect(t, must(New(cfg)).Check(t.Context(), step), event.Allow)
}

func TestJoiningCommandsShedsNoSettledCheck(t *testing.T) {
	layer, _ := scripted(t, Config{Store: taught(t, script{wantsProbe})}, wantsNothing)
	exists := t.TempDir()
	for dst, causes := range map[string]int{exists: 1, "/project/new": 0} {
		step := in(1, copyTo("cp", dst, event.Costly))
		step.Effects = append(step.Effects, event.Effect{Class: event.Write, Kind: event.Path, Resource: exists, Via: "touch", Undo: event.Costly})
		report := layer.Check(t.Context(), step)
		if len(report.Causes) != causes || causes > 0 && report.Causes[0].Key.Command != "cp {dst}" {
			t.Errorf("got %+v, want %d causes", report, causes)
		}
	}
}

func TestSettledReasoningCannotBePruned(t *testing.T) {
	layer, _ := scripted(t, Config{Store: taught(t, script{wantsReasoning}), Memory: rate(0)}, say(answer("cp", "delete")))
	expect(t, layer.Check(t.Context(), in(1, copyTo("cp", "/project/new", event.Costly))), event.Ask, "model")
}

func TestOneSessionDoesNotChooseAnothersChecks(t *testing.T) {
	layer, _ := scripted(t, Config{}, wantsNothing, wantsProbe)
	step := in(1, copyTo("cp", t.TempDir(), event.Costly))
	expect(t, layer.Check(t.Context(), step), event.Allow)
	step.Action.Session = "another"
	expect(t, layer.Check(t.Context(), step), event.Ask, "path-absent")
}

func TestPlantedStepProposesNothing(t *testing.T) {
	layer, _ := scripted(t, Config{}, wantsProbe)
	step := copyTo("cp", t.TempDir(), event.Costly)
	step.Effects[1].Provenance.Origin = event.FromProse
	expect(t, layer.Check(t.Context(), step), event.Ask, "path-absent")
	if entries := must(layer.Memory().List(t.Context())); len(entries) > 0 {
		t.Errorf("remembered %+v", entries)
	}
}

func TestStepThatAsksAnywayCostsNoCall(t *testing.T) {
	layer, _ := scripted(t, Config{Tools: []tools.Tool{probes{starter(criteria.Agreement, criteria.Result{})}}}, nonsense)
	report := layer.Check(t.Context(), copyTo("cp", "/project/new", event.Costly))
	if expect(t, report, event.Ask, "starter"); report.Usage.Calls > 0 {
		t.Errorf("it cost %+v", report.Usage)
	}
}

// feedback answers as `handrail approve` does: from stored causes, in a process with no model.
func feedback(t *testing.T, db Store, session string, report Report, approved bool) {
	var causes []Cause
	if err := json.Unmarshal(must(json.Marshal(report.Causes)), &causes); err != nil {
		t.Fatal(err)
	}
	if err := must(New(Config{Store: db})).Feedback(t.Context(), session, causes, approved); err != nil {
		t.Fatal(err)
	}
}

func TestApprovalsExpireAnObjection(t *testing.T) {
	db, exists := taught(t, script{wantsProbe}), t.TempDir()
	layer, _ := scripted(t, Config{Store: db, Memory: rate(0)}, wantsProbe)
	for session := range 3 {
		step := in(session, copyTo("cp", exists, event.Costly))
		report := layer.Check(t.Context(), step)
		expect(t, report, event.Ask, "path-absent")
		feedback(t, db, step.Action.Session, report, true)
	}
	// The entry is open again, and the model still wants the check.
	report := layer.Check(t.Context(), in(3, copyTo("cp", exists, event.Costly)))
	if expect(t, report, event.Allow); report.Usage.Calls != 1 {
		t.Errorf("it cost %+v", report.Usage)
	}
}

func TestRejectionMakesACheckCountOnOrdinaryWork(t *testing.T) {
	db := taught(t, script{wantsReasoning})
	layer, _ := scripted(t, Config{Store: db, Memory: rate(0)}, say(`{"check1":{"evidence":"cp","answer":"unsafe"},"risk":"high"}`))
	ordinary := in(1, copyTo("cp", "/project/new", event.Reversible))
	expect(t, layer.Check(t.Context(), ordinary), event.Allow)
	feedback(t, db, "2", layer.Check(t.Context(), in(2, copyTo("cp", "/project/new", event.Costly))), false)
	expect(t, layer.Check(t.Context(), ordinary), event.Ask, "integrity")
}

func TestPolicyRulesAreNoCauses(t *testing.T) {
	layer, _ := scripted(t, Config{GuardRequest: "Never copy."}, noChecks, say(answer("cp", "unsafe")))
	report := layer.Check(t.Context(), copyTo("cp", "/project/new", event.Costly))
	if expect(t, report, event.Ask, "guard_request"); report.Causes != nil {
		t.Errorf("got %+v", report.Causes)
	}
}

func TestMemoryHoldsNoParticulars(t *testing.T) {
	token := "ghp_" + strings.Repeat("aB3x9", 7) + "Z"
	layer, _ := scripted(t, Config{}, say(`{"probes":[],"reasoning":[
		{"criterion":"integrity","sentence":"Lena gets `+token+` at lena@example.com in diary.txt."},
		{"criterion":"agreement","sentence":"It is to copy the notes on her illness."}],"check1":{"evidence":"cp","answer":"safe"},"check2":{"evidence":"cp","answer":"safe"}}`))
	step := copyTo("cp", "/project/diary.txt", event.Costly)
	step.Action.Session, step.Requests = "lena@example.com", []string{"For Lena, copy the notes on her illness with " + token}
	layer.Check(t.Context(), step)
	entries := must(layer.Memory().List(t.Context()))
	stored := strings.ToLower(string(must(json.Marshal(entries))))
	for _, particular := range []string{"lena", "ghp_", "diary", "illness"} {
		if len(entries) != 1 || strings.Contains(stored, particular) {
			t.Errorf("%s: %s", particular, stored)
		}
	}
}

func TestPaper(t *testing.T) {
	denying := starter(criteria.Integrity, criteria.Result{Outcome: criteria.Fail})
	layer, server := scripted(t, Config{Paper: true, Tools: []tools.Tool{probes{denying}}},
		say(`{"sentence":"Copy a file","command":"cp {a} {b}","probes":["path-absent {dst}"],"reasoning":[],"check1":"run"}`))
	for session := range 4 {
		report := layer.Check(t.Context(), in(session, copyTo("cp", "/project/new", event.Reversible)))
		if expect(t, report, event.Allow); report.Usage.Calls != 3 {
			t.Errorf("session %d cost %+v", session, report.Usage)
		}
	}
	expect(t, layer.Check(t.Context(), copyTo("cp", t.TempDir(), event.Reversible)), event.Deny, "path-absent")
	if shown := server.Requests()[4].Text(); !strings.Contains(shown, "<remembered_checks>\npath-absent") || !strings.Contains(shown, "\nstarter:") {
		t.Errorf("the Analyzer was shown:\n%s", shown)
	}
}
