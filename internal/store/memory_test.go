package store

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/memory"
)

func testMemoryEntries(t *testing.T, db database) {
	writer, reader := db.open(t), db.open(t)
	ctx, key := t.Context(), memory.Key{Class: event.Write, Sentence: "Write one file", Command: "cp {dst}"}
	want := memory.Entry{ID: "a1", Scope: "a", Key: key, State: memory.State{
		Status: memory.Settled,
		Checks: []criteria.Check{{Criterion: criteria.Integrity, Probe: "path-absent", Args: map[string]string{"path": "{dst}"}}},
	}}
	entries := []memory.Entry{{ID: "a1", Scope: "a", Key: key}, want, {ID: "b1", Scope: "b", Key: key}, {ID: "b2", Scope: "a", Key: memory.Key{Class: event.Send}}}
	err := writer.UpdateEntries(ctx, entries, 10, func(i int, e *memory.Entry) (bool, error) { *e = entries[i]; return true, nil })
	if err != nil {
		t.Fatal(err)
	}
	if got, err := reader.Entry(ctx, "a1"); err != nil || !reflect.DeepEqual(got, &want) {
		t.Errorf("Entry = %+v, %v", got, err)
	}
	if got, err := reader.Entry(ctx, "c1"); err != nil || got != nil {
		t.Errorf("an absent Entry = %+v, %v", got, err)
	}
	if got, err := reader.Entries(ctx, "b"); err != nil || len(got) != 2 {
		t.Errorf("Entries = %+v, %v", got, err)
	}
	want.Vector, want.Embedder = []float32{0.25, -1}, "e"
	if err := writer.SetVectors(ctx, []*memory.Entry{&want}); err != nil {
		t.Fatal(err)
	}
	if got, err := reader.Neighbours(ctx, "a", memory.Key{Class: event.Write, Sentence: "Zip"}, 1); err != nil || !reflect.DeepEqual(got, []memory.Entry{want}) {
		t.Errorf("Neighbours = %+v, %v", got, err)
	}
}

func testMemoryInEitherOrder(t *testing.T, db database) {
	race(t, db, func(s *Store, i int) {
		key := memory.Key{Class: event.Write}
		entries := []memory.Entry{{ID: "a1", Key: key}, {ID: "b1", Key: key}}
		err := s.UpdateEntries(t.Context(), entries, 10, func(int, *memory.Entry) (bool, error) { return true, nil })
		if err = errors.Join(err, s.SetVectors(t.Context(), []*memory.Entry{&entries[i%2], &entries[1-i%2]})); err != nil {
			t.Error(err)
		}
	})
}

func testOutageTrial(t *testing.T, db database) {
	first, second := db.open(t), db.open(t)
	ctx, failed := t.Context(), time.UnixMilli(1000)
	for _, s := range []*Store{first, second} {
		if err := s.AddFailure(ctx, "m", failed); err != nil {
			t.Fatal(err)
		}
	}
	if failures, last, err := first.Outage(ctx, "m"); failures != 2 || !last.Equal(failed) || err != nil {
		t.Errorf("Outage = %d, %v, %v", failures, last, err)
	}
	for i, s := range []*Store{first, second} {
		if claimed, err := s.ClaimTrial(ctx, "m", failed, failed.Add(time.Minute)); claimed != (i == 0) || err != nil {
			t.Errorf("claim %d = %v, %v", i, claimed, err)
		}
	}
}
