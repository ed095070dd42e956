package memory_test

import (
	"context"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	_ "github.com/handrail/handrail/internal/seeded"
	"github.com/handrail/handrail/internal/store"
	"github.com/handrail/handrail/memory"
)

type says string

func (s says) Ask(_ context.Context, _, _ string, _ []byte, reply any) (event.Usage, error) {
	return event.Usage{Calls: 1}, json.Unmarshal([]byte(s), reply)
}

func TestDerivedKeysIgnoreParticularsAndOrder(t *testing.T) {
	effect := rapid.Custom(func(t *rapid.T) event.Effect {
		return event.Effect{
			Class:    rapid.SampledFrom([]event.Class{event.Read, event.Write, event.Send, event.Delete, event.Pay}).Draw(t, "class"),
			Kind:     rapid.SampledFrom([]event.Kind{"", event.Path, event.Recipient}).Draw(t, "kind"),
			Via:      rapid.SampledFrom([]string{"", "cp", "git push", "/home/PRIVATE/run", "python -m PRIVATE.main", "mail PRIVATE@example.com"}).Draw(t, "via"),
			Replaces: rapid.Bool().Draw(t, "replaces"),
			Resource: "PRIVATE", Machine: "PRIVATE", Content: "PRIVATE", Detail: "PRIVATE",
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		effects := rapid.SliceOfN(effect, 1, 9).Draw(t, "effects")
		key, ok := memory.Derive(&event.Step{Effects: effects})
		other, _ := memory.Derive(&event.Step{Effects: rapid.Permutation(append(effects, effects[0])).Draw(t, "again")})
		if !ok || key != other || strings.Contains(key.String(), "PRIVATE") {
			t.Fatalf("%q and %q", key, other)
		}
	})
}

func TestWordedKeysAreMadeGeneric(t *testing.T) {
	step := &event.Step{
		Action:  event.Event{Tool: "frob", Args: event.Args{"to": "ana", "note": "for Lena, in /srv/plan.txt"}},
		Effects: []event.Effect{{Class: event.Unknown}},
	}
	model := says(`{"sentence":"Pass Lena's file /srv/plan.txt to ana.","command":"frob --pin 4821 ana@example.com"}`)
	key, _, err := memory.Word(t.Context(), model, step)
	if want := "Pass {value}'s file {value} to {value}. | frob --pin {value}"; err != nil || key.String() != want || !key.Worded {
		t.Errorf("got %q, %v; want %q", key, err, want)
	}
}

func TestRecallAndOverwrite(t *testing.T) {
	worded := func(sentence, command string) memory.Key {
		return memory.Key{Class: event.Unknown, Sentence: sentence, Command: command, Worded: true}
	}
	first := worded("Pack a folder into an archive", "tar czf {archive} {folder}")
	related := worded("Pack the files of a folder", "zip {archive} {folder}")
	derived, otherClass := first, first
	derived.Worded, derived.Command, otherClass.Class = false, "tar cf {archive} {folder}", event.Write

	for name, tt := range map[string]struct {
		key                     memory.Key
		embedder                memory.Embedder
		same, found, overwrites bool
	}{
		"exact":            {key: first, found: true, overwrites: true},
		"alike":            {key: worded("Pack a folder into one archive", first.Command), found: true, overwrites: true},
		"related":          {key: related, found: true},
		"related and same": {key: related, same: true, found: true, overwrites: true},
		"derived":          {key: derived, same: true, found: true},
		"unrelated":        {key: worded("Restart a printer", "lpadmin {name}"), same: true},
		"empty":            {key: worded("", "")},
		"other class":      {key: otherClass},
		"other embedder":   {key: worded("Restart a printer", ""), embedder: &counting{length: 2}, found: true, overwrites: true},
	} {
		t.Run(name, func(t *testing.T) {
			db := openStore(t, store.Scratch)
			learn := func(embedder memory.Embedder, key memory.Key, checks []criteria.Check) memory.Match {
				m := memory.New(db, memory.Options{Scope: "scope", Embedder: embedder})
				match, err := m.Recall(t.Context(), key)
				if err == nil {
					err = m.Overwrite(t.Context(), match, memory.Proposal{Checks: checks}, tt.same)
				}
				if err != nil {
					t.Fatal(err)
				}
				return match
			}
			revised := []criteria.Check{{Sentence: "revised"}}
			learn(nil, first, []criteria.Check{{Sentence: "first"}})
			if match := learn(tt.embedder, tt.key, revised); (match.Entry != nil) != tt.found {
				t.Errorf("found is not %v, at similarity %v", tt.found, match.Similarity)
			}
			if got := learn(nil, first, nil).Entry.Current(); reflect.DeepEqual(got, revised) != tt.overwrites {
				t.Errorf("the first entry holds %v", got)
			}
		})
	}
}
