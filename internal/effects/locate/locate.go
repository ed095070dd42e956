// Package locate adds the facts about the machine to effects: where a path
// really leads, whose it is, whether it is secret, and what changing it would lose.
package locate

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
)

// An Env is the machine and the session in which effects happen.
type Env struct {
	Host host.Host
	Home string
	// Project lists the project's roots.
	Project []string
	// Guard lists Handrail's home folder and policy file.
	Guard []string
	// Program is the path of the guard's own binary, if it is known.
	Program string
	// Secrets are more globs of secret files. One that is not absolute matches at any depth.
	Secrets []string
	// Own says what the session has already done to a path. It may be nil.
	Own func(path string) Ownership
}

// Ownership is what a session has done to a path.
type Ownership uint8

// The degrees of ownership.
const (
	Untouched Ownership = iota
	// Edited means that the session changed the file, which held nothing that git could not restore.
	Edited
	// Created means that the session made the file, or a folder above it.
	Created
)

// Effects returns one action's effects with the machine's facts added, and the
// ownership to record if the action is allowed. A path that is Untouched there
// has received something of the person's, and is the session's no longer.
func Effects(ctx context.Context, effects []event.Effect, env Env) (located []event.Effect, owned map[string]Ownership) {
	located = slices.Clone(effects)
	machines := map[string]*locator{}
	for i := range located {
		e := &located[i]
		if machines[e.Machine] == nil {
			machines[e.Machine] = newLocator(ctx, env, e.Machine)
		}
		machines[e.Machine].locate(e)
	}
	if local := machines[""]; local != nil {
		owned = local.owned
	}
	return located, owned
}

// A locator follows one action's effects on one machine, in order.
type locator struct {
	Env
	ctx   context.Context
	repos map[string]*repo // by root

	// Home and Guard with their links followed, once an effect needs them. Many never do.
	realHome   string
	realGuards []string

	// What the action has done so far, which the host cannot show yet.
	owned   map[string]Ownership
	sources map[string][]string // of each file that was written from others
	vacated map[string]bool     // moved away or deleted
}

func newLocator(ctx context.Context, env Env, machine string) *locator {
	if machine != "" {
		env = Env{Host: host.None(), Secrets: env.Secrets}
	}
	env.Host = &snapshot{env.Host, map[string]status{}}
	return &locator{
		Env: env, ctx: ctx, repos: map[string]*repo{}, owned: map[string]Ownership{},
		sources: map[string][]string{}, vacated: map[string]bool{},
	}
}

func (l *locator) home() string {
	if l.realHome == "" {
		l.realHome = host.Resolve(l.Host, clean(l.Home), true)
	}
	return l.realHome
}

// guards returns the entries of Guard, each also by its real name.
func (l *locator) guards() []string {
	if l.realGuards == nil {
		names := make([]string, 0, 2*len(l.Guard))
		for _, name := range l.Guard {
			if name = clean(name); name != "" {
				names = append(names, name, host.Resolve(l.Host, name, true))
			}
		}
		l.realGuards = slices.Compact(names)
	}
	return l.realGuards
}

func (l *locator) locate(e *event.Effect) {
	if l.echoesSecret(e) {
		e.Class, e.Kind = event.Read, event.Path
	}
	switch e.Kind {
	case event.Path:
		l.file(e)
	case event.Changes, event.Untracked, event.Ignored, event.Stash, event.Branch, event.RemoteBranch:
		l.git(e)
	}
	if e.Class == event.Send {
		l.send(e)
	}
}

// A stake says how hard a change is to take back, and why. The zero stake is ordinary work.
type stake struct {
	undo            event.Undo
	detail, instead string
}

func costly(detail string) stake { return stake{undo: event.Costly, detail: detail} }

func final(detail, instead string) stake { return stake{event.Irreversible, detail, instead} }

// worse returns the less reversible stake, or v if they are alike.
func (v stake) worse(w stake) stake {
	if w.undo > v.undo {
		return w
	}
	return v
}

func (v stake) apply(e *event.Effect) {
	if e.Undo = v.undo; e.Consequential() {
		if e.Detail != "" && v.detail != "" {
			e.Detail += ", and "
		}
		e.Detail, e.Instead = e.Detail+v.detail, cmp.Or(e.Instead, v.instead)
	}
}

// own says what the session, with this action so far, has done to a path.
func (l *locator) own(name string) Ownership {
	if o, ok := l.owned[name]; ok {
		return o
	}
	for dir := range parents(name) {
		if o, ok := l.owned[dir]; ok {
			return o
		}
	}
	if l.Own == nil {
		return Untouched
	}
	return l.Own(name)
}

// A snapshot asks its host about each path once.
type snapshot struct {
	host.Host
	seen map[string]status
}

type status struct {
	file host.File
	err  error
}

func (s *snapshot) Lstat(name string) (host.File, error) {
	st, ok := s.seen[name]
	if !ok {
		st.file, st.err = s.Host.Lstat(name)
		s.seen[name] = st
	}
	return st.file, st.err
}

func (l *locator) exists(name string) bool {
	_, err := l.Host.Lstat(name)
	return err == nil
}

// absent reports that there is no such file, which is more than not knowing of one.
func (l *locator) absent(name string) bool {
	_, err := l.Host.Lstat(name)
	return errors.Is(err, fs.ErrNotExist)
}

func (l *locator) isDir(name string) bool {
	file, err := l.Host.Lstat(name)
	return err == nil && file.Mode.IsDir()
}

// clean returns a path in its shortest form, with slashes even on Windows.
func clean(name string) string {
	if name == "" {
		return ""
	}
	if hasDrive(name) {
		return name[:2] + path.Clean("/"+strings.ReplaceAll(name[2:], `\`, "/"))
	}
	return path.Clean(name)
}
