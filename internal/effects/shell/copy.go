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
	if name := c.absolute(target.text); !into && len(sources) == 1 && len(c.disk.disturbed) > 0 && c.isFolder(name) && c.disturbed(c.target(name), false) {
		transfers = append(transfers, transfer{sources[0], target}) // the folder may have gone with another
	}
	return transfers
}

func (c *call) pair(sources []value, target value, into bool) []transfer {
	into = into || !c.has("--no-target-directory") && (len(sources) > 1 || strings.HasSuffix(target.text, "/") || c.isFolder(c.absolute(target.text)))
	var transfers []transfer
	for _, pattern := range sources {
		for _, source := range c.matchFiles(pattern) {
			c.spend(len(c.options) / 16)
			if c.has("--strip-trailing-slashes") {
				source.text = path.Clean(source.text)
			}
			to, hidden := target, ""
			if c.has("--parents") {
				to.text += "/" + source.text
			} else if into || isPattern(pattern.text) && !isPattern(target.text) {
				to.text = strings.TrimSuffix(to.text, "/") + "/" + path.Base(source.text)
				hidden = c.hiddenName(source.text, target.text)
			}
			transfers = append(transfers, transfer{source, to})
			if hidden != "" {
				folder, _ := path.Split(source.text)
				transfers = append(transfers, transfer{source.with(folder + hidden), to.with(path.Dir(to.text) + "/" + hidden)})
			}
		}
	}
	return transfers
}

// hiddenName returns a pattern for the hidden files that a source may bring into a folder, or "".
// What find matches at any depth may be hidden, but the same pattern in the folder would skip it.
func (c *call) hiddenName(source, folder string) string {
	rest, open := strings.CutPrefix(path.Base(source), globStar)
	switch {
	case source != unknownText && (!open || !strings.Contains(source, anyDepth)), strings.Contains(folder, anyDepth):
		return ""
	case source == unknownText || strings.Trim(rest, "."+globStar+globAny) == "":
		c.unfamiliar(c.via) // the new file may get any name at all
		return ""
	}
	return "." + globStar + strings.TrimPrefix(rest, ".")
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
		c.mayFail = c.mayFail || c.missing(t.from) || c.target(from) == c.target(c.absolute(t.to.text)) || !moves && !c.holds("-r -a") && c.isFolder(from)
		c.keepOld(t.to)
		c.copy(t, moves, c.holds("-r -a"), replaces)
		switch to := c.absolute(t.to.text); {
		case c.via == "cp" && c.holds("-s -l"):
			c.amend(to, file{link: from})
		case source.link != "" && !strings.HasSuffix(t.from.text, "/") && (moves || c.holds("-P -r -a") && !c.has("-L")):
			c.amend(to, file{link: source.link})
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
	c.put(c.absolute(name), file{data: c.load(old)})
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
		c.mayFail = c.mayFail || moves && c.exists(to) || strings.HasPrefix(to, from+"/")
		c.put(to, file{folder: folder, data: data})
	case replaces:
		c.write(t.to, c.load(t.from), true)
	default:
		c.write(t.to, unknown(data.origin), false)
	}
	if moves && isPattern(from) && known(to) {
		c.touch(event.Effect{Class: event.Write, Reach: event.Many}, t.to) // what it matches may be a folder
	}
	if moves {
		c.touch(event.Effect{Class: event.Delete, Reach: reachOf(folder), From: []string{to}}, t.from)
		moved := c.latest(c.key(to)).file
		moved.was = from
		c.amend(to, moved)
		if folder || isPattern(from) {
			c.disturb(from)
		}
		if from != to {
			c.erase(from)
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
		old, taken := c.stat(name)
		c.mayFail = c.mayFail || taken && c.target(c.absolute(target)) == c.target(name) || !c.has("-f") && (taken || !c.inSight()) || !c.has("-s") && (c.missing(t.from) || c.isFolder(c.absolute(target)))
		c.keepOld(t.to)
		c.touch(event.Effect{Class: event.Write, Replaces: c.has("-f") && old.link == ""}, t.to)
		c.put(name, file{link: c.absolute(target)})
	}
}
