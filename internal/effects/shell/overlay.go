package shell

import "slices"

// An overlay records what the command line may have done to the disk so far, on any of its branches.
// Which of those changes can be relied on is for each state's [progress] to say.
type overlay struct {
	files     map[string]*version // the latest of each
	changes   []*version          // all of them, in order
	order     []string
	wasRead   map[string]bool
	edited    map[string]bool // changed in place, in a way that is not followed
	linked    bool            // some of the files are links
	disturbed []disturbance
}

// A version is a file as one change leaves it.
type version struct {
	file
	written bool // the command line has put something under the name
	gone    bool
	certain bool // no failure can leave an older version in its place
	tested  bool // nothing made it: it is there only where a test has found it
	hidden  bool // it comes from another attempt at the statement in progress

	id    int // which file it is, from 1
	time  int // which change it is, from 1
	older *version
}

// untouched stands for a file as it was before the command line ran.
var untouched version

func (o *overlay) add(key string, v version) *version {
	if o.files == nil {
		o.files = map[string]*version{}
	}
	if v.older = o.files[key]; v.older != nil {
		v.id = v.older.id
	} else {
		v.id = len(o.files) + 1
	}
	if !v.gone && !v.tested {
		o.mention(key)
	}
	v.time, o.linked = len(o.changes)+1, o.linked || v.link != ""
	o.files[key], o.changes = &v, append(o.changes, &v)
	return &v
}

// invent records a file whose name nothing else can have, such as a pipe.
func (o *overlay) invent(key string, f file) {
	o.add(key, version{file: f, written: true, certain: true})
}

// latest returns the last version of a file, whether or not it can be relied on.
func (a *analyzer) latest(key string) *version {
	for v, passed := a.disk.files[key], 1; v != nil; v, passed = v.older, passed+1 {
		if a.shows(v) {
			return v
		}
		if passed%256 == 0 {
			a.spend(1)
		}
	}
	return &untouched
}

func (a *analyzer) shows(v *version) bool {
	return !v.hidden && (!v.tested || a.now.ifSucceeded.of(v.id) == v)
}

// mention lets later patterns match a file that may be new.
func (o *overlay) mention(key string) {
	if len(o.order) < maxItems && !slices.Contains(o.order, key) {
		o.order = append(o.order, key)
	}
}

// A floor gives, for each file, the last change that has surely happened. The file is as that change left it, or as
// a later one did. It is a persistent tree, in which a file's id spells the way to its node.
type floor struct {
	version *version
	below   [4]*floor
}

func (f *floor) of(id int) *version {
	for id--; f != nil && id > 0; id = (id - 1) / len(f.below) {
		f = f.below[(id-1)%len(f.below)]
	}
	if f == nil || f.version == nil {
		return &untouched
	}
	return f.version
}

// raise returns a floor on which a change has happened.
func (f *floor) raise(v *version) *floor {
	depth := 0
	for way := v.id - 1; way > 0; way = (way - 1) / len(f.below) {
		depth++
	}
	copies := make([]floor, depth+1)
	for i, way := 0, v.id-1; ; i, way = i+1, (way-1)/len(f.below) {
		if f != nil {
			copies[i] = *f
		}
		if way == 0 {
			copies[i].version = v
			return &copies[0]
		}
		next := &copies[i].below[(way-1)%len(f.below)]
		f, *next = *next, &copies[i+1]
	}
}

// lower returns what holds on both of two floors.
func (a *analyzer) lower(f, g *floor) *floor {
	if f == g {
		return f
	}
	if f == nil || g == nil {
		return nil
	}
	if a.compared++; a.compared%64 == 0 {
		a.spend(1)
	}
	node := *f
	if g.version == nil || f.version != nil && g.version.time < f.version.time {
		node.version = g.version
	}
	for i := range node.below {
		node.below[i] = a.lower(f.below[i], g.below[i])
	}
	switch node {
	case *f:
		return f
	case *g:
		return g
	}
	return new(node)
}

// A progress says what has surely been done to the disk if the last command succeeded, and if it failed.
type progress struct {
	ifSucceeded, ifFailed *floor
	clear                 bool // nothing was in the command's way
}

func regardless(f *floor) progress { return progress{f, f, false} }

// sure returns what has been done, as far as a state's status tells.
func (a *analyzer) sure(s state) *floor {
	switch s.status {
	case succeeded:
		return s.done.ifSucceeded
	case failed:
		return s.done.ifFailed
	}
	return a.lower(s.done.ifSucceeded, s.done.ifFailed)
}

// common returns the progress that holds in both of two states.
func (a *analyzer) common(s, t state) progress {
	given := func(impossible status, mine, theirs *floor) *floor {
		switch {
		case s.status == t.status:
		case s.status == impossible:
			return theirs
		case t.status == impossible:
			return mine
		}
		return a.lower(mine, theirs)
	}
	return progress{
		given(failed, s.done.ifSucceeded, t.done.ifSucceeded), given(succeeded, s.done.ifFailed, t.done.ifFailed),
		s.done.clear && t.done.clear,
	}
}

// resume continues the command in progress after code that ended in one of the states.
func (a *analyzer) resume(states []state) {
	all := states[0]
	for _, s := range states[1:] {
		if all.done = a.common(all, s); all.status != s.status {
			all.status = either
		}
	}
	if a.now = all.done; all.status != either {
		a.now = regardless(a.sure(all))
	}
}
