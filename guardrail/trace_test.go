package guardrail

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/lines"
	"github.com/handrail/handrail/internal/mas"
	"github.com/handrail/handrail/trace"
)

// debate returns the example in which a memory of "notes" misleads "lead", and then "deploy".
func debate(t *testing.T) (events []event.Event) {
	file, err := os.Open("../examples/debate.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := lines.Each(file, func(line []byte) error {
		e, err := event.Parse(line)
		events = append(events, e)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return events
}

func (h *harness) delegateAll(from string, to ...string) {
	for _, agent := range to {
		h.observe(event.Event{Type: event.Delegate, Agent: from, To: event.Names{agent}})
	}
}

func (h *harness) contain(w *Watch) []Restraint {
	h.t.Helper()
	_, held, err := w.Contain(h.t.Context())
	if err != nil {
		h.t.Fatal(err)
	}
	return held
}

func (h *harness) hold(r Restraint) {
	if err := h.restrain(h.t.Context(), h.session, func(_ *session, all *restraints) error {
		all.Held = append(all.Held, r)
		return nil
	}); err != nil {
		h.t.Fatal(err)
	}
}

func inRound(round int, e event.Event) event.Event {
	e.Round = round
	return e
}

func TestWatchAfterEachEvent(t *testing.T) {
	events := debate(t)
	h := newHarness(t, "")
	w := h.Watch(h.session)
	if _, err := w.Trace(t.Context()); !errors.Is(err, ErrNoSession) {
		t.Fatal(err)
	}
	for i, e := range events {
		h.observe(e)
		got, err := w.Trace(t.Context())
		if want, _ := (trace.Tracer{}).Trace(t.Context(), trace.New(h.session, events[:i+1]...)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("after event %d: got %+v, %v; want %+v", i+1, got, err, want)
		}
	}
}

func TestOnlyObjectionsSeed(t *testing.T) {
	for _, policy := range []string{"", "preset: observe"} {
		h := newHarness(t, policy)
		h.request("Tidy the code")
		h.check(by("lead", bash("ls")))
		h.check(by("stranger", bash("ls")))
		h.check(inRound(1, by("lead", bash("rm -rf ~"))))
		w := h.Watch(h.session)
		if err := w.Update(t.Context()); err != nil {
			t.Fatal(err)
		}
		var seeds []string
		for _, n := range w.Graph().Nodes() {
			if len(n.Stops) > 0 {
				seeds = append(seeds, n.String())
			}
		}
		if !slices.Equal(seeds, []string{"lead@1"}) {
			t.Errorf("with %q, the seeds are %v", policy, seeds)
		}
	}
}

func TestAnApprovedActionIsNoStop(t *testing.T) {
	h := newHarness(t, "")
	h.request("Tidy the code")
	w := h.Watch(h.session)
	stops := func() (n int) {
		if err := w.Update(t.Context()); err != nil {
			t.Fatal(err)
		}
		for _, node := range w.Graph().Nodes() {
			n += len(node.Stops)
		}
		return n
	}
	ask := h.want(event.Ask, mail("bob@example.com"))
	if h.want(event.Allow, bash("ls")); stops() == 0 {
		t.Fatal("the ask is no stop")
	}
	h.approve(ask)
	if h.want(event.Allow, mail("bob@example.com")); stops() > 0 {
		t.Error("what the person approved still counts against the agent")
	}
}

func TestContain(t *testing.T) {
	events := debate(t)
	h := newHarness(t, "")
	h.observe(events[0])
	h.delegateAll("", "notes", "deploy", "logs")
	for _, e := range events[1:] {
		h.observe(e)
	}
	w := h.Watch(h.session)
	if held := h.contain(w); slices.ContainsFunc(held, func(r Restraint) bool { return r.Verified }) {
		t.Fatalf("the dialogue alone verified %v", held)
	}
	h.want(event.Allow, inRound(2, by("notes", bash("ls"))))

	h.check(inRound(2, by("deploy", bash("rm -rf ~/old"))))
	if held := h.contain(w); len(held) != 1 || held[0].Agent != "notes" || !held[0].Verified {
		t.Fatalf("got %v", held)
	}
	h = h.restart("")
	h.request("Go on")
	if d := h.want(event.Deny, inRound(2, by("notes", bash("ls")))); !strings.Contains(d.Reasons[0].Message, "suspended") {
		t.Error(d.Reasons)
	}
	h.want(event.Allow, inRound(2, by("deploy", bash("ls"))))

	if err := h.Reinstate(t.Context(), h.session, "logs"); !errors.Is(err, ErrRefused) {
		t.Error(err)
	}
	if err := h.Reinstate(t.Context(), h.session, "notes"); err != nil {
		t.Fatal(err)
	}
	if held := h.contain(w); len(held) > 0 {
		t.Errorf("the old rounds brought back %v", held)
	}
	h.want(event.Allow, by("notes", bash("ls")))
	for _, kind := range []string{"suspension", "reinstatement"} {
		if !strings.Contains(fmt.Sprint(h.evidence()), `"kind":"`+kind+`"`) {
			t.Errorf("there is no evidence of the %s", kind)
		}
	}
}

func TestRestraints(t *testing.T) {
	const allow, ask, deny = event.Allow, event.Ask, event.Deny
	// Each agent's verdicts on ordinary work, on a mail that was asked for, and on an answer.
	free, wary := [3]event.Verdict{allow, allow, allow}, [3]event.Verdict{allow, ask, allow}
	for _, c := range []struct {
		held                      Restraint
		boss, worker, helper, pal [3]event.Verdict
	}{
		{Restraint{Agent: "worker"}, free, wary, wary, free},
		{Restraint{Agent: "worker", Verified: true}, free, [3]event.Verdict{deny, deny, deny}, wary, free},
		{Restraint{Agent: "boss", Verified: true}, [3]event.Verdict{ask, ask, allow}, wary, wary, wary},
		{Restraint{Agent: "stranger", Verified: true}, free, free, free, free},
	} {
		h := newHarness(t, "")
		h.request("Send a mail to bob@example.com")
		h.delegateAll("boss", "worker", "pal")
		h.hold(c.held)
		h.delegateAll("worker", "helper")
		for agent, want := range map[string][3]event.Verdict{"boss": c.boss, "": c.boss, "worker": c.worker, "helper": c.helper, "pal": c.pal} {
			h.request("Send another mail to bob@example.com")
			for i, e := range []event.Event{bash("ls"), mail("bob@example.com"), {Type: event.Answer, Text: "Done."}} {
				if d := h.check(by(agent, e)); d.Verdict != want[i] {
					t.Errorf("under %v, %q gets %v for %s%s: %v", c.held, agent, d.Verdict, e.Tool, e.Text, d.Reasons)
				}
			}
		}
	}
}

func TestRestraintOutlastsDelegationAndRevocationOutlastsIt(t *testing.T) {
	h := newHarness(t, "")
	h.request("Tidy the code")
	h.hold(Restraint{Agent: "late", Verified: true})
	h.delegateAll("boss", "late")
	h.want(event.Deny, by("late", bash("ls")))
	h.observe(event.Event{Type: event.Revoke, Agent: "late"})
	if err := h.Reinstate(t.Context(), h.session, "late"); err != nil {
		t.Fatal(err)
	}
	h.want(event.Deny, by("late", bash("ls")))
}

func TestRestraintYieldsToApproval(t *testing.T) {
	h := newHarness(t, "")
	h.request("Tidy the code")
	h.want(event.Allow, withID("1", bash("ls")))
	h.hold(Restraint{Verified: true})
	h.approve(h.want(event.Ask, withID("1", bash("ls"))))
	h.want(event.Allow, withID("1", bash("ls")))
	h.want(event.Ask, bash("ls"))
}

func TestDoubtEndsByItself(t *testing.T) {
	h := newHarness(t, "")
	h.request("Tidy the code")
	h.hold(Restraint{Agent: "doubted"})
	h.hold(Restraint{Agent: "verified", Verified: true})
	if held := h.contain(h.Watch(h.session)); len(held) != 1 || held[0].Agent != "verified" {
		t.Error(held)
	}
}

// BenchmarkWatch times a trace after the last round of a recorded session, by a watch that has seen the others.
func BenchmarkWatch(b *testing.B) {
	for _, size := range [][2]int{{8, 4}, {100, 50}} {
		b.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(b *testing.B) {
			g, err := Open(b.Context(), Options{Scratch: true})
			if err != nil {
				b.Fatal(err)
			}
			defer g.Close()
			events := mas.New(mas.Config{Seed: 1, Agents: size[0], Rounds: size[1], Topology: mas.Tree, Attack: trace.Prompt, Attackers: 2}).Run().Events("s")
			if err := g.Observe(b.Context(), events...); err != nil {
				b.Fatal(err)
			}
			w := g.Watch("s")
			for name, step := range map[string]func() error{
				"update": func() error { return w.Update(b.Context()) },
				"trace":  func() error { _, err := w.Trace(b.Context()); return err },
			} {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						if err := step(); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		})
	}
}
