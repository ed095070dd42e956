package locate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

// git locates an effect on a repository's work, stash or branches.
func (l *locator) git(e *event.Effect) {
	dir := l.resolve(e.Dir, true)
	if e.Kind == event.RemoteBranch {
		l.nameBranch(e, dir)
		return
	}
	if e.Kind != event.Stash && e.Kind != event.Branch && e.Resource != "" {
		e.Resource = l.resolve(e.Resource, false)
		dir, _ = splitGlob(e.Resource)
	}
	e.Zone = l.zone(dir)
	if e.Class != event.Delete {
		return
	}

	var v stake
	switch r := l.repo(dir); {
	case e.Zone == event.Scratch, r == nil && e.Zone == event.Project && (l.exists(dir) || l.absent(dir)):
	case r == nil && l.own(dir) != Untouched, r != nil && l.own(r.root) == Created:
	case r == nil:
		v = final("whether it holds unsaved work is not known", commitFirst)
	case e.Kind == event.Stash:
		v = l.dropStash(r)
	case e.Kind == event.Branch:
		v = l.dropBranch(r, e)
	default:
		v = l.discard(r, e)
	}
	v.apply(e)
}

// nameBranch fills in the branch of a push that names none.
func (l *locator) nameBranch(e *event.Effect, dir string) {
	remote, unnamed := strings.CutSuffix(e.Resource, "/*")
	if !unnamed || e.Reach != event.One {
		return
	}
	if r := l.repo(dir); r != nil && r.branch() != "" {
		e.Resource, e.Vague = remote+"/"+r.branch(), strings.Contains(remote, "*")
	}
}

func (l *locator) discard(r *repo, e *event.Effect) stake {
	name, state := cmp.Or(e.Resource, r.root), modified
	switch e.Kind {
	case event.Untracked:
		state = untracked
	case event.Ignored:
		state = ignored
	}
	if state == modified && !l.guarded(name) && (l.own(name) == Edited || r.committedAtAGlance(name)) {
		return stake{}
	}
	entries, _ := r.statusOf(l.ctx, name) // lossAmong reports a failure
	if slices.ContainsFunc(entries, func(en entry) bool { return en.state == state && (l.guarded(en.name) || l.holdsGuarded(en.name)) }) {
		return guard(e, guardDetail)
	}
	return l.lossAmong(r, name, func(en entry) bool { return en.state == state })
}

func (l *locator) dropStash(r *repo) stake {
	lost := final("stashed work is kept nowhere else", "Apply it with git stash pop, or keep it with git stash branch.")
	if log, err := l.Host.Lstat(r.common + "/logs/refs/stash"); err == nil && log.Size > 0 || l.exists(r.common+"/reftable") {
		return lost
	}
	// With no stash yet, there is something to drop only if the same action stashes first.
	if l.lossAmong(r, r.root, func(en entry) bool { return en.state == modified }).undo != event.Reversible {
		return lost
	}
	return stake{}
}

func (l *locator) dropBranch(r *repo, e *event.Effect) stake {
	const instead = "Merge or push the branch first."
	branch := strings.TrimPrefix(e.Resource, "refs/heads/")
	if branch == "" && !e.Vague || branch == "HEAD" {
		branch = r.branch()
	}
	tips := "refs/heads/" + branch
	if e.Vague {
		branch = cmp.Or(branch, "*")
		tips = "--branches=" + branch
	}
	out, err := l.Host.Git(l.ctx, r.root, "rev-list", "--count", "--ignore-missing", tips,
		"--not", "--exclude="+branch, "--branches", "--remotes", "--tags", "--")
	switch count := strings.TrimSpace(string(out)); {
	case err != nil:
		return final("git could not say whether it holds unmerged commits", instead)
	case count != "0":
		return final("it has commits ("+count+") that are on no other branch or remote", instead)
	case !e.Replaces && !e.Vague && !l.hasRef(r, tips):
		return final("there is no such branch yet, so what it would hold cannot be checked", instead)
	}
	return stake{}
}

func (l *locator) hasRef(r *repo, ref string) bool {
	_, err := l.Host.Git(l.ctx, r.root, "rev-list", "--max-count=0", ref, "--")
	return err == nil
}
