package shell

import (
	"path"
	"strings"

	"github.com/handrail/handrail/event"
)

// A transfer is one source of cp, mv or ln, and the file that it becomes.
type transfer struct{ from, to value }

func (c *call) transfers() []transfer {
	sources, target, into := c.pick("but-last"), c.first("last"), false
	if c.has("-t") {
		sources, target, into = c.operands, c.first("-t"), true
	}
	transfers := c.pair(sources, target, into)
	if name := c.absolute(target.text); c.disk.removed[c.key(name)] && c.wasFolder(name) && !c.has("--no-target-directory") {
		transfers = append(transfers, c.pair(sources, target, true)...) // the folder's removal may not have happened
	}
	return transfers
}

func (c *call) pair(sources []value, target value, into bool) []transfer {
	into = into || !c.has("--no-target-directory") && (len(sources) > 1 || strings.HasSuffix(target.text, "/") || c.isFolder(c.absolute(target.text)))
	var transfers []transfer
	for _, pattern := range sources {
		for _, source := range c.matchFiles(pattern) {
			c.spend(len(c.options) / 16)
			if source.text == unknownText || strings.Contains(source.text, anyDepth) && strings.HasPrefix(path.Base(source.text), globStar) {
				c.unfamiliar(c.via) // the new file may get any name, even a hidden one
			}
			if c.has("--strip-trailing-slashes") {
				source.text = path.Clean(source.text)
			}
			to := target
			if c.has("--parents") {
				to.text += "/" + source.text
			} else if into || isPattern(pattern.text) && !isPattern(target.text) {
				to.text = strings.TrimSuffix(to.text, "/") + "/" + path.Base(source.text)
			}
			transfers = append(transfers, transfer{source, to})
		}
	}
	return transfers
}

func copyFiles(c *call) {
	moves := c.via == "mv"
	// A piped answer lets -i replace a file, and so does a later -f.
	forced := moves && len(c.options) > 0 && among("-f", c.options[len(c.options)-1].names)
	replaces := !c.holds("-b -S") && (forced || !c.has("-n") && (!c.has("-i") || c.stdin != nil))
	for _, t := range c.transfers() {
		c.spend(len(c.options) / 16)
		from := c.absolute(t.from.text)
		source, _ := c.stat(from)
		c.keepOld(t.to)
		c.copy(t, moves, c.holds("-r -a"), replaces)
		switch to := c.key(c.absolute(t.to.text)); {
		case c.via == "cp" && c.holds("-s -l"):
			c.disk.put(to, file{link: from})
		case source.link != "" && !strings.HasSuffix(t.from.text, "/") && (moves || c.holds("-P -r -a") && !c.has("-L")):
			c.disk.put(to, file{link: source.link})
		}
	}
}

// keepOld records the backup that cp, mv or ln makes of a file before it replaces it.
func (c *call) keepOld(old value) {
	switch {
	case !c.holds("-b -S") || !c.exists(c.absolute(old.text)) && old.known():
	case c.holds("-b=numbered|t"):
		c.backUp(old, old.text+".~"+someName+"~")
	default:
		c.backUp(old, old.text+c.first("-S =~").text)
	}
}

func (c *call) backUp(old value, name string) {
	c.touch(event.Effect{Class: event.Write, Reach: reachOf(c.isFolder(c.absolute(old.text)))}, old.with(name))
	c.disk.put(c.key(c.absolute(name)), file{data: c.load(old)})
}

func (c *call) copy(t transfer, moves, recursive, replaces bool) {
	from, to := c.absolute(t.from.text), c.absolute(t.to.text)
	folder := c.isFolder(from) || recursive && c.wasFolder(from)
	data := c.peek(t.from)
	switch {
	case moves && to == "/dev/null":
		c.remove(t.from, reachOf(folder || !c.exists(from)))
		return
	case among(to, "/dev/stdout|/dev/stderr|/dev/tty"):
		c.print(c.read(t.from, event.One))
		return
	case folder || recursive && !c.exists(from) || !known(to):
		// Copying into a folder merges with what it holds.
		c.touch(event.Effect{Class: event.Write, Reach: reachOf(folder || recursive), From: data.files}, t.to)
		c.disk.put(c.key(to), file{folder: folder, data: data})
	case replaces:
		c.write(t.to, c.load(t.from), true)
	default:
		c.write(t.to, unknown(data.origin), false)
	}
	if moves {
		c.touch(event.Effect{Class: event.Delete, Reach: reachOf(folder), From: []string{to}}, t.from)
		moved := c.disk.files[c.key(to)]
		moved.was = from
		c.disk.put(c.key(to), moved)
		if folder {
			note(&c.disk.removed, c.key(from))
		}
	}
}

func link(c *call) {
	if len(c.operands) == 1 && !c.has("-t") {
		c.operands = append(c.operands, literal("."))
	}
	transfers := c.transfers()
	if len(c.operands) == 2 && c.holds("-n -h") {
		// A link to a folder is then replaced, but a real folder is still entered.
		if f, _ := c.stat(c.absolute(c.operands[1].text)); !f.folder {
			transfers = []transfer{{c.operands[0], c.operands[1]}}
		}
	}
	for _, t := range transfers {
		c.spend(len(c.options) / 16)
		name, target := c.absolute(t.to.text), t.from.text
		if c.has("-s") && !c.has("-r") && !isAbs(target) {
			target = path.Dir(name) + "/" + target
		}
		old, _ := c.stat(name)
		c.keepOld(t.to)
		c.touch(event.Effect{Class: event.Write, Replaces: c.has("-f") && old.link == ""}, t.to)
		c.disk.put(c.key(name), file{link: c.absolute(target)})
	}
}
