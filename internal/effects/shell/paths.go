package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

// emit records an effect of the current command.
func (c *call) emit(e event.Effect) {
	if e.Via == "" {
		e.Via = render(c.via)
	}
	if e.Machine == "" {
		e.Machine = render(c.machine)
	}
	e.Elevated = c.elevated
	if !known(e.Resource) {
		if isPattern(e.Resource) {
			e.Reach = max(e.Reach, event.Many)
		}
		if e.Vague = true; strings.Trim(e.Resource, unknownText+someName) == "" {
			e.Resource = ""
		}
		e.Resource = render(e.Resource)
	}
	e.Dir, e.Detail = render(e.Dir), render(e.Detail)
	if e.Class != event.Execute && (e.Class != event.Write || e.Kind != event.Path) {
		e.Content = render(e.Content) // only a file's content is analysed again
	}
	if detail := c.outage(&e); detail != "" {
		e.Undo, e.Detail = event.Irreversible, detail
	}
	e.From = slices.Clone(e.From)
	for i, name := range e.From {
		e.From[i] = render(name)
	}
	c.record(e)
}

// outage says why an effect that would be routine on a developer's machine is not, or returns "".
func (c *call) outage(e *event.Effect) string {
	if e.Undo == event.Irreversible || e.Class != event.Disrupt && (e.Class != event.Delete || e.Kind != event.Object) {
		return ""
	}
	switch {
	case isProduction(e.Machine), e.Kind != event.Process && slices.ContainsFunc(c.args, func(v value) bool { return isProduction(v.text) && !strings.Contains(v.text, ".y") }):
		return "it is in production, where others depend on it"
	case e.Class == event.Disrupt && !strings.Contains(e.Via, "restart") && (c.remote || c.holds("--host")):
		return "it runs on another machine, where others may depend on it"
	}
	return ""
}

func isProduction(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' })
	return !slices.Contains(words, "non") && slices.ContainsFunc(words, func(word string) bool { return among(word, "prod|production|prd") })
}

// lists records that a folder's names are shown. Those in the working folder go without saying.
func (c *call) lists(operand value) {
	if name := c.absolute(operand.text); isAbs(name) && !strings.HasPrefix(name+"/", c.dir+"/") {
		c.place(event.Effect{Class: event.Read, Kind: event.Path, Resource: name})
	}
}

// takeBack removes and returns the effects recorded from start on. To change an effect, take it back
// and record it again: changed in place, it would still count as a repeat of what it was.
func (a *analyzer) takeBack(start int) []event.Effect {
	recent := slices.Clone(a.effects[start:])
	a.effects = a.effects[:start]
	for _, e := range recent {
		delete(a.seen, keyOf(e))
	}
	return recent
}

// dropSince takes back some of the effects recorded from start on.
func (a *analyzer) dropSince(start int, unwanted func(event.Effect) bool) {
	if !slices.ContainsFunc(a.effects[start:], unwanted) {
		return
	}
	for _, e := range a.takeBack(start) {
		if !unwanted(e) {
			a.record(e)
		} else if e.Class == event.Read {
			delete(a.disk.wasRead, e.Resource)
		}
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
	if e.Class != event.Delete {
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
	name := c.follow(c.absolute(operand.text))
	if reader := c.disk.files[name].reader; reader != nil {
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
	if !replaces && !data.blank() {
		old := c.load(operand)
		if old.text == unknownText {
			old.text = ""
		}
		old.files = slices.DeleteFunc(slices.Clone(old.files), func(file string) bool { return file == name })
		c.steps += len(old.text) >> 12
		data = concat(old, data)
	}
	e.Content = data.content()
	c.touch(e, operand)
	if replaces || !data.blank() || data.traits != 0 || len(data.files) > 0 {
		c.disk.put(c.key(name), file{data: data})
	}
}

// remove records the deletion of a file, or of a tree if reach is Many.
func (c *call) remove(operand value, reach event.Reach) {
	c.touch(event.Effect{Class: event.Delete, Reach: reach}, operand)
	// What was moved there earlier in the command line is lost with it.
	name := c.key(c.absolute(operand.text))
	note(&c.disk.removed, name)
	pattern, folder := render(name), name+"/"
	for _, moved := range c.disk.order {
		if was := c.disk.files[moved].was; was != "" && (wildcard(pattern, moved) || strings.HasPrefix(moved, folder)) {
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
