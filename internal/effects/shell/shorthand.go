package shell

import "github.com/handrail/handrail/event"

// This file is shorthand for the rules of the built-in table.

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
