package locate

import (
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/wordlist"
)

// Project returns the roots of the project that cwd belongs to: its git root
// and that repository's other worktrees, or else cwd itself. A home folder, a
// folder above one and the system's own folders are never a project.
func Project(h host.Host, cwd string) []string {
	home := Home(h)
	tooWide := func(dir string) bool {
		name := Canonical(dir)
		return !path.IsAbs(name) || within(home, dir) || isTop(name) || wordlist.Has(systemFolders, name) || wordlist.Has(tempFolders, name)
	}

	cwd = host.Resolve(h, clean(cwd), true)
	roots := []string{cwd}
	if r := findRepo(h, cwd); r != nil && !tooWide(r.root) {
		roots = []string{r.root}
		for _, tree := range r.worktrees() {
			if !slices.Contains(roots, tree) {
				roots = append(roots, tree)
			}
		}
	}
	return slices.DeleteFunc(roots, tooWide)
}

// Home returns the home folder that actions on a host inherit, or "".
func Home(h host.Host) string {
	home, ok := h.Getenv("HOME")
	if !ok {
		home, _ = h.Getenv("USERPROFILE")
	}
	return host.Resolve(h, clean(home), true)
}

// Repository returns the root of the git work tree that holds a path, or "".
func Repository(h host.Host, name string) string {
	if r := findRepo(h, host.Resolve(h, clean(name), true)); r != nil {
		return r.root
	}
	return ""
}

// worktrees returns the repository's work trees. Each must point back at the
// repository, or a forged file could make any folder part of the project.
func (r *repo) worktrees() (roots []string) {
	candidates := []string{r.common}
	names, _ := r.host.ReadDir(r.common + "/worktrees") // most repositories have none
	for _, name := range names {
		candidates = append(candidates, pointer(r.host, path.Join(r.common, "worktrees", name), "gitdir"))
	}
	for _, dotGit := range candidates {
		if root, ok := strings.CutSuffix(dotGit, "/.git"); ok {
			if other := openRepo(r.host, root); other != nil && other.common == r.common {
				roots = append(roots, root)
			}
		}
	}
	return roots
}
