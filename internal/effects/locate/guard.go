package locate

import (
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/internal/wordlist"
)

// hookSettings are the files in which agents are told to call Handrail, relative to a home or project.
var hookSettings = []string{
	".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", ".codex/config.toml",
	".gemini/settings.json", ".cursor/hooks.json",
	// An agent runs a project's hooks only while these say that it is trusted.
	".gemini/trustedfolders.json", ".gemini/trusted_hooks.json",
}

// movedSettings are the variables that move an agent's folder, each with the folder that it stands for.
var movedSettings = [][2]string{{"CLAUDE_CONFIG_DIR", ".claude/"}, {"CODEX_HOME", ".codex/"}, {"GEMINI_CLI_HOME", ""}}

// managedSettings are the folders of the agents' machine-wide settings.
var managedSettings = []string{
	"/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/cursor",
	"/library/application support/claudecode", "/library/application support/geminicli", "/library/application support/cursor/hooks.json",
	"/programdata/cursor", "/programdata/gemini-cli", "/programdata/openai/codex", "/program files/claudecode",
}

// guarded reports whether a file is part of Handrail's state, policy or hooks.
func (l *locator) guarded(name string) bool {
	canon := Canonical(name)
	if l.guardOf(name) != "" || l.isProgram(name) || slices.ContainsFunc(managedSettings, func(dir string) bool { return within(canon, dir) }) {
		return true
	}
	// A copy elsewhere, such as a test's, configures no agent of this session.
	isSettings := slices.ContainsFunc(hookSettings, func(file string) bool { return strings.HasSuffix(canon, "/"+file) })
	if isSettings && !passes(l.inProject(name), fixtureFolders) {
		return true
	}
	return wordlist.Has(".json .jsonc .toml", path.Ext(canon)) && slices.ContainsFunc(l.userSettings(), func(file string) bool { return strings.EqualFold(file, name) })
}

// isProgram reports whether a file is the guard's own binary, or a link to it by which a hook may run it.
func (l *locator) isProgram(name string) bool {
	base := strings.ToLower(path.Base(name))
	if l.Program == "" || strings.TrimSuffix(base, ".exe") != "handrail" && !strings.EqualFold(base, path.Base(l.Program)) {
		return false
	}
	return strings.EqualFold(l.resolve(name, true), l.resolve(l.Program, true))
}

// userSettings returns where the user's hook settings really are: a variable may move them, or a link to their dotfiles.
func (l *locator) userSettings() (files []string) {
	for _, file := range hookSettings {
		files = append(files, l.resolve(path.Join(l.home(), file), true))
		for _, moved := range movedSettings {
			if rest, ok := strings.CutPrefix(file, moved[1]); ok {
				if dir, _ := l.Host.Getenv(moved[0]); dir != "" {
					files = append(files, l.resolve(path.Join(clean(dir), rest), true))
				}
			}
		}
	}
	return files
}

// guardOf returns the entry of Guard that holds a path, or "".
func (l *locator) guardOf(name string) string {
	name = strings.ToLower(name)
	if i := slices.IndexFunc(l.guards(), func(g string) bool { return within(name, strings.ToLower(g)) }); i >= 0 {
		return l.guards()[i]
	}
	return ""
}

// guardsKeys reports whether reading a path would read Handrail's state. The policy is no secret.
func (l *locator) guardsKeys(name string) bool {
	return l.guardOf(name) != "" && !wordlist.Has(".yaml .yml", path.Ext(name))
}

// guardedUnder returns the guarded files that a folder holds, or would hold if they existed.
func (l *locator) guardedUnder(dir string) []string {
	files := slices.Concat(l.guards(), l.userSettings())
	if l.Program != "" {
		files = append(files, l.Program)
	}
	for _, base := range append([]string{l.home(), dir, path.Dir(dir)}, l.Project...) {
		for _, file := range hookSettings {
			files = append(files, path.Join(base, file))
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return !within(file, dir) || !l.guarded(file) })
}

// holdsGuarded reports whether a folder has a guarded file in it.
func (l *locator) holdsGuarded(dir string) bool {
	if !l.isDir(dir) {
		return isAgentFolder(dir) && (l.foreign(dir) || !l.absent(dir))
	}
	return slices.ContainsFunc(l.guardedUnder(dir), l.exists)
}

// bringsGuarded reports whether copying the sources onto a folder would write a guarded file.
func (l *locator) bringsGuarded(dir string, sources []string) bool {
	return slices.ContainsFunc(sources, func(source string) bool {
		source = l.resolve(source, true)
		if !l.isDir(source) {
			return isAgentFolder(dir) && !l.exists(source)
		}
		return slices.ContainsFunc(l.guardedUnder(dir), func(file string) bool { return l.exists(source + file[len(dir):]) })
	})
}

func isAgentFolder(dir string) bool {
	return slices.ContainsFunc(hookSettings, func(file string) bool { return path.Dir(file) == path.Base(dir) })
}
