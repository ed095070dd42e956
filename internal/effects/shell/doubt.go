package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// An earlier change to a file may have failed, or lain on a branch that was not taken. A statement
// that looks at such a file is attempted once for each way that it may find it.

// A choice is the version that an attempt takes a file to have.
type choice struct {
	key      string
	versions []*version
	taken    int
}

// attempts runs a statement in every combination of the choices that it meets.
func (a *analyzer) attempts(f frame, stmt *syntax.Stmt, s state) []state {
	outer, start, input := a.choices, len(a.disk.changes), a.at(f, s).input()
	a.choices = nil
	states := a.attempt(f, stmt, s)
	if len(a.choices) == 0 {
		a.choices = outer
		return states
	}
	a.retrying++
	for n := 2; a.chooseNext(); n++ {
		last := n == maxAttempts || a.hurried()
		if last {
			a.chooseOldest(a.at(f, s))
		}
		a.hide(start, true)
		if f.stdin != nil {
			f.stdin = new(input)
		}
		if states = append(states, a.attempt(f, stmt, s)...); last {
			break
		}
	}
	a.hide(start, false)
	a.retrying--
	a.choices = outer
	return a.merge(states)
}

func (a *analyzer) attempt(f frame, stmt *syntax.Stmt, s state) []state {
	a.now = s.done
	if len(stmt.Redirs) > 0 {
		return a.redirected(f, stmt, s)
	}
	return a.command(f, stmt.Cmd, s)
}

func (a *analyzer) hide(start int, hidden bool) {
	a.spend((len(a.disk.changes) - start) / 64)
	for _, v := range a.disk.changes[start:] {
		v.hidden = hidden
	}
}

// chooseNext moves on to the next combination, and reports whether there is one.
func (a *analyzer) chooseNext() bool {
	for i, last := range slices.Backward(a.choices) {
		if last.taken+1 < len(last.versions) {
			a.choices = a.choices[:i+1]
			a.choices[i].taken++
			return true
		}
	}
	return false
}

// chooseOldest skips to the combination in which all that is in doubt has failed.
func (a *analyzer) chooseOldest(c *call) {
	if slices.ContainsFunc(a.choices, func(ch choice) bool { return ch.taken+1 < len(ch.versions) }) {
		c.unfamiliar("")
	}
	for i := range a.choices {
		a.choices[i].taken = len(a.choices[i].versions) - 1
	}
}

// An aspect tells whether two versions are alike in what a command asks of them.
type aspect func(v, w *version) bool

func sameLink(v, w *version) bool { return v.link == w.link && (v.link == "" || v.gone == w.gone) }

func sameKind(v, w *version) bool {
	return v.gone && w.gone || v.written == w.written && v.gone == w.gone && v.folder == w.folder && v.link == w.link
}

func sameContent(v, w *version) bool {
	return v.written == w.written && v.data.text == w.data.text && v.data.traits == w.data.traits &&
		slices.Equal(v.data.files, w.data.files) && slices.Equal(v.data.secrets, w.data.secrets)
}

// possible returns the distinct versions that a file may have, the latest first, or nil if they are all alike.
func (a *analyzer) possible(key string, alike aspect) []*version {
	latest := a.latest(key)
	if latest == &untouched || latest.certain {
		return nil
	}
	oldest := a.now.ifSucceeded.of(latest.id)
	if oldest == latest {
		return nil
	}
	versions, differ := []*version{latest}, false
	consider := func(v *version) {
		if !slices.ContainsFunc(versions, func(w *version) bool { return sameKind(v, w) && sameContent(v, w) }) {
			versions, differ = append(versions, v), differ || !alike(v, latest)
		}
	}
	v := latest.older
	for passed := 0; v != nil && v.time > oldest.time && !v.certain && passed < 4*maxAttempts; v, passed = v.older, passed+1 {
		if a.shows(v) {
			consider(v)
		}
	}
	if v != nil && v.certain && v.time > oldest.time {
		oldest = v
	}
	if consider(oldest); !differ {
		return nil
	}
	return versions
}

// look returns a file's version in the attempt that is under way.
func (c *call) look(name string, alike aspect) *version {
	if len(c.disk.files) == 0 {
		return &untouched
	}
	key := c.key(name)
	versions := c.possible(key, alike)
	if versions == nil || c.trusting {
		return c.latest(key)
	}
	c.spend(len(c.choices) / 64)
	if i := slices.IndexFunc(c.choices, func(ch choice) bool { return ch.key == key }); i >= 0 {
		return c.choices[i].versions[c.choices[i].taken]
	}
	if c.hurried() && c.retrying > 0 {
		versions = versions[len(versions)-1:]
	}
	c.choices = append(c.choices, choice{key: key, versions: versions})
	return versions[0]
}
