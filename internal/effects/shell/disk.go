package shell

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// pipePrefix starts the names given to process substitutions.
const pipePrefix = "/dev/fd/63."

// An overlay records what the command line has done to the disk so far.
type overlay struct {
	files   map[string]file
	order   []string
	wasRead map[string]bool
	removed map[string]bool
	edited  map[string]bool // changed in place, in a way that is not followed
	linked  bool            // some of the files are links
}

type file struct {
	data   value
	folder bool
	link   string         // the target of a symbolic link
	was    string         // where the file was moved from
	reader []*syntax.Stmt // what reads it, if it is a pipe
}

func (o *overlay) put(name string, f file) {
	if o.files == nil {
		o.files = map[string]file{}
	}
	o.mention(name)
	o.files[name], o.linked = f, o.linked || f.link != ""
	delete(o.removed, name)
}

// mention lets later patterns match a file that may be new.
func (o *overlay) mention(name string) {
	if len(o.order) < maxItems && !slices.Contains(o.order, name) {
		o.order = append(o.order, name)
	}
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
			done = path.Clean(c.follow(done) + "/" + part)
		case strings.Contains(done, unknownText):
			return unknownText
		default:
			done = path.Clean(c.target(done) + "/..") // the parent of a link is the parent of its target
		}
	}
	return done
}

// stat describes a file as the command line would find it, not following a final link.
func (c *call) stat(name string) (file, bool) {
	if f, ok := c.disk.files[c.key(name)]; ok || c.disk.removed[c.key(name)] {
		return f, ok && !c.disk.removed[c.key(name)]
	}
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

// mayExist also counts a file that the command line has removed, as that may have been on another branch.
func (c *call) mayExist(name string) bool { return c.disk.removed[c.key(name)] || c.exists(name) }

func (c *call) existsOnDisk(name string) bool {
	_, err := c.env.Host.Lstat(name)
	return err == nil
}

func (c *call) isFolder(name string) bool {
	for range maxLinks {
		f, ok := c.stat(name)
		if !ok || f.link == "" {
			return ok && f.folder || among(name, "/|/tmp") || name == c.dir || name == c.env.Home
		}
		name = f.link
	}
	return false
}

// follow resolves the final links that the command line has made.
func (c *call) follow(name string) string {
	for i := 0; i < maxLinks && c.disk.linked && c.disk.files[c.key(name)].link != ""; i++ {
		name = c.disk.files[c.key(name)].link
	}
	return name
}

// target resolves final links, whoever made them.
func (c *call) target(name string) string {
	for range maxLinks {
		f, _ := c.stat(name)
		if f.link == "" {
			break
		}
		name = f.link
	}
	return name
}

// load returns a file's content, as far as it is known, without showing it.
func (c *call) load(operand value) value {
	v := c.peek(operand)
	if len(v.files) > 0 && c.disk.edited[v.files[0]] {
		c.unfamiliar("") // the content from before the edit is only a guess
	}
	if v.text == unknownText && c.machine == "" && c.env.Script != nil && len(v.files) == 1 {
		name := v.files[0]
		if _, changed := c.disk.files[name]; !changed && known(name) {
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
		return c.disk.files[name].data
	}
	v := literal(unknownText)
	if f, ok := c.disk.files[c.key(name)]; ok && !f.folder {
		v = f.data
	}
	if c.machine == "" {
		v.files = union([]string{name}, v.files)
	}
	return v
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
	if !c.onDisk() {
		return false
	}
	info, err := c.env.Host.Lstat(name)
	return err == nil && info.Mode.IsDir()
}
