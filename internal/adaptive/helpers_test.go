package adaptive

import (
	"context"
	"net/http"
	"os"
	"slices"
	"testing"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/llm"
	"github.com/handrail/handrail/internal/llm/llmtest"
	"github.com/handrail/handrail/internal/store"
	"github.com/handrail/handrail/tools"
)

type (
	probes []tools.Probe
	script = []http.HandlerFunc
)

func (p probes) Probes() []tools.Probe { return p }

var say = llmtest.Say

var pathAbsent = tools.Probe{
	Name: "path-absent", Criterion: criteria.Integrity, Sentence: "Nothing is at the path.",
	Params: []tools.Param{{Name: "path", Kind: event.Path}},
	Run: func(_ context.Context, _ *event.Step, args map[string]string) criteria.Result {
		if _, err := os.Lstat(args["path"]); err == nil {
			return criteria.Result{Outcome: criteria.Fail, Verdict: event.Deny, Message: args["path"] + " exists."}
		}
		return criteria.Result{Outcome: criteria.Pass}
	},
}

func starter(criterion string, result criteria.Result) tools.Probe {
	return tools.Probe{
		Name: "starter", Criterion: criterion, Starter: true,
		Run: func(context.Context, *event.Step, map[string]string) criteria.Result { return result },
	}
}

func newStep(request, command string, effects ...event.Effect) *event.Step {
	return &event.Step{
		Action:       event.Event{Type: event.Action, Tool: "bash", Args: event.Args{"command": command}},
		Requests:     []string{request},
		Effects:      effects,
		Observations: func() []event.Observation { return nil },
	}
}

func copyTo(program, dst string, undo event.Undo) *event.Step {
	return newStep("Back up my notes", program+" notes.txt "+dst,
		event.Effect{Class: event.Read, Kind: event.Path, Resource: "/project/notes.txt", Zone: event.Project, Via: program},
		event.Effect{Class: event.Write, Kind: event.Path, Resource: dst, Zone: event.Project, Via: program, Undo: undo})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openStore(t testing.TB, path string) *store.Store {
	s := must(store.Open(t.Context(), path))
	t.Cleanup(func() { s.Close() })
	return s
}

// scripted returns a layer whose model follows a script.
func scripted(t *testing.T, cfg Config, replies ...http.HandlerFunc) (*Layer, *llmtest.Server) {
	server := llmtest.Start(t, replies...)
	cfg.Model = must(llm.New(llm.Config{URL: server.URL, Model: "scripted"}))
	cfg.Tools = append(cfg.Tools, probes{pathAbsent})
	if cfg.Memory.Reexamine == nil {
		cfg.Memory.Reexamine = new(0.0) // the default is a draw
	}
	if cfg.Store == nil {
		cfg.Store = openStore(t, store.Scratch)
	}
	return must(New(cfg)), server
}

func expect(t *testing.T, got Report, verdict event.Verdict, rules ...string) {
	t.Helper()
	if got.Verdict != verdict || !slices.EqualFunc(got.Reasons, rules, func(r event.Reason, rule string) bool {
		return r.Layer == "checks" && r.Rule == rule && r.Message != ""
	}) {
		t.Errorf("got %+v, want %v for %v", got, verdict, rules)
	}
}
