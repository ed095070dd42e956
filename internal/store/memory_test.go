package store_test

import (
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/store"
	"github.com/handrail/handrail/memory"
)

// twoHandles opens one file twice, as two processes would.
func twoHandles(t *testing.T) (first, second *store.Store) {
	path := filepath.Join(t.TempDir(), "state.db")
	handle := func() *store.Store {
		s, err := store.Open(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { s.Close() })
		return s
	}
	return handle(), handle()
}

func TestMemoryEntries(t *testing.T) {
	writer, reader := twoHandles(t)
	ctx, key := t.Context(), memory.Key{Class: event.Write, Sentence: "Write one file", Command: "cp {dst}"}
	want := memory.Entry{
		Scope: "a", Key: key, Vector: []float32{0.25, -1}, Embedder: "e",
		Checks: []criteria.Check{{Criterion: criteria.Integrity, Probe: "path-absent", Args: map[string]string{"path": "{dst}"}}},
	}
	for _, e := range []memory.Entry{{Scope: "a", Key: key}, want, {Scope: "b", Key: key}, {Scope: "a", Key: memory.Key{Class: event.Send}}} {
		if err := writer.PutEntry(ctx, e); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := reader.Entry(ctx, "a", key); err != nil || !reflect.DeepEqual(got, &want) {
		t.Errorf("Entry = %+v, %v", got, err)
	}
	if got, err := reader.Entry(ctx, "c", key); err != nil || got != nil {
		t.Errorf("Entry in an empty scope = %+v, %v", got, err)
	}
	if got, err := reader.Entries(ctx, "a", event.Write); err != nil || !reflect.DeepEqual(got, []memory.Entry{want}) {
		t.Errorf("Entries = %+v, %v", got, err)
	}
}

func TestOutageTrialIsClaimedOnce(t *testing.T) {
	first, second := twoHandles(t)
	ctx, failed := t.Context(), time.UnixMilli(1000)
	for _, s := range []*store.Store{first, second} {
		if err := s.AddFailure(ctx, "m", failed); err != nil {
			t.Fatal(err)
		}
	}
	if failures, last, err := first.Outage(ctx, "m"); failures != 2 || !last.Equal(failed) || err != nil {
		t.Errorf("Outage = %d, %v, %v", failures, last, err)
	}
	for i, s := range []*store.Store{first, second} {
		if claimed, err := s.ClaimTrial(ctx, "m", failed, failed.Add(time.Minute)); claimed != (i == 0) || err != nil {
			t.Errorf("claim %d = %v, %v", i, claimed, err)
		}
	}
}
