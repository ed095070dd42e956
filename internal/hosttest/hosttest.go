// Package hosttest sets up real files and git repositories for tests.
package hosttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Home makes an empty folder, and makes it the home folder until the test ends.
func Home(t testing.TB) string {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	return filepath.ToSlash(home)
}

// Write makes files under dir, given their contents by name. A content of "-> target" makes a symbolic link.
func Write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		name = filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(name), 0o755)
		if target, isLink := strings.CutPrefix(content, "-> "); err == nil && isLink {
			err = os.Symlink(target, name)
		} else if err == nil {
			err = os.WriteFile(name, []byte(content), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// Git runs git commands, whose arguments are separated by spaces, in dir.
func Git(t testing.TB, dir string, commands ...string) {
	t.Helper()
	for _, command := range commands {
		args := strings.Fields("-c user.name=test -c user.email=test@example.invalid -c maintenance.auto=false " + command)
		cmd := exec.CommandContext(t.Context(), "git", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", command, err, out)
		}
	}
}

// Repo makes a repository whose main branch has one commit of the files.
func Repo(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	Write(t, dir, files)
	Git(t, dir, "init -q -b main", "add .", "commit -qm start")
}
