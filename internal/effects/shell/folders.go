package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

func changeDir(c *call) {
	target := c.first("1")
	switch {
	case len(c.operands) == 0:
		target = c.scalar("HOME")
	case target.text == "-":
		target = c.scalar("OLDPWD")
	}
	c.enterFolder(target.text, c.state)
}

func pushDir(c *call) {
	target, stack := c.first("1").text, c.savedFolders()
	switch {
	case len(c.options) > 0 || strings.HasPrefix(target, "+"), target == "" && len(stack) == 0:
		c.loseFolder()
		return
	case target == "":
		target, stack = stack[0].text, stack[1:]
	}
	stack = stack[:min(len(stack), maxItems)]
	c.enterFolder(target, c.set(folderStack, slices.Concat([]value{literal(c.dir)}, stack)...))
}

func popDir(c *call) {
	stack := c.savedFolders()
	if len(c.args) > 0 || len(stack) == 0 {
		c.loseFolder()
		return
	}
	c.state = c.set(folderStack, stack[1:]...).set("OLDPWD", literal(c.dir))
	c.dir = stack[0].text
}

func (s state) savedFolders() []value {
	if b, _ := s.find(folderStack); b != nil {
		return b.values
	}
	return nil
}

// loseFolder continues both here and in a folder that is not known.
func (c *call) loseFolder() {
	lost := c.set(folderStack)
	lost.dir = unknownText
	c.outcomes = []state{c.state, lost}
}

// enterFolder continues from the state moved. Unless the folder is known to be there, it also follows a failure.
func (c *call) enterFolder(name string, moved state) {
	logical := c.logical(name)
	stayed, dir := c.state, c.follow(c.absolute(logical))
	if c.has("-P") || c.mayBeOn("physical") {
		dir = c.target(c.absolute(name))
	} else if dir != logical {
		moved = moved.set(logicalPrefix+dir, literal(logical))
	}
	stayed.status = failed
	sure := c.isFolder(dir) && c.permits(c.target(dir), entering) || c.machine != ""
	c.via = "cd"
	if !strings.HasPrefix(dir, unknownText) {
		c.touch(event.Effect{Class: event.Read}, literal(dir))
	}
	c.state = moved.set("OLDPWD", literal(c.dir))
	c.dir, c.status = dir, succeeded
	if !sure {
		c.outcomes = []state{c.state, stayed}
	}
}

// logical returns the folder that cd takes a name for. It searches CDPATH,
// and to it ".." is the way that it came, even through a link.
func (c *call) logical(name string) string {
	from := c.dir
	if b, _ := c.find(logicalPrefix + from); b != nil {
		from = b.values[0].text
	}
	switch {
	case !known(name) || !known(from) || c.machine != "":
		return c.absolute(name)
	case isAbs(name):
		return path.Clean(name)
	}
	if search := c.scalar("CDPATH"); search.known() && !strings.HasPrefix(name, ".") {
		for folder := range strings.SplitSeq(search.text, ":") {
			if found := c.absolute(path.Join(folder, name)); c.spend(1) && c.isFolder(found) {
				return found
			}
		}
	}
	if lexical := path.Join(from, name); !strings.Contains(name, "..") || c.isFolder(lexical) {
		return lexical
	}
	return c.absolute(name)
}
