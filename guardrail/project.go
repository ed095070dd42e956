package guardrail

import (
	"cmp"
	"slices"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/effects/locate"
	"github.com/handrail/handrail/internal/policy"
)

// place fixes the project by the first folder that an event names, and adds
// those that the person gave to an MCP server. It reports whether the project changed.
func (s *session) place(e *event.Event) (changed bool) {
	if e.Cwd == "" || s.Project != nil && (e.Type != event.Message || e.Server == "") {
		return false
	}
	if s.Project == nil {
		s.Project, changed = new([]string), true
	}
	for _, root := range locate.Project(s.host, e.Cwd) {
		if !slices.Contains(*s.Project, root) {
			*s.Project, changed = append(*s.Project, root), true
		}
	}
	return changed
}

// root returns the project's main folder, or "".
func (s *session) root() string {
	if s.Project == nil || len(*s.Project) == 0 {
		return ""
	}
	return (*s.Project)[0]
}

// project returns the project's roots, with those that the policy adds.
func (s *session) project() []string {
	var roots []string
	if s.Project != nil {
		roots = slices.Clone(*s.Project)
	}
	for _, folder := range s.policy.Project {
		if root := effects.Abs(folder, cmp.Or(s.root(), "/"), s.home); root != "/" && root != s.home {
			roots = append(roots, root)
		}
	}
	return roots
}

func (s *session) anchor() policy.Anchor {
	return policy.Anchor{Project: s.project(), Home: s.home}
}
