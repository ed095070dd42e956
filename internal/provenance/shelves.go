package provenance

import (
	"encoding/binary"
	"maps"
	"slices"
	"strconv"
)

// Marks are the fingerprints of a session.
//
// They are filed on shelves by how the value starts, and only the shelves that a
// text's words point to are read. So a text costs the same however many there are.
type Marks struct {
	salt  []byte
	store Documents
	// used has a bit for each shelf that holds anything.
	used    []byte
	shelves map[int]shelf
}

// Documents keep named values.
type Documents interface {
	Get(name string, v any)
	Set(name string, v any)
}

type shelf struct {
	byPrint map[string]Mark
	lengths []int
}

// With so few shelves, a value's shelf says next to nothing about it.
const shelves = 1 << 12

func shelfOf(salt, folded []byte) int {
	sum := salted(salt, folded[:shortestPrint])
	return int(binary.BigEndian.Uint16(sum[len(sum)-2:]) % shelves)
}

// OpenMarks returns the marks that are in a store.
func OpenMarks(salt []byte, store Documents) *Marks {
	ms := &Marks{salt: salt, store: store}
	store.Get("used", &ms.used)
	return ms
}

func (ms *Marks) empty() bool { return len(ms.used) != shelves/8 }

func (ms *Marks) shelf(n int) shelf {
	if ms.empty() || ms.used[n/8]&(1<<(n%8)) == 0 {
		return shelf{}
	}
	s, loaded := ms.shelves[n]
	if !loaded {
		var marks []Mark
		ms.store.Get(strconv.Itoa(n), &marks)
		for _, m := range marks {
			s.put(m)
		}
		ms.keep(n, s)
	}
	return s
}

func (ms *Marks) keep(n int, s shelf) {
	if ms.shelves == nil {
		ms.shelves = map[int]shelf{}
	}
	ms.shelves[n] = s
}

func (s *shelf) put(m Mark) {
	if s.byPrint == nil {
		s.byPrint = map[string]Mark{}
	}
	if s.byPrint[m.Print] = m; !slices.Contains(s.lengths, m.Length) {
		s.lengths = append(s.lengths, m.Length)
		slices.Sort(s.lengths)
	}
}

// Add files marks, and returns how many were new or more telling than before.
func (ms *Marks) Add(marks []Mark) (added int) {
	changed := map[int]bool{}
	for _, m := range marks {
		s := ms.shelf(m.Shelf)
		// A later sighting, such as a tool's echo of the value, does not make it less private.
		if known, ok := s.byPrint[m.Print]; ok && !known.InCode && known.Data >= m.Data {
			continue
		}
		if ms.empty() {
			ms.used = make([]byte, shelves/8)
		}
		s.put(m)
		ms.keep(m.Shelf, s)
		ms.used[m.Shelf/8] |= 1 << (m.Shelf % 8)
		changed[m.Shelf] = true
		added++
	}
	for n := range changed {
		ms.store.Set(strconv.Itoa(n), slices.Collect(maps.Values(ms.shelves[n].byPrint)))
	}
	if added > 0 {
		ms.store.Set("used", ms.used)
	}
	return added
}
