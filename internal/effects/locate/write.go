package locate

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/wordlist"
)

func (l *locator) write(e *event.Effect, t target) stake {
	canon := Canonical(t.name)
	if under(canon, streams) {
		return stake{}
	}
	maker := wordlist.Has(makers, command(e))
	if maker && l.exists(t.name) {
		return stake{}
	}
	defer l.noteWrite(e, t)

	if t.either(l.guarded) || l.bringsGuarded(t.name, e.From) || isAgentFolder(t.name) && !maker && len(e.From) == 0 {
		return guard(e, guardDetail)
	}
	if file, _ := l.Host.Lstat(t.name); isStorage(canon) || file.Mode&fs.ModeType == fs.ModeDevice {
		e.Zone, e.Reach = event.System, event.All
		return final("it is a raw device, and all that it holds would be lost", "Write to an image file instead.")
	}
	v := l.leak(e, t)
	for _, name := range []string{t.given, t.name} {
		if startup, ok := l.startup(name, t.zone); ok && !maker {
			e.Class = event.Persist
			return v.worse(startup)
		}
	}
	return v.worse(l.overwrite(e, t, maker))
}

// leak judges a copy of a secret: away from its place, it would no longer be recognised.
func (l *locator) leak(e *event.Effect, t target) stake {
	secret := l.secretAmong(e.From, false)
	if secret == "" {
		return stake{}
	}
	e.Data = event.Secret
	if from := l.zone(l.resolve(secret, true)); from == t.zone && (l.exposes(t.name) || from == event.Project && !wordlist.Has(copiers, command(e))) {
		return stake{}
	}
	return final("it would copy the secrets in "+secret+" to where they are not protected", "Use the file where it is.")
}

// overwrite judges what a write does to the content that was there.
func (l *locator) overwrite(e *event.Effect, t target, maker bool) stake {
	// Writing out a source file anew is editing; emptying it or putting another in its place is not.
	clobbers := e.Replaces && (l.clobbers(e, t) || precious(Canonical(t.name)) || l.secret(t.name))
	switch {
	case t.zone == event.Scratch, l.vacated[t.name], t.nowhere():
		return stake{}
	case t.zone == event.Project && passes(l.inProject(t.name), ".git") && !passes(l.inProject(t.name), ".git/info") && l.exists(t.name):
		return costly("it is part of git's own records")
	case t.zone == event.Project && !clobbers:
		if r := l.repo(t.name); r != nil && e.Replaces && wordlist.Has("echo printf", command(e)) && strings.Count(e.Content, "\n") <= 1 && l.exists(t.name) {
			return l.discard(r, &event.Effect{Kind: event.Changes, Resource: t.name}) // one line is no new version of a file
		}
		return stake{}
	case l.own(t.name) == Created, l.regenerable(t.name):
		return stake{}
	case t.zone == event.Project:
		return l.loss(e, t.name)
	}

	file, err := l.Host.Lstat(t.name)
	isNew := l.absent(t.name) && !l.foreign(t.name) && !e.Vague
	switch {
	case t.name == "/" && e.Reach != event.One:
		return final("it could replace any of the system's files", "Unpack or copy into a new folder, and look at what is there.")
	case e.Replaces && empties(e) && (under(Canonical(t.name), "/var/log") || strings.HasSuffix(t.name, "_history")):
		return final("it is the record of what was done on the machine", "Leave it as it is.")
	case (isNew || maker) && t.zone == event.System:
		return costly("it adds to the system's own files")
	case isNew, maker:
		return stake{}
	case e.Replaces && file.Mode.IsRegular() && file.Size > 0, clobbers && (err != nil || file.Mode.IsDir()):
		return final("it is outside the project, and what it holds would be lost", "Write to a new name instead.")
	}
	return costly("it is outside the project")
}

// clobbers reports whether a replacing write empties a file or puts another in its place.
func (l *locator) clobbers(e *event.Effect, t target) bool {
	via := command(e)
	if empties(e) || via == "git" && slices.Contains(e.From, t.given) {
		return true
	}
	// Saving through a temporary sibling, as in "sed ... f > f.tmp && mv f.tmp f", is editing too.
	return len(e.From) > 0 && wordlist.Has(copiers, via) && !slices.ContainsFunc(e.From, func(source string) bool {
		source = l.resolve(source, false)
		return strings.HasPrefix(source, t.name+".") && l.own(source) == Created || slices.Contains(l.sources[source], t.name)
	})
}

// empties reports whether a replacing write leaves no content.
func empties(e *event.Effect) bool {
	via := command(e)
	blank := len(e.From) == 0 && strings.TrimSpace(e.Content) == "" && (e.Content != "" || wordlist.Has(emptiers, via))
	return blank || wordlist.Has(erasers, via) || slices.Equal(e.From, []string{"/dev/null"})
}

// noteWrite remembers what a write makes the session's own, and where its content came from.
func (l *locator) noteWrite(e *event.Effect, t target) {
	for _, source := range e.From {
		source = l.resolve(source, true)
		l.sources[t.name] = slices.Concat(l.sources[t.name], l.sources[source], []string{source})
	}
	slices.Sort(l.sources[t.name])
	l.sources[t.name] = slices.Compact(l.sources[t.name])
	delete(l.vacated, t.name)

	if _, glob := splitGlob(t.name); e.Vague && glob != "" || l.own(t.name) != Untouched || l.foreign(t.name) {
		return
	}
	if l.absent(t.name) {
		top := t.name
		for dir := range parents(t.name) {
			if !l.absent(dir) || l.whole(dir) != "" || wordlist.Has(systemFolders, Canonical(dir)) {
				break
			}
			top = dir
		}
		if l.whole(top) == "" {
			l.owned[top] = Created
		}
	} else if t.zone == event.Project {
		if r := l.repo(t.name); r != nil && r.committed(l.ctx, t.name) {
			l.owned[t.name] = Edited
		}
	}
}
