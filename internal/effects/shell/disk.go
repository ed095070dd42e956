package shell

import (
	"io/fs"
	"path"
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
	if _, ok := o.files[name]; !ok && len(o.order) < maxItems {
		o.order = append(o.order, name)
	}
	o.files[name] = f
	delete(o.removed, name)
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
	if len(c.disk.files) > 0 {
		for i := 1; i < min(len(name), 1024); i++ {
			if name[i] == '/' {
				if link := c.disk.files[c.key(path.Clean(name[:i]))].link; link != "" {
					name = link + name[i:]
					break
				}
			}
		}
	}
	if before, after, ok := strings.Cut(name, "/.."); ok && (after == "" || after[0] == '/') {
		if strings.Contains(before, unknownText) {
			return unknownText
		}
		// The parent of a link is the parent of its target.
		if info, ok := c.stat(path.Clean(before)); ok && info.link != "" {
			name = info.link + "/.." + after
		}
	}
	return path.Clean(name)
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

func (c *call) existsOnDisk(name string) bool {
	_, err := c.env.Host.Lstat(name)
	return err == nil
}

func (c *call) isFolder(name string) bool {
	for range 8 {
		f, ok := c.stat(name)
		if !ok || f.link == "" {
			return ok && f.folder || among(name, "/|/tmp") || name == c.dir || name == c.env.Home
		}
		name = f.link
	}
	return false
}

// follow resolves a final link that the command line has made.
func (c *call) follow(name string) string {
	if link := c.disk.files[c.key(name)].link; link != "" {
		return link
	}
	return name
}

// load returns a file's content, as far as it is known, with no effect.
func (c *call) load(operand value) value {
	v := c.peek(operand)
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
