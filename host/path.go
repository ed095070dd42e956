package host

import (
	"errors"
	"io/fs"
	"path"
	"strings"
)

// ErrTooMany ends a search that would visit more than [MaxVisits] files.
var ErrTooMany = errors.New("too many files to inspect")

const (
	// MaxVisits is the number of files that one search may look at.
	MaxVisits = 20_000
	maxLinks  = 40 // as in Linux
)

// Resolve returns name with its symbolic links followed, the last one only if
// follow is set. From the first part that cannot be inspected, the path is kept as it is.
func Resolve(h Host, name string, follow bool) string {
	done, rest := splitRoot(name)
	if done == "" {
		return name
	}
	for links := 0; rest != "" && links <= maxLinks; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(done, part)
		if rest == "" && !follow {
			return next
		}
		file, err := h.Lstat(next)
		switch {
		case err != nil:
			return path.Join(next, rest)
		case file.Link == "":
			done = next
		default:
			links++
			root, target := splitRoot(file.Link)
			if root != "" {
				done = root
			}
			// Cleaning this would take "link/.." for the link's own folder.
			rest = strings.TrimRight(target+"/"+rest, "/")
		}
	}
	return path.Join(done, rest)
}

// splitRoot splits off "/" or a drive such as "C:/". A relative path has no root.
func splitRoot(name string) (root, rest string) {
	switch {
	case strings.HasPrefix(name, "/"):
		return "/", name[1:]
	case len(name) > 2 && name[1:3] == ":/":
		return name[:3], name[3:]
	}
	return "", name
}

// Walk calls visit for root and all that is under it, without following links.
// It enters the folders for which visit returns true.
func Walk(h Host, root string, visit func(name string, file File) bool) error {
	visits := 1
	for todo := []string{root}; len(todo) > 0; todo = todo[1:] {
		name := todo[0]
		file, err := h.Lstat(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if !visit(name, file) || !file.Mode.IsDir() {
			continue
		}
		children, err := h.ReadDir(name)
		if err != nil {
			return err
		}
		if visits += len(children); visits > MaxVisits {
			return ErrTooMany
		}
		for _, child := range children {
			todo = append(todo, path.Join(name, child))
		}
	}
	return nil
}
