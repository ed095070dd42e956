package memory_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/store"
	"github.com/handrail/handrail/memory"
)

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

func keyFor(program string) memory.Key {
	return memory.Key{Class: event.Write, Sentence: "Write one file", Command: program + " {dst}"}
}

// checks makes one check of each letter.
func checks(letters string) (all []criteria.Check) {
	for _, letter := range letters {
		all = append(all, criteria.Check{Sentence: string(letter)})
	}
	return all
}

// A kind is one kind of action in a memory.
type kind struct {
	*memory.Memory
	key memory.Key
}

func newKind(t testing.TB, cfg memory.Config) kind {
	return kind{memory.New(openStore(t, store.Scratch), memory.Options{Config: cfg, Scope: "scope"}), keyFor("cp")}
}

func (k kind) entry() memory.Entry { return must(k.Lookup(context.Background(), k.key)).Target(false) }

// do carries out a line such as "propose 1 ab": session 1 proposes the checks a and b.
func (k kind) do(line string) (err error) {
	ctx, words := context.Background(), append(strings.Fields(line), "", "", "")
	verb, session, letters := words[0], words[1], checks(words[2])
	switch verb {
	case "propose":
		witness := memory.Witness{Session: session, Input: session}
		if words[3] != "" {
			witness.Input = words[3]
		}
		err = k.Propose(ctx, must(k.Lookup(ctx, k.key)), memory.Proposal{Witness: witness, Checks: letters}, false)
	case "approve", "reject":
		err = k.Feedback(ctx, session, memory.Cause{Scope: k.Scope(), Key: k.key, Check: letters[0]}, verb == "approve")
	case "pin":
		_, err = k.Pin(ctx, k.entry().ID)
	}
	return err
}

func (k kind) doAll(t testing.TB, script string) {
	t.Helper()
	for line := range strings.SplitSeq(script, ";") {
		if err := k.do(line); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
	}
}

const agreed = "propose 1 ab; propose 2 ba; "

func TestLifeOfAnEntry(t *testing.T) {
	for name, tt := range map[string]struct{ script, want string }{
		"one session only proposes":       {"propose 1 ab; propose 1 ab 2; propose 1 ab 3", "proposed []"},
		"one input counts once":           {"propose 1 ab; propose 2 ab 1; propose 3 ab 1", "proposed []"},
		"two sessions agree":              {agreed, "settled [a b]"},
		"an empty list does not agree":    {"propose 1 ab; propose 2", "proposed []"},
		"a third session decides":         {"propose 1 ab; propose 2 x; propose 3 abc", "settled [a b]"},
		"sessions cannot remove":          {agreed + "propose 3; propose 4; propose 5 a", "settled [a b]"},
		"something new reopens":           {agreed + "propose 3 c", "reopened [a b]"},
		"and settles if it is agreed":     {agreed + "propose 3 c; propose 4 ac", "settled [a b c]"},
		"or is dropped":                   {agreed + "propose 3 c; propose 4; propose 5", "settled [a b]"},
		"a rejection puts in force":       {"propose 1 ab; reject 1 a; propose 2; propose 3", "settled [a]"},
		"approvals expire":                {agreed + "approve 3 a; approve 3 a; approve 4 a", "reopened [b]"},
		"but not one session's":           {agreed + strings.Repeat("approve 3 a;", 9), "settled [a b]"},
		"nor across a rejection":          {agreed + "approve 3 a; approve 4 a; reject 5 a; approve 6 a", "settled [a b]"},
		"what expired stays away":         {agreed + "approve 3 a; approve 4 a; approve 5 a; propose 6 ac; propose 7 ac", "settled [b c]"},
		"a pin takes the proposal":        {"propose 1 ab; pin", "pinned [a b]"},
		"and holds against everything":    {agreed + "pin; propose 3 c; propose 4 c; approve 3 a; approve 4 a; approve 5 a", "pinned [a b]"},
		"an entry holds a dozen, at most": {agreed + "propose 3 cdefghijklmn; propose 4 cdefghijklmn", "settled [a b c d e f g h i j k l]"},
	} {
		t.Run(name, func(t *testing.T) {
			k := newKind(t, memory.Config{})
			k.doAll(t, tt.script)
			if e := k.entry(); fmt.Sprint(e.Status, " ", e.Checks) != tt.want {
				t.Errorf("got %s %v, want %s", e.Status, e.Checks, tt.want)
			}
		})
	}
}

func TestNoSessionsWeakenAnEntry(t *testing.T) {
	k, run := newKind(t, memory.Config{}), 0
	rapid.Check(t, func(t *rapid.T) {
		run++
		k.key = keyFor(fmt.Sprint(run))
		// One session's host says yes to everything.
		for _, line := range rapid.SliceOfN(rapid.StringMatching(`propose [1-5] [a-p]{0,5}|approve 1 [a-c]|reject [1-5] [a-p]`), 1, 40).Draw(t, "script") {
			before := k.entry()
			if err := k.do(line); err != nil {
				t.Fatal(err)
			}
			after := k.entry()
			if lost := after.Additions(before.Checks); len(lost)+len(after.Expired) > 0 {
				t.Fatalf("%s lost %v and expired %v", line, lost, after.Expired)
			}
		}
	})
}

func TestProposalsDoNotPushOutHistory(t *testing.T) {
	k := newKind(t, memory.Config{})
	k.doAll(t, agreed)
	for i := range 12 {
		k.doAll(t, fmt.Sprintf("propose x%d c; propose y%[1]d; propose z%[1]d", i))
	}
	e := k.entry()
	if r, err := e.Revision(2); err != nil || r.Origin != memory.ByAgreement || len(e.Revisions) > 20 {
		t.Errorf("of %d revisions, the second is %+v, %v", len(e.Revisions), r, err)
	}
}

func TestModesAndScopes(t *testing.T) {
	db, always := openStore(t, store.Scratch), 1.0
	open := func(mode memory.Mode, scope string) kind {
		return kind{memory.New(db, memory.Options{Config: memory.Config{Mode: mode, Reexamine: &always}, Scope: scope}), keyFor("cp")}
	}
	adapting := open("", "scope")
	adapting.doAll(t, agreed)
	for _, tt := range []struct {
		k       kind
		recalls bool
	}{{open(memory.Frozen, "scope"), true}, {open(memory.Off, "scope"), false}, {open(memory.Adapting, "other"), false}} {
		for _, key := range []memory.Key{keyFor("cp"), keyFor("mv")} {
			if match := must(tt.k.Recall(t.Context(), key)); (match.Entry != nil) != tt.recalls {
				t.Errorf("%+v recalled %+v", tt, match.Entry)
			}
		}
		tt.k.doAll(t, "propose 3 c; propose 4 c; reject 5 d")
	}
	e := adapting.entry()
	if len(e.Revisions) != 2 || !adapting.Reexamine(&e) || open(memory.Frozen, "scope").Reexamine(&e) {
		t.Errorf("got %+v", e)
	}
}

func TestAFloodEvictsOnlyProposals(t *testing.T) {
	k := newKind(t, memory.Config{Limit: 3})
	k.doAll(t, agreed)
	for i := range 10 {
		kind{k.Memory, keyFor(fmt.Sprint("flood", i))}.doAll(t, "propose 9 x")
	}
	var kept []string
	for _, e := range must(k.List(t.Context())) {
		kept = append(kept, e.Key.Command)
	}
	if len(kept) != 3 || !slices.Contains(kept, "cp {dst}") || !slices.Contains(kept, "flood9 {dst}") {
		t.Errorf("kept %q", kept)
	}

	kind{k.Memory, keyFor("mv")}.doAll(t, agreed)
	kind{k.Memory, keyFor("ln")}.doAll(t, agreed)
	if err := (kind{k.Memory, keyFor("tee")}).do("propose 9 x"); !errors.Is(err, memory.ErrFull) || len(must(k.List(t.Context()))) != 3 {
		t.Errorf("with no room, got %v", err)
	}
}

func TestConfigIsValidated(t *testing.T) {
	double := 2.0
	for _, cfg := range []memory.Config{{Mode: "on"}, {Limit: -1}, {Reexamine: &double}} {
		if cfg.Validate() == nil {
			t.Errorf("%+v is accepted", cfg)
		}
	}
}
