package guardrail

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/effects"
)

// On returns the same guard for actions that run on another machine. Closing either closes both.
func (g *Guard) On(machine host.Host) *Guard {
	other := *g
	other.opts.Host, other.program, other.elsewhere = machine, "", true
	// A machine that does not say where its guard lives may well be this one.
	if home := variable(machine, "HANDRAIL_HOME"); home != "" {
		other.own = other.ownFiles(path.Clean, home)
	}
	return &other
}

func (g *Guard) ownFiles(absolute func(string) string, names ...string) (all []string) {
	for _, name := range append(names, variable(g.opts.Host, "HANDRAIL_TOKEN_FILE")) {
		if name != "" {
			all = append(all, absolute(name))
		}
	}
	return all
}

// userHome returns the home folder on the machine where actions run.
func (g *Guard) userHome() string {
	for _, name := range []string{"HOME", "USERPROFILE"} {
		if home := variable(g.opts.Host, name); home != "" {
			return effects.Abs(home, "/", "")
		}
	}
	return "/home/~" // "rm -rf ~" is no vaguer for our not knowing whose it is
}

// complete makes an action's folder absolute, and its arguments plain JSON values.
func (g *Guard) complete(action *event.Event) error {
	if dir := effects.Abs(action.Cwd, "", ""); action.Cwd == "" || dir != action.Cwd || dir[0] != '/' {
		here, err := os.Getwd()
		if err != nil {
			return fmt.Errorf(`the action has no "cwd", and the current folder is unknown: %w`, err)
		}
		action.Cwd = effects.Abs(cmp.Or(action.Cwd, "."), effects.Abs(here, "", ""), g.userHome())
	}
	if effects.Plain(map[string]any(action.Args)) {
		return nil
	}
	data, err := action.Args.MarshalJSON()
	if err != nil {
		return fmt.Errorf("the action's arguments are not JSON: %w", err)
	}
	action.Args = nil
	return action.Args.UnmarshalJSON(data)
}

func localPath(name string) string {
	if full, err := filepath.Abs(name); err == nil {
		name = full
	}
	return filepath.ToSlash(name)
}

func variable(h host.Host, name string) string {
	value, _ := h.Getenv(name)
	return value
}
