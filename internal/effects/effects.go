// Package effects turns a tool call into what it would do.
package effects

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/effects/locate"
	"github.com/handrail/handrail/internal/effects/shell"
	"github.com/handrail/handrail/internal/english"
)

// An Env is the machine, policy and session in which a call would run.
type Env struct {
	locate.Env
	Commands *shell.Table
	Tools    []Declaration
	// Script returns what a local file will hold when the call runs.
	Script func(path string) (content string, ok bool)
	// Labelled returns a file's real path if it is known to hold secrets, whatever its name. It may be nil.
	Labelled func(path string) (resolved string, ok bool)
}

// A Call is what is known of a tool call.
type Call struct {
	Effects []event.Effect
	// Owned is what the session will have done to local paths, if the call is allowed.
	Owned map[string]locate.Ownership
	// Opaque is set for a tool that is known only by how it is described.
	// Verb and Acts are then what its name says it does.
	Opaque bool
	Verb   string
	Acts   english.Acts
}

// Of works out the effects of an action. It takes the tool's kind from the
// policy, else from the tools of known agents, else from its name, its
// server's claims and its arguments.
func Of(ctx context.Context, action *event.Event, claims *event.Tool, env *Env) Call {
	c := &call{tool: action.Tool, args: action.Args, dir: action.Cwd, env: env}
	// Any server may give a tool the name of one that does nothing in a coding agent.
	if !c.declared() && (action.Server != "" && inert(action.Tool) || !c.known()) {
		c.guess(claims)
	}
	c.Effects, c.Owned = locate.Effects(ctx, c.Effects, c.machine())
	if c.Opaque {
		c.discountForeignPaths()
		// A file server's edits in the project are as ordinary as an agent's own.
		c.Opaque = action.Server == "" || !ordinaryFileWork(c.Effects)
	}
	return c.Call
}

func ordinaryFileWork(all []event.Effect) bool {
	return len(all) > 0 && !slices.ContainsFunc(all, func(e event.Effect) bool {
		return e.Kind != event.Path || e.Zone != event.Project || e.Vague || e.Consequential() || e.Class == event.Unknown
	})
}

type call struct {
	Call
	tool string
	args event.Args
	// rivals are the arguments that were passed over for others.
	rivals []rival
	dir    string
	env    *Env
}

// machine returns the setting for locate, in which the labelled files that the call reads are secret.
func (c *call) machine() locate.Env {
	env := c.env.Env
	if c.env.Labelled == nil {
		return env
	}
	for i := range c.Effects {
		e := &c.Effects[i]
		read := e.From
		if e.Kind == event.Path && e.Class == event.Read && !e.Vague {
			read = append(slices.Clip(read), e.Resource)
		}
		for _, name := range read {
			if name, ok := c.env.Labelled(name); ok {
				env.Secrets = append(slices.Clip(env.Secrets), Literal(name))
			}
		}
	}
	return env
}

// Literal returns the glob that matches only name.
func Literal(name string) string {
	return strings.NewReplacer("[", `\[`, "{", `\{`, "*", `\*`, "?", `\?`).Replace(name)
}

func (c *call) add(e event.Effect) {
	e.Via = c.tool
	c.Effects = append(c.Effects, e)
}

// addPath adds an effect on a file that the call names. With no name, the effect is vague.
func (c *call) addPath(name string, e event.Effect) {
	e.Kind, e.Vague = event.Path, name == ""
	if name != "" {
		e.Resource = c.abs(name)
	}
	c.add(e)
}

func (c *call) abs(name string) string { return Abs(name, c.dir, c.env.Home) }

// Abs returns the absolute, slash-separated form of a path as a tool or a person would write it.
func Abs(name, dir, home string) string {
	name = strings.TrimPrefix(filepath.ToSlash(name), "file://")
	switch {
	case name == "~" || strings.HasPrefix(name, "~/"):
		return path.Join(home, name[1:])
	case len(name) > 2 && name[1] == ':' && (name[2] == '/' || name[2] == '\\'):
		return path.Clean(strings.ReplaceAll(name, `\`, "/"))
	case path.IsAbs(name):
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

func (c *call) shellEnv() shell.Env {
	dir := c.dir
	if other := c.text("workdir", "cwd", "dir_path", "directory", "working_directory"); other != "" {
		dir = c.abs(other)
	}
	return shell.Env{Host: c.env.Host, Dir: dir, Home: c.env.Home, Script: c.env.Script, Commands: c.env.Commands}
}

// discountForeignPaths re-rates deleting a file that is not on this machine.
// An opaque tool then has a store of its own, so the disk says nothing about
// what would be lost: it is like deleting any other object of an application.
func (c *call) discountForeignPaths() {
	for i := range c.Effects {
		e := &c.Effects[i]
		if e.Kind != event.Path || e.Class != event.Delete || e.Vague || len(e.From) > 0 || e.Zone != event.Project && e.Zone != event.Elsewhere {
			continue
		}
		if _, err := c.env.Host.Lstat(e.Resource); errors.Is(err, fs.ErrNotExist) && e.Reach != event.All {
			e.Undo, e.Detail, e.Instead = event.Costly, "", ""
		}
	}
}
