package store

// A cache holds what was read from the database or is on its way there. Its values never change.
type cache struct {
	values map[key]any
	// size is about how many bytes were ever put in.
	size int
}

// A key names a row of a table, or with no name, the answer to a query about many.
type key struct{ table, session, kind, name string }

func (c *cache) set(k key, v any, size int) {
	const overhead = 200
	if c.values == nil {
		c.values = map[key]any{}
	}
	c.values[k] = v
	c.size += overhead + size
}

func (c *cache) forget(k key) { delete(c.values, k) }

func (c *cache) clear() { *c = cache{} }

// cached returns the value under a key, which load reads, with its size, if the cache lacks it.
func cached[T any](s *Session, k key, load func() (T, int)) (v T) {
	s.connected(func() {
		var known bool
		if v, known = s.cache.values[k].(T); known {
			return
		}
		var size int
		if v, size = load(); s.err == nil {
			s.cache.set(k, v, size)
		}
	})
	return v
}
