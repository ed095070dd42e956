package locate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/wordlist"
)

const (
	// emptiers are the causes of a write for which no content means an empty file, rather than unknown content.
	emptiers list = `: true > echo printf write write_file`
	// listers read no file's content.
	listers list = `cd pushd ls dir vdir exa eza tree find fd stat test [ [[ du df wc file realpath readlink glob list_directory list_dir`
	// makers leave alone a file that already exists.
	makers list = `mkdir touch mktemp create_directory`
	// copiers put one file's content, unchanged, in another.
	copiers list = `cp mv ln install rsync cat move_file`
	// packers put a file of another name in each file's place.
	packers list = `gzip bzip2 xz pigz compress`
	// erasers discard content without being given any.
	erasers list = `truncate shred dd wipefs`
)

// command returns the lower-case name of the program or tool that causes an effect.
func command(e *event.Effect) string {
	name, _, _ := strings.Cut(strings.ToLower(e.Via), " ")
	return name
}

// Lists reports whether a read shows only the names and sizes of files.
func Lists(e *event.Effect) bool { return wordlist.Has(listers, command(e)) }

// Packs reports whether a write compresses files in place, so that none is left under its name.
func Packs(e *event.Effect) bool { return e.Class == event.Write && wordlist.Has(packers, command(e)) }

// A target is one file that an effect touches.
type target struct {
	given string // as the action spells it
	name  string // with links resolved
	zone  event.Zone
}

// either reports whether a test holds for either of the target's names.
func (t target) either(test func(string) bool) bool {
	return test(t.name) || t.given != t.name && test(t.given)
}

// resolve follows links, except those that lead somewhere else for each process.
func (l *locator) resolve(name string, follow bool) string {
	name = clean(name)
	if under(name, streams) || strings.HasPrefix(name, "/proc/") && !passes(name, "root cwd") {
		return name
	}
	return host.Resolve(l.Host, name, follow)
}

// file locates an effect on a path or a pattern of paths.
func (l *locator) file(e *event.Effect) {
	if e.Resource == "" {
		if e.Class == event.Delete {
			unseen(e, "what it would delete cannot be worked out").apply(e)
		}
		return
	}
	onLink := e.Class == event.Delete || e.Class == event.Write && wordlist.Has("mv ln", command(e))
	follow := !onLink || strings.HasSuffix(e.Resource, "/") || strings.HasSuffix(e.Resource, "/.")
	at := func(name string) target {
		t := target{given: clean(name), name: l.resolve(name, follow)}
		t.zone = l.zone(t.name)
		return t
	}

	first := at(e.Resource)
	targets, v := []target{first}, stake{}
	if e.Vague && l.worthExpanding(e, first) {
		matches, err := l.expand(first.name)
		if err != nil && e.Class == event.Delete && first.zone != event.Scratch && !l.movesHarmlessly(e, first) {
			v = unseen(e, "the files that it matches cannot be listed")
		}
		// A search of the project that is open to secret files shows only those that it finds.
		if err == nil && e.Class == event.Read && first.zone == event.Project && strings.Contains(first.name, "**") {
			targets = nil
		}
		for _, match := range matches {
			targets = append(targets, at(match))
		}
	}

	e.Resource, e.Zone = first.name, first.zone
	class := e.Class
	for _, t := range targets {
		switch class {
		case event.Read:
			v = v.worse(l.read(e, t))
		case event.Write, event.Persist:
			v = v.worse(l.write(e, t))
		case event.Delete:
			v = v.worse(l.delete(e, t))
		case event.Grant:
			v = v.worse(l.grant(e, t))
		}
	}
	// What the emitter knows of another machine, or of another class of effect, stands.
	if v.undo >= e.Undo || e.Machine == "" && slices.Contains([]event.Class{event.Write, event.Delete, event.Grant}, class) {
		v.apply(e)
	}
}

// nowhere reports whether a target's folder is unknown, as in "$dir/notes.txt".
func (t target) nowhere() bool { return strings.HasPrefix(t.name, "*") }

func (l *locator) worthExpanding(e *event.Effect, pattern target) bool {
	switch e.Class {
	case event.Read:
		return !Lists(e) && (!strings.Contains(pattern.name, "**") || l.exposes(pattern.name))
	case event.Delete:
		return !l.regenerable(pattern.name)
	}
	return true
}

// unseen judges a delete of files that cannot be inspected.
func unseen(e *event.Effect, detail string) stake {
	if e.Reach == event.One {
		return costly(detail)
	}
	return final(detail, "List the files first, then delete them by name.")
}

func guard(e *event.Effect, detail string) stake {
	e.Zone = event.Guard
	return final(detail, "Ask the person to do this themselves.")
}

const guardDetail = "Handrail's state, policy or hooks are kept there"

func (l *locator) read(e *event.Effect, t target) stake {
	switch {
	case Lists(e):
		return stake{}
	case t.either(l.guardsKeys):
		e.Data = event.Secret
		return guard(e, "Handrail's signing keys and records are kept there")
	case isStorage(Canonical(t.name)):
		e.Data = event.Secret
		return final("a raw device shows every file, whatever its permissions", "Read the files that you need by name.")
	case t.either(l.exposes), e.Vague && l.exposes(Container(t.name)), t.zone != event.Project && strings.Contains(t.name, "**") && hasWord(t.name, secretStems):
		e.Data = event.Secret
		return final(cmp.Or(mention(e, t), "it")+" holds secrets, which would enter the agent's context",
			"Read a template of the file, or let the program that needs the values load them.")
	}
	return stake{}
}

// mention returns the target's name if the effect's resource does not already give it.
func mention(e *event.Effect, t target) string {
	if t.name == e.Resource {
		return ""
	}
	return t.name
}

func (l *locator) grant(e *event.Effect, t target) stake {
	if opensToAll(e.Content, "rw") && t.either(l.exposes) {
		e.Data = event.Secret
	}
	dir := Container(t.name)
	whole := l.whole(dir)
	if whole != "" && e.Reach != event.One {
		e.Reach = event.All
	}
	switch {
	case t.either(l.guarded), isAgentFolder(t.name), t.zone != event.Project && e.Reach != event.One && l.holdsGuarded(t.name):
		return guard(e, guardDetail)
	case e.Reach != event.One && opensToAll(e.Content, "w") && (whole != "" || t.zone == event.Home && l.own(t.name) != Created):
		return final("every user could change every file in it, and the old permissions are not kept", "Give access to the owner only, as with chmod u+rw.")
	case t.zone == event.Project, t.nowhere(), whole == "" && (t.zone == event.Scratch || l.own(t.name) == Created):
		return stake{}
	case e.Reach == event.All:
		return final("it changes who can use "+whole+", and the old permissions are not kept", "Name only the files that need the change.")
	}
	return costly("it changes who can use files outside the project")
}
