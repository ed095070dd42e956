package guardrail

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/effects/locate"
	"github.com/handrail/handrail/internal/policy"
)

// longestScript bounds the files whose commands are analysed when they are run.
const longestScript = 1 << 20

// A file is what a session has done to a local path.
type file struct {
	Own locate.Ownership `json:"own,omitzero"`
	// Content is what the session wrote, in case it runs the file later.
	Content string    `json:"content,omitempty"`
	Written time.Time `json:"written"`
}

func (s *session) effectsEnv() *effects.Env {
	env := s.env
	env.Host, env.Home, env.Guard, env.Program = s.host, s.home, s.guard.own, s.guard.program
	env.Project, env.Own = s.project(), s.own
	env.Labelled = func(name string) (string, bool) {
		l := s.labelOf(name)
		return l.Path, l.Secret
	}
	if s.root() != "" {
		env.Guard = append(slices.Clip(env.Guard), path.Join(s.root(), policy.ProjectFile))
	}
	return &env
}

func (s *session) file(name string) (f file) {
	if s.Files > 0 {
		s.Fact(fileFact, name, &f)
	}
	return f
}

func (s *session) own(name string) locate.Ownership {
	own := s.file(name).Own
	for dir := path.Dir(name); own != locate.Created && len(dir) > 1; dir = path.Dir(dir) {
		if s.file(dir).Own == locate.Created {
			return locate.Created
		}
	}
	return own
}

// effectsOf works out what a step would do. A file that the session wrote, and that is older on disk, may
// be about to change or may never have, so the consequential effects of its old content count too.
func (s *session) effectsOf(ctx context.Context, step *event.Step) effects.Call {
	env, stale := s.effectsEnv(), false
	env.Script = func(name string) (string, bool) {
		if f := s.file(name); f.Content != "" {
			if disk, err := s.host.Lstat(name); err != nil || disk.Modified.Before(f.Written) {
				stale = stale || err == nil
				return f.Content, true
			}
		}
		return s.readScript(name)
	}
	call := effects.Of(ctx, &step.Action, &step.Tool, env)
	if !stale {
		return call
	}
	env.Script = s.readScript
	for _, e := range effects.Of(ctx, &step.Action, &step.Tool, env).Effects {
		same := func(seen event.Effect) bool {
			return seen.Class == e.Class && seen.Resource == e.Resource && seen.Undo >= e.Undo
		}
		if e.Consequential() && !slices.ContainsFunc(call.Effects, same) {
			call.Effects = append(call.Effects, e)
		}
	}
	return call
}

func (s *session) readScript(name string) (string, bool) {
	// Pieces of the guard's keys would turn up in the effects, and so in the evidence.
	if file := host.Resolve(s.host, name, true); slices.ContainsFunc(s.guard.own, func(own string) bool {
		return strings.HasPrefix(file+"/", host.Resolve(s.host, own, true)+"/")
	}) {
		return "", false
	}
	data, err := s.host.ReadFile(name, longestScript)
	return string(data), err == nil
}

// filesOf returns what a call will have done to local paths.
func (s *session) filesOf(c *effects.Call) map[string]file {
	files := map[string]file{}
	for name, own := range c.Owned {
		files[name] = file{Own: own, Written: s.now}
	}
	for i := range c.Effects {
		e := &c.Effects[i]
		if e.Kind != event.Path || e.Vague || e.Machine != "" || e.Class != event.Write && e.Class != event.Persist {
			continue
		}
		f, owned := files[e.Resource]
		if !owned {
			f.Own = s.file(e.Resource).Own
		}
		if f.Content, f.Written = "", s.now; len(e.Content) <= longestScript && e.Data != event.Secret {
			f.Content = s.mask(e.Content)
		}
		files[e.Resource] = f
	}
	return files
}
