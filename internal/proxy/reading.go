package proxy

import (
	"bytes"
	"slices"
	"sync"
)

// A reading is what was made of the start of a request, up to the end of one entry of its history.
// The next request of the conversation mostly starts with the same bytes, and only its rest need be read.
type reading struct {
	seed    digest
	dialect dialect
	prefix  []byte
	// entries is where in the prefix the first entry may start.
	entries int
	history history
}

// readings keeps the latest readings, in memory only.
type readings struct {
	mu  sync.Mutex
	all []*reading
}

// read returns a request's history, and the request, from which it may have left out the earlier entries.
func (rs *readings) read(seed digest, d dialect, body []byte) (history, value, error) {
	// Clients move cache marks from one of the last entries to the next.
	const unsettled, worthKeeping = 4, 8 << 10

	var h history
	data, known, next := body, rs.find(seed, d, body), 0
	if known != nil {
		h, next = known.history.clone(), 1
		data = slices.Concat(body[:known.entries], []byte("{}"), body[len(known.prefix):])
	}
	request, err := parseObject(data)
	if err != nil {
		return h, request, err
	}
	list := d.entries(request)
	var fresh *reading
	for entries := list.list(); next < len(entries); next++ {
		entry := entries[next]
		d.add(&h, entry)
		if end := entry.end + len(body) - len(data); next == len(entries)-1-unsettled && entry.is('{') && end >= worthKeeping {
			h.seal(len(h.items) - 1)
			fresh = &reading{seed, d, body[:end], list.end - len(list.raw) + 1, h.clone()}
		}
	}
	h.seal(len(h.items))
	if d.frame(&h, request); request.err() == nil && fresh != nil {
		rs.replace(known, fresh)
	}
	return h, request, request.err()
}

func (rs *readings) find(seed digest, d dialect, body []byte) *reading {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, r := range slices.Backward(rs.all) {
		if r.seed == seed && r.dialect == d && bytes.HasPrefix(body, r.prefix) {
			return r
		}
	}
	return nil
}

func (rs *readings) replace(old, fresh *reading) {
	const most, mostBytes = 256, 32 << 20
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.all = append(slices.DeleteFunc(rs.all, func(r *reading) bool { return r == old }), fresh)
	size := 0
	for i, r := range slices.Backward(rs.all) {
		if size += cap(r.prefix); size > mostBytes || len(rs.all)-i > most {
			rs.all = slices.Delete(rs.all, 0, i+1)
			return
		}
	}
}
