package locate

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/internal/wordlist"
)

// Canonical returns the name by which a path's place is judged on any system:
// in lower case, and without a Windows drive or macOS's "/private".
func Canonical(name string) string {
	name = strings.ToLower(clean(name))
	if hasDrive(name) {
		return name[2:]
	}
	if rest, ok := strings.CutPrefix(name, "/private/"); ok {
		return "/" + rest
	}
	// A drive as WSL, Cygwin and Git Bash mount it.
	drive := strings.TrimPrefix(strings.TrimPrefix(name, "/mnt"), "/cygdrive")
	if drive == "/c" {
		return "/"
	}
	if len(drive) > 2 && drive[2] == '/' && under(drive[2:], "/users /windows") {
		return drive[2:]
	}
	return name
}

func hasDrive(name string) bool { return len(name) > 1 && name[1] == ':' && name[0] != '/' }

// within reports whether name is dir or lies under it.
func within(name, dir string) bool {
	return dir != "" && strings.HasPrefix(name, dir) && (len(name) == len(dir) || name[len(dir)] == '/' || dir[len(dir)-1] == '/')
}

// parents yields the folders above a path, nearest first, without the root.
func parents(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := strings.LastIndexByte(name, '/'); i > 0 && yield(name[:i]); {
			i = strings.LastIndexByte(name[:i], '/')
		}
	}
}

// A list is a table of lower-case names, for [wordlist.Has].
type list = string

// under reports whether name is, or lies under, one of the listed absolute paths.
func under(name string, dirs list) bool {
	if wordlist.Has(dirs, name) {
		return true
	}
	for dir := range parents(name) {
		if wordlist.Has(dirs, dir) {
			return true
		}
	}
	return false
}

// endsIn reports whether name ends in one of the listed relative paths, which have at most three parts.
func endsIn(name string, tails list) bool {
	for i, parts := len(name), 0; i > 0 && parts < 3; parts++ {
		i = strings.LastIndexByte(name[:i], '/')
		if wordlist.Has(tails, name[i+1:]) {
			return true
		}
	}
	return false
}

// passes reports whether name, or a folder above it, ends in one of the listed relative paths.
func passes(name string, tails list) bool {
	if endsIn(name, tails) {
		return true
	}
	for dir := range parents(name) {
		if endsIn(dir, tails) {
			return true
		}
	}
	return false
}

// hasWord reports whether a file's name has a listed word between its punctuation.
func hasWord(name string, words list) bool {
	parts := strings.FieldsFunc(path.Base(name), func(r rune) bool { return strings.ContainsRune("._-*", r) })
	return slices.ContainsFunc(parts, func(part string) bool { return wordlist.Has(words, part) })
}
