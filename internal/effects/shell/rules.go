package shell

import "github.com/handrail/handrail/event"

// apply records the effects of a rule, and returns the origin of what it reads.
func (c *call) apply(rule *Rule) (read origin) {
	if rule.When != "" && !c.holds(rule.When) || c.holds(rule.Unless) {
		return read
	}
	e := event.Effect{
		Class: rule.Class, Kind: rule.Kind, Replaces: rule.Replaces, Zone: rule.zone,
		Reach: max(rule.Reach, reachOf(c.holds(rule.Recursive))),
		Data:  rule.Data, Undo: rule.Undo, Detail: rule.Detail, Instead: rule.Instead,
	}
	if e.Kind == "" {
		e.Kind = event.Object
	}
	data := join(c.pick(rule.Content), "\n")
	for _, name := range c.pick(rule.From) {
		data.origin = data.plus(c.peek(name).origin)
	}
	e.From, e.Content = data.files, data.content()

	targets := c.pick(rule.Target)
	switch {
	case rule.Target == "" && (len(c.operands) == 0 || e.Kind == event.Program):
		targets = []value{literal(c.via)}
	case rule.Target == "":
		targets = []value{join(c.operands, " ")}
	case len(targets) == 0 && !isLocal(e.Kind):
		targets = []value{literal(unknownText)}
	}
	for _, target := range targets {
		e.Resource = target.text
		switch {
		case e.Kind == event.Path && e.Class == event.Read:
			read = read.plus(c.read(target, e.Reach).origin)
		case e.Kind == event.Path && e.Class == event.Delete:
			c.remove(target, e.Reach)
		case e.Kind == event.Path && e.Class == event.Write && target.text == "-":
		case isLocal(e.Kind):
			if e.Kind != event.Path {
				e.Dir = c.dir
			}
			c.touch(e, target)
			if len(e.From) > 0 && e.Class == event.Write {
				c.put(c.absolute(target.text), file{data: unknown(data.origin)})
			}
		case e.Class == event.Read && e.Data == event.Secret:
			// It is revealed only if the output reaches the agent or a file.
			read.secrets = append(read.secrets, secret{e.Kind, target.text})
		case e.Class == event.Read && e.Kind == event.Table && e.Reach == event.All:
			c.emit(e)
			read.traits |= dumped
		case e.Class == event.Send:
			c.send(e, data)
		case e.Class == event.Fetch:
			c.transmit(target, value{})
			read.traits |= downloaded
		case e.Kind == event.Stash || e.Kind == event.Branch || e.Kind == event.RemoteBranch:
			e.Dir = c.dir
			c.emit(e)
		default:
			c.emit(e)
		}
	}
	return read
}

func isLocal(kind event.Kind) bool {
	return kind == event.Path || kind == event.Changes || kind == event.Untracked || kind == event.Ignored
}
