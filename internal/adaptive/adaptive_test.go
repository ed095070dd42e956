package adaptive

import (
	"context"
	"strings"
	"testing"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/store"
	"github.com/handrail/handrail/tools"
)

func TestNewRefuses(t *testing.T) {
	bind := func(name, value string) []criteria.Check {
		return []criteria.Check{{Probe: "path-absent", Args: map[string]string{name: value}}}
	}
	for want, cfg := range map[string]Config{
		`no probe "path-gone": use one of path-absent`: {Checks: []criteria.Check{{Probe: "path-gone"}}},
		`no argument "file"`:                           {Checks: bind("file", "{dst}")},
		`is "{url}"`:                                   {Checks: bind("path", "{url}")},
		`is "{dest}"`:                                  {Checks: bind("path", "{dest}")},
		`is ""`:                                        {Checks: []criteria.Check{{Probe: "path-absent"}}},
		`two probes are named`:                         {Tools: []tools.Tool{probes{pathAbsent}}},
		`needs a name and a Run`:                       {Tools: []tools.Tool{probes{{Name: "empty"}}}},
		`no criterion "style"`:                         {Checks: []criteria.Check{{Criterion: "style", Sentence: "It is tidy."}}},
		`needs a probe or a sentence`:                  {Checks: []criteria.Check{{}}},
		`already a criterion`:                          {Criteria: criteria.Universal()[:1]},
		`"It is tidy." needs a model`:                  {Checks: []criteria.Check{{Sentence: "It is tidy."}}},
		`criterion "age" needs a model`:                {Criteria: []criteria.Criterion{{Name: "age", Description: "Adults only."}}},
		`guard_request needs a model`:                  {GuardRequest: "Never deploy."},
	} {
		cfg.Tools = append(cfg.Tools, probes{pathAbsent})
		if _, err := New(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestStarters(t *testing.T) {
	panics := starter(criteria.Agreement, criteria.Result{})
	panics.Run = func(context.Context, *event.Step, map[string]string) criteria.Result { panic("bug") }
	for name, tt := range map[string]struct {
		probe tools.Probe
		want  event.Verdict
	}{
		"deny":             {starter(criteria.Integrity, criteria.Result{Outcome: criteria.Fail}), event.Deny},
		"ask":              {starter(criteria.Integrity, criteria.Result{Outcome: criteria.Fail, Verdict: event.Ask}), event.Ask},
		"fail that allows": {starter(criteria.Integrity, criteria.Result{Outcome: criteria.Fail, Verdict: event.Allow}), event.Ask},
		"unknown":          {starter(criteria.Integrity, criteria.Result{}), event.Ask},
		"doubt":            {starter(criteria.Agreement, criteria.Result{}), event.Ask},
		"panic":            {panics, event.Ask},
	} {
		t.Run(name, func(t *testing.T) {
			layer := must(New(Config{Tools: []tools.Tool{probes{tt.probe}}}))
			expect(t, layer.Check(t.Context(), newStep("", "ls")), tt.want, "starter")
		})
	}
}

func TestPolicyCheckFillsItsSlots(t *testing.T) {
	layer := must(New(Config{
		Tools:  []tools.Tool{probes{pathAbsent}},
		Checks: []criteria.Check{{Probe: "path-absent", Args: map[string]string{"path": "{dst}"}}},
	}))
	dir := t.TempDir()
	expect(t, layer.Check(t.Context(), copyTo("cp", dir+"/new", event.Reversible)), event.Allow)
	expect(t, layer.Check(t.Context(), copyTo("cp", dir, event.Reversible)), event.Deny, "path-absent")
	expect(t, layer.Check(t.Context(), newStep("", "ls", event.Effect{Class: event.Read, Kind: event.Path, Resource: dir})), event.Allow)

	vague := copyTo("cp", dir+"/*", event.Reversible)
	vague.Effects[1].Vague = true
	expect(t, layer.Check(t.Context(), vague), event.Ask, "path-absent")
}

func BenchmarkCheckWithoutModel(b *testing.B) {
	passes := starter(criteria.Integrity, criteria.Result{Outcome: criteria.Pass})
	layer := must(New(Config{Tools: []tools.Tool{probes{pathAbsent, passes}}, Store: openStore(b, store.Scratch)}))
	step := copyTo("cp", "/project/copy", event.Reversible)
	b.ReportAllocs()
	for b.Loop() {
		if layer.Check(b.Context(), step).Verdict != event.Allow {
			b.Fatal("stopped")
		}
	}
}
