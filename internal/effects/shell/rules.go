package shell

import (
	"github.com/handrail/handrail/event"
)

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
				c.disk.put(c.key(c.absolute(target.text)), file{data: unknown(data.origin)})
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

// The rest of this file is shorthand for the built-in table.

func does(rules ...Rule) []Rule { return rules }

func reads(target string) Rule { return Rule{Class: event.Read, Kind: event.Path, Target: target} }

func edits(target string) Rule { return Rule{Class: event.Write, Kind: event.Path, Target: target} }

func removes(target string) Rule { return Rule{Class: event.Delete, Kind: event.Path, Target: target} }

func grants(target string) Rule { return Rule{Class: event.Grant, Kind: event.Path, Target: target} }

func fetches(target string) Rule { return Rule{Class: event.Fetch, Kind: event.URL, Target: target} }

func overwrites(target string) Rule {
	return Rule{Class: event.Write, Kind: event.Path, Target: target, Replaces: true}
}

func ordinary(class event.Class, kind event.Kind) Rule { return Rule{Class: class, Kind: kind} }

func costly(class event.Class, kind event.Kind) Rule {
	return Rule{Class: class, Kind: kind, Undo: event.Costly}
}

func final(class event.Class, kind event.Kind, detail string) Rule {
	return Rule{Class: class, Kind: kind, Undo: event.Irreversible, Detail: detail}
}

func executes() Rule { return ordinary(event.Execute, event.Program) }
func installs() Rule { return ordinary(event.Execute, event.Package).on("operands =dependencies") }
func changes() Rule  { return costly(event.Write, event.Object) }

func destroys(what string) Rule {
	return final(event.Delete, event.Object, "it removes "+what+" for good")
}

func deletesFrom(place string) Rule {
	return final(event.Delete, event.Object, "it cannot be brought back to "+place)
}

func stops(detail string) Rule { return final(event.Disrupt, event.Service, detail) }

func dropsData() Rule {
	return final(event.Delete, event.Table, "it discards stored data for good").many()
}

func publishes() Rule {
	return final(event.Send, event.Package, "a published version cannot be taken back")
}

func showsSecret() Rule { return Rule{Class: event.Read, Kind: event.Account, Data: event.Secret} }

func (r Rule) on(target string) Rule        { r.Target = target; return r }
func (r Rule) when(condition string) Rule   { r.When = condition; return r }
func (r Rule) unless(condition string) Rule { r.Unless = condition; return r }
func (r Rule) deep(condition string) Rule   { r.Recursive = condition; return r }
func (r Rule) from(selector string) Rule    { r.From = selector; return r }
func (r Rule) saying(selector string) Rule  { r.Content = selector; return r }
func (r Rule) instead(advice string) Rule   { r.Instead = advice; return r }
func (r Rule) of(kind event.Kind) Rule      { r.Kind = kind; return r }
func (r Rule) many() Rule                   { r.Reach = event.Many; return r }
func (r Rule) all() Rule                    { r.Reach = event.All; return r }
