package mcp

import "sync"

// tableSize bounds what the gateway remembers of one kind of thing.
const tableSize = 4096

// A table is a map for concurrent use which, when it is full, forgets the entry that was used longest ago.
type table[V any] struct {
	mu      sync.Mutex
	entries map[string]*entry[V]
	clock   int64
}

type entry[V any] struct {
	value V
	used  int64
}

func (t *table[V]) get(key string) (v V, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e, ok := t.entries[key]
	if !ok {
		return v, false
	}
	t.clock++
	e.used = t.clock
	return e.value, true
}

// take removes an entry, and returns it to one caller only.
func (t *table[V]) take(key string) (v V, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e, ok := t.entries[key]
	if !ok {
		return v, false
	}
	delete(t.entries, key)
	return e.value, true
}

// add stores a value unless its key has one, and returns the one that it has now.
func (t *table[V]) add(key string, v V) (now V, added bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.clock++
	if e, ok := t.entries[key]; ok {
		e.used = t.clock
		return e.value, false
	}
	if t.entries == nil {
		t.entries = map[string]*entry[V]{}
	}
	if len(t.entries) >= tableSize {
		oldest, used := "", t.clock
		for key, e := range t.entries {
			if e.used < used {
				oldest, used = key, e.used
			}
		}
		delete(t.entries, oldest)
	}
	t.entries[key] = &entry[V]{v, t.clock}
	return v, true
}
