package shell

import (
	"io/fs"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// pipePrefix starts the names given to process substitutions.
const pipePrefix = "/dev/fd/63."

type file struct {
	data   value
	folder bool
	link   string         // the target of a symbolic link
	was    string         // where the file was moved from
	reader []*syntax.Stmt // what reads it, if it is a pipe
}

// key keeps the files of different machines apart.
func (c *call) key(name string) string {
	if strings.HasPrefix(name, pipePrefix) {
		return name
	}
	return c.machine + name
}

func (c *call) onDisk() bool { return c.machine == "" && c.env.Host != nil }

func isAbs(name string) bool {
	return strings.HasPrefix(name, "/") || len(name) > 2 && name[1:3] == ":/"
}

// absolute resolves a name against the working folder and against the links
// that the command line has made.
func (c *call) absolute(name string) string {
	rooted := isAbs(name) || strings.HasPrefix(name, unknownText) || c.machine != "" && strings.HasPrefix(name, "~")
	if !rooted {
		name = c.dir + "/" + name
	}
	if rest, ok := strings.CutPrefix(name, "/proc/self/cwd"); ok && (rest == "" || rest[0] == '/') {
		name = c.dir + rest
	}
	climbs := strings.Contains(name, "/..")
	if len(name) > maxPath || !climbs && !c.disk.linked {
		return path.Clean(name)
	}
	done, rest, _ := strings.Cut(name, "/")
	for part := range strings.SplitSeq(rest, "/") {
		switch {
		case part != "..":
			folder := c.follow(done)
			if folder != "/" && folder != "." && part != "" && part != "." && spells(name, folder, part) {
				done = name[:len(folder)+1+len(part)] // the same text as below, with no copy
			} else {
				done = path.Clean(folder + "/" + part)
			}
		case strings.Contains(done, unknownText):
			return unknownText
		default:
			done = path.Clean(c.target(done) + "/..") // the parent of a link is the parent of its target
		}
	}
	return done
}

// spells reports whether a name starts with a folder, a slash and a part.
func spells(name, folder, part string) bool {
	rest, ok := strings.CutPrefix(name, folder)
	return ok && strings.HasPrefix(rest, "/") && strings.HasPrefix(rest[1:], part)
}

// stat describes a file as the command line would find it, not following a final link.
func (c *call) stat(name string) (file, bool) {
	if v := c.look(name, sameKind); v.gone {
		return file{}, false
	} else if v.written {
		return v.file, true
	}
	return c.original(name)
}

// original describes a file as it was before the command line ran.
func (c *call) original(name string) (file, bool) {
	if !c.onDisk() || !known(name) {
		return file{}, false
	}
	info, err := c.env.Host.Lstat(name)
	f := file{folder: info.Mode.IsDir()}
	if info.Mode&fs.ModeSymlink != 0 {
		if f.link = info.Link; !isAbs(f.link) {
			f.link = path.Join(path.Dir(name), f.link)
		}
	}
	return f, err == nil
}

func (c *call) exists(name string) bool {
	_, ok := c.stat(name)
	return ok
}

// mayExist counts any file that the command line has made or removed, on whichever branch.
func (c *call) mayExist(name string) bool {
	return c.latest(c.key(name)) != &untouched || c.exists(name)
}

func (c *call) existsOnDisk(name string) bool {
	_, ok := c.original(name)
	return ok
}

func (c *call) isFolder(name string) bool {
	name, f := c.lead(name)
	return f.folder || among(name, "/|/tmp") || name == c.dir || name == c.env.Home
}

// follow resolves the final links that the command line has made, and those on disk that lead to them.
func (c *call) follow(name string) string {
	for i, next := 0, name; i < maxLinks && c.disk.linked && next != ""; i++ {
		switch v := c.look(next, sameLink); {
		case v.gone:
			return name
		case v.link != "":
			name, next = v.link, v.link
		case v.written:
			return name
		default:
			f, _ := c.original(next)
			next = f.link
		}
	}
	return name
}

// target resolves final links, whoever made them.
func (c *call) target(name string) string {
	name, _ = c.lead(name)
	return name
}

// lead returns the name and the description of the file that a name's final links lead to.
func (c *call) lead(name string) (string, file) {
	for range maxLinks {
		f, _ := c.stat(name)
		if f.link == "" {
			return name, f
		}
		name = f.link
	}
	return name, file{}
}

// load returns a file's content, as far as it is known, without showing it.
func (c *call) load(operand value) value {
	v := c.peek(operand)
	if len(v.files) > 0 && c.disk.edited[v.files[0]] {
		c.unfamiliar("") // the content from before the edit is only a guess
	}
	if v.text == unknownText && c.machine == "" && c.env.Script != nil && len(v.files) == 1 {
		name := v.files[0]
		if known(name) && !c.look(name, sameContent).written {
			if text, ok := c.env.Script(name); ok && len(text) <= maxText {
				c.steps += len(text) >> 10
				v.text = text
			}
		}
	}
	return v
}

// peek is like load, but does not look on the disk.
func (c *call) peek(operand value) value {
	name := c.follow(c.absolute(operand.text))
	switch {
	case operand.text == "-" || among(name, "/dev/stdin|/dev/fd/0|/proc/self/fd/0"):
		return c.input()
	case name == "/dev/null":
		return value{}
	case among(name, "/dev/zero|/dev/random|/dev/urandom"):
		return unknown(origin{traits: endless})
	case strings.HasPrefix(name, pipePrefix):
		return c.latest(name).data
	}
	v := literal(unknownText)
	name = c.holder(name)
	if f := c.look(name, sameContent); f.written && !f.folder {
		v = f.data
	} else if f == &untouched && c.latest(c.key(name)).written && c.inSight() && !c.existsOnDisk(name) {
		v.text = "" // it was never made
	}
	if c.machine == "" {
		v.files = union([]string{name}, v.files)
	}
	return v
}

// holder returns the name under which the command line has written a file, which a link on disk may lead to.
func (c *call) holder(name string) string {
	if len(c.disk.files) > 0 && c.latest(c.key(name)) == &untouched {
		if f, _ := c.original(name); f.link != "" && c.latest(c.key(c.target(name))).written {
			return c.target(name)
		}
	}
	return name
}

// note adds a name to a set that is made on first use.
func note(set *map[string]bool, name string) {
	if *set == nil {
		*set = map[string]bool{}
	}
	(*set)[name] = true
}

// wasFolder reports whether a name was a folder before the command line ran.
func (c *call) wasFolder(name string) bool {
	f, _ := c.original(name)
	return f.folder
}
