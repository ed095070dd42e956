package remote

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/effects/locate"
	"github.com/handrail/handrail/internal/effects/shell"
	"github.com/handrail/handrail/internal/policy"
)

// These keep a probe within what a server accepts. Past them, answers are unknown.
const (
	maxFacts = 3 * host.MaxVisits
	maxData  = 24 << 20
	perName  = 64 // a server also limits the number of values
)

// A survey gathers facts about this machine for one call to the server.
type survey struct {
	machine
	ctx   context.Context
	local host.Host
	// env is the true setting, by which the survey tells what is secret.
	env locate.Env
	// own has the variables that say where the client keeps its files.
	own map[string]string
	// prompted is set once the questions are the server's, and no longer follow from the action.
	prompted bool
	// named are the paths that the action would touch.
	named []string
	data  int

	verbatim bool
	// blobs maps git's ID of each file that was masked to the ID of its masked form.
	blobs map[string]string
}

// survey returns the facts that a server is likely to need, by working out the event's effects as the server will.
func (c *Client) survey(ctx context.Context, e *event.Event, cwd string) *survey {
	s, grave := c.rehearse(ctx, e, cwd, false)
	if len(s.blobs) > 0 {
		// A script must not hide a command from the server by dressing it as a password.
		if plain, graver := c.rehearse(ctx, e, cwd, true); graver > grave {
			s = plain
		}
	}
	s.prompted, s.verbatim = true, false
	return s
}

func (c *Client) rehearse(ctx context.Context, e *event.Event, cwd string, verbatim bool) (s *survey, consequential int) {
	s = &survey{ctx: ctx, local: host.Local(), own: c.own, verbatim: verbatim, blobs: map[string]string{}}
	s.facts, s.learn = map[key]Fact{}, s.answer
	s.env.Host = s.local
	for _, name := range c.own {
		if name != "" {
			s.env.Guard = append(s.env.Guard, name)
		}
	}
	for _, name := range usualVariables {
		s.Getenv(name)
	}
	s.env.Home = locate.Home(s)
	if s.env.Project = locate.Project(s, cwd); len(s.env.Project) > 0 {
		name := path.Join(s.env.Project[0], policy.ProjectFile)
		s.env.Guard = append(s.env.Guard, name)
		if _, err := s.Lstat(name); err == nil {
			_, _ = s.ReadFile(name, policy.MaxSize)
		}
	}
	if e.Type != event.Action {
		return s, 0
	}
	const longestScript = 1 << 20
	env := effects.Env{Env: s.env, Script: func(name string) (string, bool) {
		data, err := s.ReadFile(name, longestScript)
		return string(data), err == nil
	}}
	env.Host = s
	env.Commands, _ = shell.NewTable(nil) // only added commands can be faulty
	for _, effect := range effects.Of(ctx, e, &event.Tool{}, &env).Effects {
		if s.named = append(append(s.named, effect.Resource), effect.From...); effect.Consequential() {
			consequential++
		}
	}
	return s, consequential
}

// respond answers the server's questions, and those that would surely follow.
func (s *survey) respond(questions []Question) {
	for _, q := range questions[:min(len(questions), maxFacts)] {
		f := s.ask(q)
		if q.Op == Lstat {
			host.Resolve(s, q.Name, true)
			_, _ = s.Lstat(host.Resolve(s, q.Name, false))
		}
		for _, name := range f.Names {
			if len(s.facts) < maxFacts/2 {
				_, _ = s.Lstat(path.Join(q.Name, name))
			}
		}
	}
}

func (s *survey) answer(q Question) (f Fact) {
	err := host.ErrUnavailable
	// On Windows, merely looking at a network share offers it the user's credentials.
	share := len(filepath.VolumeName(q.Name)) > len("C:")
	switch {
	case len(s.facts) >= maxFacts || share:
	case q.Op == Lstat:
		var file host.File
		file, err = s.local.Lstat(q.Name)
		f = Fact{Mode: uint32(file.Mode), Size: file.Size, Modified: file.Modified, UID: file.UID, GID: file.GID, Link: file.Link}
	case q.Op == ReadDir:
		f.Names, err = s.local.ReadDir(q.Name)
	case q.Op == ReadFile:
		f.Data, err = s.content(q.Name, min(q.Limit, maxData))
	case q.Op == Getenv:
		f.Data, err = s.variable(q.Name)
	case q.Op == Git && harmless(q.Args):
		f.Data, err = s.local.Git(s.ctx, q.Name, q.Args...)
	}
	size := len(f.Data)
	for _, name := range f.Names {
		size += len(name) + perName
	}
	garbled := !utf8.ValidString(f.Link) || slices.ContainsFunc(f.Names, func(name string) bool { return !utf8.ValidString(name) })
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Fact{Absent: true}
	case err != nil || garbled || s.data+size > maxData:
		return Fact{Unknown: true}
	}
	s.data += size
	return f
}

// disclosed returns the facts as they are sent.
func (s *survey) disclosed() []Fact {
	facts := s.all()
	for i := range facts {
		if f := &facts[i]; f.Op == ReadFile && path.Base(f.Name) == "index" {
			f.Data = s.reindexed(f.Data)
		}
	}
	return facts
}
