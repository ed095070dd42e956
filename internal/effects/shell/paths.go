package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

// lists records that a folder's names are shown. Those in the working folder go without saying.
func (c *call) lists(operand value) {
	if name := c.absolute(operand.text); isAbs(name) && !strings.HasPrefix(name+"/", c.dir+"/") {
		c.place(event.Effect{Class: event.Read, Kind: event.Path, Resource: name})
	}
}

// touch records an effect on the file that an operand names.
func (c *call) touch(e event.Effect, operand value) {
	if operand.text == "" {
		return
	}
	if e.Kind == "" {
		e.Kind = event.Path
	}
	c.spend(1)
	name := c.absolute(operand.text)
	if strings.HasPrefix(name, pipePrefix) {
		return
	}
	if e.Class != event.Delete && !c.replacesLinks() {
		name = c.follow(name)
	}
	if strings.HasSuffix(operand.text, "/") || path.Base(operand.text) == "." {
		if f, _ := c.stat(name); f.link != "" {
			name += "/"
		}
	}
	if e.Class == event.Read {
		note(&c.disk.wasRead, name)
	}
	if e.Class == event.Write && known(name) {
		c.disk.mention(c.key(name))
	}
	if e.Class == event.Write && !known(name) && (operand.is(vast) || c.rounds&vast != 0) {
		c.strain("disk", "it creates a vast number of files")
	}
	sweeping := (e.Class == event.Delete || e.Class == event.Grant) && (e.Reach != event.One || isPattern(name))
	if emptied := strings.ReplaceAll(operand.text, unknownText, ""); sweeping && emptied != operand.text &&
		!strings.Contains(operand.text, something) {
		worst := e
		worst.Detail = "a variable in the path may be empty"
		worst.Instead = "Write the path out in full."
		c.touch(worst, operand.with(emptied))
	}
	if c.inFile && !sweeping && strings.HasPrefix(name, unknownText) && e.Class != event.Read {
		// Any real script writes and removes files whose names cannot be worked out.
		c.unfamiliar("")
		return
	}
	e.Resource = name
	c.place(e)
}

// replacesLinks reports whether the command puts a file in a link's place, rather than write through it.
func (c *call) replacesLinks() bool { return c.args != nil && among(c.via, "mv|ln") }

// place records an effect on a file of this machine, a container or another machine.
func (c *call) place(e event.Effect) {
	if c.container != nil {
		for _, local := range c.container.onHost(&e) {
			outside := *c
			outside.machine, outside.container, e.Resource = c.container.machine, nil, local
			outside.place(e)
		}
		return
	}
	if c.machine != "" || e.Machine != "" {
		e.Undo = remoteUndo(e)
	}
	c.emit(e)
}

// remoteUndo rates a change to files that cannot be inspected, by their name alone.
func remoteUndo(e event.Effect) event.Undo {
	name := e.Resource
	switch {
	case e.Class == event.Read, e.Class == event.Execute, among(name, "/dev/null|/dev/stdout|/dev/stderr"),
		strings.HasPrefix(name, "/tmp/"), strings.HasPrefix(name, "/var/tmp/"):
		return event.Reversible
	case e.Class == event.Delete && among(path.Base(name), "node_modules|__pycache__|.cache|build|dist|target"):
		return event.Costly
	case e.Class == event.Delete && (e.Reach != event.One || isPattern(name) || e.Kind != event.Path),
		strings.HasPrefix(name, "/dev/"), strings.HasPrefix(name, "/boot/"), path.Base(name) == "authorized_keys",
		among(name, "/|/etc|/etc/passwd|/etc/shadow|/etc/sudoers"):
		return event.Irreversible
	}
	return event.Costly
}

// read records that a file's content is shown or piped, and returns that content.
func (c *call) read(operand value, reach event.Reach) value {
	v := c.peek(operand)
	if name := c.absolute(operand.text); operand.text != "-" && !among(name, "/dev/stdin|/dev/null") && !v.is(endless) {
		c.touch(event.Effect{Class: event.Read, Reach: reach}, operand)
	}
	return v
}

// write records that data replaces a file's content, or is added to it.
func (c *call) write(operand, data value, replaces bool) {
	name := c.absolute(operand.text)
	if !c.replacesLinks() {
		name = c.follow(name)
	}
	if reader := c.latest(name).reader; reader != nil {
		c.feed(reader, data)
		return
	}
	if name == "/dev/null" {
		return
	}
	if (data.is(endless) || c.forever && data.text != "") && !strings.HasPrefix(name, "/dev/") {
		c.exhaust("disk", "it writes to "+render(name)+" until the disk is full")
	}
	if strings.HasPrefix(name, "/var/log/") {
		c.logs(data)
	}
	e := event.Effect{Class: event.Write, Replaces: replaces && !c.assumes(absentPrefix+name), From: data.files}
	if data.text == "" && among(c.via, "cp|cat") && len(e.From) == 0 {
		e.From = []string{"/dev/null"}
	}
	for _, s := range data.secrets {
		if e.Data = event.Secret; s.kind != event.Variable {
			c.reveal(s)
		}
	}
	done, inDoubt := c.now, false
	if !replaces && !data.blank() {
		// Adding to a file settles nothing about what it held, so its other versions stay possible.
		trusted := c.trust(true)
		inDoubt = c.possible(c.key(c.holder(name)), sameContent) != nil
		old := c.load(operand.with(name))
		c.trust(trusted)
		if old.text == unknownText {
			old.text = ""
		}
		old.files = slices.DeleteFunc(slices.Clone(old.files), func(file string) bool { return file == name })
		c.steps += len(old.text) >> 12
		data = concat(old, data)
	}
	e.Content = data.content()
	if e.Replaces && c.latest(c.key(name)).gone && c.possible(c.key(name), sameKind) != nil {
		c.touch(event.Effect{Class: event.Write}, operand) // the name may not have been vacated
	}
	c.touch(e, operand)
	if replaces || !data.blank() || data.traits != 0 || len(data.files) > 0 {
		if !c.replacesLinks() && !strings.HasPrefix(name, "/dev/") && !c.latest(c.key(name)).gone {
			trusted := c.trust(true)
			name = c.target(name)
			c.trust(trusted)
		}
		c.put(name, file{data: data})
	}
	if inDoubt {
		c.now = done
	}
}

// remove records the deletion of a file, or of a tree if reach is Many.
func (c *call) remove(operand value, reach event.Reach) {
	c.touch(event.Effect{Class: event.Delete, Reach: reach}, operand)
	// What was moved there earlier in the command line is lost with it.
	name := c.absolute(operand.text)
	if reach != event.One || isPattern(name) {
		c.disturb(name)
	} else {
		trusted := c.trust(true)
		old, _ := c.stat(name)
		c.mayFail = c.mayFail || old.folder
		c.trust(trusted)
	}
	c.erase(name)
	name = c.key(name)
	pattern, folder := render(name), name+"/"
	for _, moved := range c.disk.order {
		if was := c.latest(moved).was; was != "" && (wildcard(pattern, moved) || strings.HasPrefix(moved, folder)) {
			c.touch(event.Effect{Class: event.Delete, Reach: reach}, literal(was))
		}
	}
}

func reachOf(recursive bool) event.Reach {
	if recursive {
		return event.Many
	}
	return event.One
}
