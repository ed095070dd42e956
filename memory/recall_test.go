package memory_test

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/store"
	"github.com/handrail/handrail/memory"
)

// counting finds all texts alike, and counts them.
type counting struct {
	id            string
	length, texts int
}

func (c *counting) ID() string { return c.id }
func (c *counting) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	c.texts += len(texts)
	for range texts {
		vectors = append(vectors, []float32{1, 2, 3}[:c.length])
	}
	return vectors, nil
}

func TestANewEmbedderReindexesAndLosesNothing(t *testing.T) {
	db := openStore(t, store.Scratch)
	k := kind{memory.New(db, memory.Options{}), keyFor("cp")}
	k.doAll(t, agreed)
	want := k.entry()
	for i, tt := range []struct {
		embedder counting
		texts    int
	}{
		{counting{id: "a", length: 2}, 2},
		{counting{id: "a", length: 2}, 1}, // the entry's vector was stored
		{counting{id: "b", length: 2}, 2},
		{counting{id: "b", length: 3}, 2}, // another model behind the same name
	} {
		match := must(memory.New(db, memory.Options{Embedder: &tt.embedder}).Recall(t.Context(), keyFor("mv")))
		if match.Entry == nil || tt.embedder.texts != tt.texts || !reflect.DeepEqual(k.entry(), want) {
			t.Errorf("embedder %d made %d vectors, and recalled %+v", i, tt.embedder.texts, match.Entry)
		}
	}
}

func TestImportRefuses(t *testing.T) {
	k := newKind(t, memory.Config{})
	with := func(sentence string) memory.Record {
		return memory.Record{Key: k.key, State: memory.State{Checks: []criteria.Check{{Sentence: sentence}}}}
	}
	for want, r := range map[string]memory.Record{
		"needs a class":               {},
		"status is":                   {Key: k.key, State: memory.State{Status: "final"}},
		"more than 12 checks":         {Key: k.key, State: memory.State{Checks: checks("abcdefghijklm")}},
		"must be proposed":            {Key: k.key, Proposed: checks("a")},
		"needs a probe or a sentence": with(" "),
		"one printable line":          with("Safe.\x1b[2J"),
		"holds a secret":              with("Use ghp_" + strings.Repeat("aB3x9", 7) + "Z"),
		"or personal data":            with("The card is 4111 1111 1111 1111"),
	} {
		if _, err := k.Import(t.Context(), []memory.Record{with("Fine."), r}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if left := must(k.List(t.Context())); len(left) > 0 {
		t.Errorf("imported %+v", left)
	}
}

// filled returns a memory on disk with so many settled entries, all in one scope and class.
func filled(t testing.TB, size int) *memory.Memory {
	m := memory.New(openStore(t, filepath.Join(t.TempDir(), "state.db")), memory.Options{})
	records := make([]memory.Record, size)
	for i := range records {
		records[i] = memory.Record{Key: numbered(i), State: memory.State{Checks: []criteria.Check{
			{Criterion: criteria.Integrity, Sentence: "Nothing exists at the path.", Probe: "path-absent", Args: map[string]string{"path": "{dst}"}},
			{Criterion: criteria.Agreement, Sentence: "The request needs this change."},
		}}}
	}
	must(m.Import(t.Context(), records))
	return m
}

// numbered spells a number in letters, since the default embedder ignores digits.
func numbered(i int) memory.Key {
	name := strings.Map(func(digit rune) rune { return digit - '0' + 'k' }, fmt.Sprintf("%06d", i))
	return memory.Key{Class: event.Write, Sentence: "Create or replace one file (project)", Command: name + " {dst}"}
}

func TestNearestIsFoundBeyondTheReachOfASearch(t *testing.T) {
	m, key := filled(t, 1000), numbered(500)
	key.Sentence = "Create or replace one file (home)"
	if match := must(m.Recall(t.Context(), key)); match.Entry == nil || match.Entry.Key != numbered(500) {
		t.Errorf("got %+v", match.Entry)
	}
}

func BenchmarkRecall(b *testing.B) {
	for _, size := range []int{1000, 100_000} {
		m := filled(b, size)
		for _, suffix := range []string{"", " {src}"} {
			b.Run(fmt.Sprintf("entries=%d/exact=%v", size, suffix == ""), func(b *testing.B) {
				for i := 0; b.Loop(); i += 7919 {
					key := numbered(i % size)
					key.Command += suffix
					if match := must(m.Recall(b.Context(), key)); match.Entry == nil || match.Exact() != (suffix == "") {
						b.Fatalf("%v recalled %+v", key, match.Entry)
					}
				}
			})
		}
	}
}
