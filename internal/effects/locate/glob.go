package locate

import (
	"errors"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/wordlist"
)

// splitGlob splits a pattern at the folder above its first wildcard. Without one, rest is empty.
func splitGlob(pattern string) (dir, rest string) {
	i := strings.IndexAny(pattern, "*?[")
	if i < 0 {
		return pattern, ""
	}
	slash := strings.LastIndexByte(pattern[:i], '/')
	if slash < 0 {
		return "", pattern
	}
	return clean(pattern[:slash+1]), pattern[slash+1:]
}

// Container returns the folder of which a pattern such as dir/* covers everything, or else the pattern.
func Container(pattern string) string {
	for pattern != "/" && pattern != "." && wordlist.Has("* ** .* *.*", path.Base(pattern)) {
		pattern = clean(path.Dir(pattern))
	}
	return pattern
}

// expand lists the files that a pattern matches. As in a shell, a leading "*"
// skips hidden files. As in find, it does not after "**".
func (l *locator) expand(pattern string) (matches []string, err error) {
	dir, rest := splitGlob(pattern)
	if rest == "" || dir == "" {
		return nil, nil
	}
	dir = l.resolve(dir, true)
	if l.whole(dir) != "" && l.projectOf(dir) == "" && strings.Contains(rest, "**") {
		return nil, host.ErrTooMany
	}
	if !doublestar.ValidatePattern(rest) {
		return nil, errors.New("malformed pattern")
	}
	parts := strings.Split(rest, "/")
	deep := strings.Contains(rest, "**")
	err = host.Walk(l.Host, dir, func(name string, _ host.File) bool {
		inner := strings.TrimPrefix(name[len(dir):], "/")
		if inner == "" {
			return true
		}
		base, depth := path.Base(inner), strings.Count(inner, "/")
		if !deep && (!doublestar.MatchUnvalidated(parts[depth], base) || base[0] == '.' && parts[depth][0] != '.') {
			return false
		}
		if doublestar.MatchUnvalidated(rest, inner) {
			matches = append(matches, name)
			return false
		}
		return !deep || !derived(base)
	})
	return matches, err
}
