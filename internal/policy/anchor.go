package policy

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/effects"
)

// An Anchor gives the globs of a policy or an intent their meaning as paths.
type Anchor struct {
	Project []string
	Home    string
}

// globs adds, for each glob, what it means in the project and the home folder.
// A folder stands for all that is in it.
func (a Anchor) globs(globs []string) []string {
	all := slices.Clone(globs)
	for _, glob := range globs {
		for _, root := range append(slices.Clip(a.Project), "") {
			path := effects.Abs(glob, effects.Literal(root), effects.Literal(a.Home))
			if !strings.Contains(glob, "*") {
				path = strings.TrimSuffix(path, "/") + "/**"
			}
			if !slices.Contains(all, path) {
				all = append(all, path)
			}
		}
	}
	return all
}

func (a Anchor) patterns(patterns []event.Pattern) []event.Pattern {
	patterns = slices.Clone(patterns)
	for i := range patterns {
		patterns[i].Resources = a.globs(patterns[i].Resources)
	}
	return patterns
}

// Scope anchors a scope.
func (a Anchor) Scope(s gate.Scope) gate.Scope {
	s.Resources, s.Forbid = a.globs(s.Resources), a.patterns(s.Forbid)
	return s
}

// Scopes anchors each scope.
func (a Anchor) Scopes(scopes gate.Scopes) gate.Scopes {
	scopes = slices.Clone(scopes)
	for i := range scopes {
		scopes[i] = a.Scope(scopes[i])
	}
	return scopes
}

// Intent anchors what an intent restricts, and leaves out its objective.
func (a Anchor) Intent(in *event.Intent) *event.Intent {
	if in == nil {
		return nil
	}
	anchored := &event.Intent{Classes: in.Classes, Resources: a.globs(in.Resources), Forbid: a.patterns(in.Forbid), ByClass: map[event.Class][]string{}}
	for class, globs := range in.ByClass {
		anchored.ByClass[class] = a.globs(globs)
	}
	return anchored
}
