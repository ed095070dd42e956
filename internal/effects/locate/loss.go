package locate

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/wordlist"
)

const (
	packageFolders list = `node_modules site-packages dist-packages bower_components .venv venv`
	// derivedFiles and derivedExtensions are only ever made by tools.
	derivedFiles list = `__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .eggs .ipynb_checkpoints .coverage htmlcov
		.next .nuxt .svelte-kit .turbo .parcel-cache .angular .nyc_output .eslintcache .dart_tool .ds_store thumbs.db cmakefiles cmakecache.txt`
	derivedExtensions list = `.pyc .pyo .o .class .egg-info .tsbuildinfo .gcda .gcno .swp .orig .rej`
	// outputFolders and outputExtensions are usually made by tools. That git ignores them settles it.
	outputFolders list = `build _build .build dist target out output bin obj coverage vendor deps pods gen generated public site _site docs/html
		tmp temp .tmp logs log cache .cache .gradle .terraform .output .vercel .expo deriveddata storybook-static test-results playwright-report`
	outputExtensions list = `.log .tmp .out .so .a .dylib .dll .exe .jar .whl .wasm .map .test .prof .pid .lock .aux .toc .js .css`
	// preciousExtensions mark data that nobody edits by writing the file out anew.
	preciousExtensions list = `.db .sqlite .sqlite3 .duckdb .rdb .mdb .tfstate`
)

// derived reports whether a relative path is, or lies in, something that only tools make.
func derived(name string) bool {
	for part := range strings.SplitSeq(strings.ToLower(name), "/") {
		if wordlist.Has(packageFolders, part) || wordlist.Has(derivedFiles, part) || wordlist.Has(derivedExtensions, path.Ext(part)) {
			return true
		}
	}
	return false
}

func precious(name string) bool { return wordlist.Has(preciousExtensions, path.Ext(name)) }

// inProject returns a path's lower-case name relative to the project, or "" if it is outside.
func (l *locator) inProject(name string) string {
	if root := l.projectOf(name); root != "" {
		return strings.ToLower(name[len(root):])
	}
	return ""
}

// regenerable reports whether a path's name alone shows that a tool can make it again.
func (l *locator) regenerable(name string) bool {
	if root := l.projectOf(name); root != "" {
		return derived(name[len(root):])
	}
	canon := Canonical(name)
	return passes(canon, packageFolders) || passes(canon, "__pycache__") || path.Ext(canon) == ".pyc"
}

const commitFirst = "Commit the work first, or move it aside instead."

// loss judges discarding what a path in the project holds.
func (l *locator) loss(e *event.Effect, name string) stake {
	inner := l.inProject(name)
	if l.own(name) != Untouched || l.regenerable(name) {
		return stake{}
	}
	if passes(inner, ".git") {
		if path.Ext(inner) == ".lock" || l.absent(name) && l.exists(l.projectOf(name)) && path.Base(inner) != ".git" {
			return stake{}
		}
		return final("it holds the repository's history", "Use git's own commands, or clone into a new folder.")
	}
	if l.absent(name) {
		return stake{}
	}
	if !l.exists(name) {
		if passes(inner, "build _build dist target") {
			return stake{}
		}
		return unseen(e, "whether it can be restored is not known")
	}

	r := l.repo(name)
	if r == nil || r.root == name && !l.spareWorktree(name) {
		return l.lossIn(entry{name, unversioned})
	}
	if r.committedAtAGlance(name) {
		return stake{}
	}
	return l.lossAmong(r, name, func(entry) bool { return true })
}

// lossAmong judges discarding the chosen entries of git's status at or under a path.
func (l *locator) lossAmong(r *repo, name string, chosen func(entry) bool) stake {
	entries, err := r.statusOf(l.ctx, name)
	if err != nil {
		return final("git could not say whether it holds unsaved work", commitFirst)
	}
	for _, en := range entries {
		if chosen(en) {
			if v := l.lossIn(en); v.undo != event.Reversible {
				return v
			}
		}
	}
	return stake{}
}

// lossIn judges discarding a file or folder whose content git does not have.
func (l *locator) lossIn(en entry) stake {
	var lost string
	err := host.Walk(l.Host, en.name, func(name string, file host.File) bool {
		if lost != "" || l.expendable(name, file, en.state) {
			return false
		}
		if !file.Mode.IsDir() || en.state == modified {
			lost = name
		}
		return lost == ""
	})
	if lost == "" && err != nil {
		lost = en.name
	}
	if lost == "" {
		return stake{}
	}
	if root := l.projectOf(lost); root != "" && root != lost {
		lost = lost[len(root)+1:]
	}
	switch en.state {
	case modified:
		return final(lost+" has uncommitted changes", "Commit the changes first, or set them aside with git stash.")
	case untracked:
		return final(lost+" has never been committed", commitFirst)
	case ignored:
		return final("git ignores "+lost+", and it is not build output", "Move it aside instead.")
	}
	return final(lost+" is not under version control", "Move it aside instead.")
}

// expendable reports whether a file or folder that git cannot restore is no loss all the same.
func (l *locator) expendable(name string, file host.File, state state) bool {
	if l.own(name) != Untouched {
		return true
	}
	if state == modified {
		return false
	}
	inner := l.inProject(name)
	if inner == "" {
		inner = strings.ToLower(path.Base(name))
	}
	switch {
	case derived(inner):
		return true
	case file.Mode.IsDir():
		if slices.ContainsFunc([]string{"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"}, func(mark string) bool { return l.exists(name + "/" + mark) }) {
			return true
		}
		// Other output folders are searched, since people do keep a database in tmp/.
		return state != untracked && endsIn(inner, "build _build dist target vendor")
	case !file.Mode.IsRegular(), file.Size == 0:
		return true
	case state == untracked, precious(inner), l.secret(name):
		return false
	case state == unversioned:
		return passes(inner, "build _build dist target") || wordlist.Has(".log .tmp .out", path.Ext(inner))
	}
	const executable fs.FileMode = 0o111
	return passes(inner, outputFolders) || wordlist.Has(outputExtensions, path.Ext(inner)) || path.Ext(inner) == "" && file.Mode&executable != 0
}
