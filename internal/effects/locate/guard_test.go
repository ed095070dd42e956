package locate

import (
	"testing"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/hosttest"
)

func TestHookIsGuardedWhereverItIs(t *testing.T) {
	home := hosttest.Home(t)
	t.Setenv("CODEX_HOME", home+"/work-codex")
	hosttest.Write(t, home, map[string]string{
		".claude/settings.json": "-> ../dotfiles/claude.json", "dotfiles/claude.json": "{}", "dotfiles/other.json": "{}",
		"cellar/handrail": "x", "bin/handrail": "-> ../cellar/handrail", "app/handrail": "x",
	})
	env := Env{Host: host.Local(), Home: home, Project: []string{home + "/app"}, Program: home + "/cellar/handrail"}
	for name, want := range map[string]bool{
		"dotfiles/claude.json": true, "dotfiles": true, "work-codex/hooks.json": true, "cellar/handrail": true, "bin/handrail": true,
		".gemini/trustedFolders.json": true, "dotfiles/other.json": false, "app/handrail": false,
	} {
		located, _ := Effects(t.Context(), []event.Effect{{Class: event.Delete, Kind: event.Path, Resource: home + "/" + name, Reach: event.Many}}, env)
		if got := located[0].Zone == event.Guard; got != want {
			t.Errorf("%s: guarded is %v", name, got)
		}
	}
}
