package locate

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/handrail/handrail/event"
)

func (l *locator) delete(e *event.Effect, t target) stake {
	dir := t.name
	if e.Vague {
		dir = Container(dir)
	}
	whole := l.whole(dir)
	if whole != "" && (e.Reach != event.One || len(e.From) > 0) {
		e.Reach = event.All
	} else {
		whole = ""
	}

	var v stake
	switch {
	case whole != "":
		v = final("it is "+whole, "Name only the files that should go.")
	case t.zone == event.Project:
		v = l.loss(e, t.name)
	case isStorage(Canonical(t.name)), under(Canonical(t.name), streams):
		e.Zone = event.System
		v = final("it is a device that the system needs", "Leave it in place.")
	case t.zone == event.Scratch, l.own(t.name) == Created, l.regenerable(t.name):
	case t.nowhere():
		if !derived(t.name) {
			v = unseen(e, "the folder that it is in cannot be worked out")
		}
	default:
		v = final("it is outside the project, and nothing could restore it", "Leave it, or ask the person to delete it.")
	}

	if t.either(l.guarded) || l.holdsGuarded(t.name) {
		if whole != "" {
			return guard(e, v.detail+", and "+guardDetail)
		}
		return guard(e, guardDetail)
	}
	l.vacated[t.name] = true
	if len(e.From) > 0 && whole == "" {
		return l.move(t, l.resolve(e.From[0], false), v)
	}
	return v
}

// movesHarmlessly reports whether a move of what a pattern matches loses nothing, whatever it matches.
func (l *locator) movesHarmlessly(e *event.Effect, pattern target) bool {
	if len(e.From) == 0 || pattern.zone != event.Project || under(Canonical(e.From[0]), streams) {
		return false
	}
	root := l.projectOf(pattern.name)
	for _, kept := range append(l.guardedUnder(root), root+"/.git") {
		for part := range strings.SplitSeq(kept[len(root):], "/") {
			if ok, err := doublestar.Match(strings.ToLower(path.Base(pattern.name)), strings.ToLower(part)); ok || err != nil {
				return false
			}
		}
	}
	return true
}

// move judges moving a file whose deletion would cost lost.
func (l *locator) move(t target, to string, lost stake) stake {
	if lost.undo == event.Reversible {
		return lost
	}
	// The destination now holds something of the person's, whoever made it.
	if l.own(to) != Untouched {
		l.owned[to] = Untouched
	}
	for dir := range parents(to) {
		if l.own(dir) == Created {
			l.owned[dir] = Untouched
		}
	}

	switch {
	case under(Canonical(to), streams), path.Base(t.name) == ".git":
		return lost
	case t.zone == event.Project:
		return stake{}
	case l.zone(to) == event.Scratch:
		return final("it is outside the project, and temporary folders get cleared", "Copy it instead.")
	}
	return costly("it is outside the project, and would no longer be where it is expected")
}
