package locate

import (
	"bytes"
	"context"
	"crypto/sha1"
	"fmt"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/handrail/handrail/host"
)

// A repo is one git work tree. Starting git takes longer than all the rest of a
// decision, so its files answer what they can, and its status is asked for once.
type repo struct {
	host   host.Host
	root   string
	dir    string // this work tree's git folder
	common string // the git folder that all work trees share

	index     []byte
	glances   int
	entries   []entry
	statusErr error
	asked     bool
}

// maxGlances is the number of files beyond which asking git once is quicker than searching its index for each.
const maxGlances = 32

// An entry is a file or folder whose content is not in the last commit.
type entry struct {
	name  string
	state state
}

type state uint8

const (
	modified state = iota
	untracked
	ignored
	unversioned // in no repository
)

// repo returns the repository that holds a path, or nil.
func (l *locator) repo(name string) *repo {
	r := findRepo(l.Host, name)
	if r == nil {
		return nil
	}
	if l.repos[r.root] == nil {
		l.repos[r.root] = r
	}
	return l.repos[r.root]
}

func findRepo(h host.Host, name string) *repo {
	if r := openRepo(h, name); r != nil {
		return r
	}
	for dir := range parents(name) {
		if r := openRepo(h, dir); r != nil {
			return r
		}
	}
	return nil
}

func openRepo(h host.Host, root string) *repo {
	dotGit, err := h.Lstat(root + "/.git")
	if err != nil {
		return nil
	}
	r := &repo{host: h, root: root, dir: root + "/.git"}
	r.common = r.dir
	if dotGit.Mode.IsRegular() {
		r.dir = pointer(h, root, ".git")
		if r.common = pointer(h, r.dir, "commondir"); r.common == "" {
			r.common = r.dir
		}
	}
	return r
}

// pointer returns the path that one of git's one-line files holds, or "".
func pointer(h host.Host, dir, file string) string {
	data, err := h.ReadFile(dir+"/"+file, 4096)
	if err != nil {
		return ""
	}
	to := strings.TrimSpace(strings.TrimPrefix(string(data), "gitdir:"))
	if !path.IsAbs(to) && !hasDrive(to) {
		to = path.Join(dir, to)
	}
	return host.Resolve(h, clean(to), true)
}

// branch returns the current branch, or "".
func (r *repo) branch() string {
	head, _ := r.host.ReadFile(r.dir+"/HEAD", 4096) // no head, no branch
	if name, ok := strings.CutPrefix(string(head), "ref: refs/heads/"); ok {
		return strings.TrimSpace(name)
	}
	return ""
}

// indexed reports whether git's index holds a file's present content, by looking for the content's object id.
func (r *repo) indexed(name string) bool {
	content, err := r.host.ReadFile(name, 4<<20)
	if err != nil {
		return false
	}
	if r.index == nil {
		r.index, _ = r.host.ReadFile(r.dir+"/index", 64<<20) // without an index, nothing is in it
	}
	has := func(content []byte) bool {
		id := sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...))
		return bytes.Contains(r.index, id[:])
	}
	return has(content) || bytes.Contains(content, []byte("\r\n")) && has(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")))
}

// committedAtAGlance reports whether a file is committed, if that shows without running git.
func (r *repo) committedAtAGlance(name string) bool {
	if r.glances++; r.glances > maxGlances || !r.indexed(name) {
		return false
	}
	// The index caches the tree that was last written from it, and staging anything sets
	// that tree's entry count to -1: "TREE", a 4-byte size, an empty name, the count.
	_, tree, found := bytes.Cut(r.index, []byte("TREE\x00"))
	return found && len(tree) > 4 && tree[3] == 0 && '1' <= tree[4] && tree[4] <= '9'
}

// committed reports whether a file is certainly committed and unchanged.
func (r *repo) committed(ctx context.Context, name string) bool {
	if file, err := r.host.Lstat(name); err != nil || !file.Mode.IsRegular() || within(name, r.root+"/.git") {
		return false
	}
	if r.committedAtAGlance(name) {
		return true
	}
	if r.glances <= maxGlances && !r.indexed(name) {
		return false
	}
	entries, err := r.statusOf(ctx, name)
	return err == nil && len(entries) == 0
}

// statusOf returns the entries at or under a path or pattern.
func (r *repo) statusOf(ctx context.Context, name string) (entries []entry, err error) {
	if !r.asked {
		r.asked = true
		r.entries, r.statusErr = r.status(ctx)
	}
	for dir := range parents(name) {
		if above := r.startingWith(dir); len(above) > 0 && above[0].name == dir {
			return []entry{{name, above[0].state}}, nil
		}
	}
	dir, glob := splitGlob(name)
	for _, en := range r.startingWith(dir) {
		if within(en.name, name) || glob != "" && matchesPathspec(name, en.name) {
			entries = append(entries, en)
		}
	}
	return entries, r.statusErr
}

func (r *repo) startingWith(prefix string) []entry {
	from := sort.Search(len(r.entries), func(i int) bool { return r.entries[i].name >= prefix })
	rest := r.entries[from:]
	return rest[:sort.Search(len(rest), func(i int) bool { return !strings.HasPrefix(rest[i].name, prefix) })]
}

// matchesPathspec matches as git does, where "*" also matches slashes.
func matchesPathspec(pattern, name string) bool {
	flat := func(s string) string { return strings.ReplaceAll(s, "/", "\x00") }
	pattern = flat(strings.ReplaceAll(pattern, "**/", "*"))
	return doublestar.MatchUnvalidated(pattern, flat(name)) || doublestar.MatchUnvalidated(pattern+"\x00*", flat(name))
}

func (r *repo) status(ctx context.Context) (entries []entry, err error) {
	out, err := r.host.Git(ctx, r.root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored=matching")
	for line := range strings.SplitSeq(string(out), "\x00") {
		if len(line) > 3 {
			en := entry{name: path.Join(r.root, line[3:])}
			switch line[:2] {
			case "??":
				en.state = untracked
			case "!!":
				en.state = ignored
			}
			entries = append(entries, en)
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return entries, err
}
