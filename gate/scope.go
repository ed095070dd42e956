package gate

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/handrail/handrail/event"
)

// A Scope bounds what an agent may do. The zero Scope permits everything.
type Scope struct {
	// Classes and Resources (globs) are unrestricted when empty.
	Classes   []event.Class `json:"classes,omitempty"   yaml:"classes"`
	Resources []string      `json:"resources,omitempty" yaml:"resources"`
	// Data lists the data classes that may be touched, or all when empty.
	Data []event.Data `json:"data,omitempty" yaml:"data"`
	// Forbid carves exceptions out of the above.
	Forbid    []event.Pattern `json:"forbid,omitempty"    yaml:"forbid"`
	Pairs     []Pair          `json:"pairs,omitempty"     yaml:"pairs"`
	Sequences []Sequence      `json:"sequences,omitempty" yaml:"sequences"`
}

// Scopes is the meet of its members: it permits what all of them permit, and
// restricts what any of them restricts. Keeping the members, instead of
// intersecting their globs, makes the meet exact.
type Scopes []Scope

// Meet returns the scopes that permit only what both do.
func (ss Scopes) Meet(other Scopes) Scopes {
	ss = slices.Clip(ss)
	for _, s := range other {
		if !slices.ContainsFunc(ss, func(known Scope) bool { return reflect.DeepEqual(known, s) }) {
			ss = append(ss, s)
		}
	}
	return ss
}

// Permits reports whether an effect is within scope.
func (ss Scopes) Permits(e *event.Effect) bool {
	for i := range ss {
		if s := &ss[i]; forbids(s.Forbid, e) || !allOr(s.Data, e.Data) || !covers(s.Classes, s.Resources, e) {
			return false
		}
	}
	return true
}

func (r *Ruling) scope(env *Envelope, p *Proposal) {
	for i := range p.Effects {
		e := &p.Effects[i]
		switch involved := withReads(e); {
		case e.Zone == event.Guard:
			r.object(event.Deny, "scope", "%s No agent may touch the guard's own state, policy or hooks. %s", e.Sentence(), cmp.Or(e.Instead, "Leave it to the person."))
			return
		case slices.ContainsFunc(involved, func(e *event.Effect) bool { return !env.Scopes.Permits(e) }):
			r.object(event.Deny, "scope", "%s That is outside the scope that the policy gives this agent. Go on without it, or ask the person to do it.", e.Sentence())
		case slices.ContainsFunc(involved, env.Scopes.mayExpose):
			r.object(event.Ask, "scope", "%s That folder holds something that the policy forbids reading. Name the folders inside it that the task needs.", e.Sentence())
		}
	}
}

// withReads returns an effect, and the reading of each file that it copies or sends.
func withReads(e *event.Effect) []*event.Effect {
	all := []*event.Effect{e}
	if e.Class != event.Delete {
		for _, name := range e.From {
			all = append(all, &event.Effect{Class: event.Read, Kind: event.Path, Resource: name, Reach: event.Many})
		}
	}
	return all
}

// mayExpose reports whether reading a whole folder could take in something forbidden.
func (ss Scopes) mayExpose(e *event.Effect) bool {
	return e.Class == event.Read && slices.ContainsFunc(ss, func(s Scope) bool {
		return slices.ContainsFunc(s.Forbid, func(x event.Pattern) bool { return allOr(x.Classes, e.Class) && encloses(e, x.Resources) })
	})
}

func forbids(patterns []event.Pattern, e *event.Effect) bool {
	for _, x := range patterns {
		if allOr(x.Classes, e.Class) && (len(x.Resources) == 0 || matchesAny(x.Resources, e) || e.Class != event.Read && encloses(e, x.Resources)) {
			return true
		}
	}
	return false
}

// covers reports whether an effect is within lists of classes and resources.
// Running a program is a matter of class: what it touches is another effect.
func covers(classes []event.Class, resources []string, e *event.Effect) bool {
	return allOr(classes, e.Class) && (len(resources) == 0 || e.Kind == event.Program || matchesAny(resources, e))
}

func allOr[T comparable](list []T, v T) bool { return len(list) == 0 || slices.Contains(list, v) }

// matchesAny matches globs against a resource. A URL also matches by its host alone.
func matchesAny(globs []string, e *event.Effect) bool {
	resource, host := e.Resource, ""
	if e.Kind == event.URL {
		host = e.Domain()
	}
	return slices.ContainsFunc(globs, func(glob string) bool {
		if e.Kind == event.URL || e.Kind == event.Recipient || e.Kind == event.Table {
			glob, resource = strings.ToLower(glob), strings.ToLower(resource)
		}
		return doublestar.MatchUnvalidated(glob, resource) ||
			host != "" && doublestar.MatchUnvalidated(strings.TrimPrefix(glob, "www."), host)
	})
}

// encloses reports whether an effect on a whole folder, or to a pattern, reaches what a glob protects.
func encloses(e *event.Effect, globs []string) bool {
	if e.Kind != event.Path || e.Reach == event.One {
		return false
	}
	return slices.ContainsFunc(globs, func(glob string) bool {
		base, _ := doublestar.SplitPattern(glob)
		if !strings.ContainsAny(glob, "*?[{") {
			base = glob
		}
		return strings.HasPrefix(base+"/", strings.TrimSuffix(e.Resource, "/")+"/") ||
			e.Vague && doublestar.MatchUnvalidated(e.Resource+"/**", base)
	})
}
