//go:build unix

package host_test

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/hosttest"
)

func TestReadFile(t *testing.T) {
	dir, h := hosttest.Home(t), host.Local()
	hosttest.Write(t, dir, map[string]string{"file": "12345"})
	if err := syscall.Mkfifo(dir+"/fifo", 0o600); err != nil {
		t.Fatal(err)
	}
	if data, err := h.ReadFile(dir+"/file", 5); string(data) != "12345" || err != nil {
		t.Errorf("ReadFile = %q, %v", data, err)
	}
	for name, missing := range map[string]bool{
		dir + "/file": false, dir + "/fifo": false, dir: false, "/dev/zero": false, dir + "/none": true, dir + "/file/below": true,
	} {
		if _, err := h.ReadFile(name, 4); err == nil || errors.Is(err, fs.ErrNotExist) != missing {
			t.Errorf("ReadFile(%s): error %v, want missing = %v", name, err, missing)
		}
	}
	if _, err := h.ReadDir(dir + "/fifo"); err == nil {
		t.Error("ReadDir of a FIFO succeeded")
	}
}

func TestResolve(t *testing.T) {
	dir := hosttest.Home(t)
	hosttest.Write(t, dir, map[string]string{
		"a/b/file": "", "short": "-> a/b", "a/up": "-> ../short/file", "absolute": "-> " + dir + "/a", "dangling": "-> new/file", "loop": "-> loop",
		"back": "-> short/../x",
	})
	for _, tt := range []struct {
		name   string
		follow bool
		want   string
	}{
		{"short/file", false, "a/b/file"},
		{"short", false, "short"},
		{"short", true, "a/b"},
		{"short/../x", true, "a/x"},
		{"absolute/up", true, "a/b/file"},
		{"short/no/such", true, "a/b/no/such"},
		{"back", true, "a/x"},
		{"dangling", true, "new/file"},
		{"loop", true, "loop"},
	} {
		if got := host.Resolve(host.Local(), dir+"/"+tt.name, tt.follow); got != dir+"/"+tt.want {
			t.Errorf("Resolve(%s, %v) = %s, want %s", tt.name, tt.follow, got, tt.want)
		}
	}
}

func TestWalk(t *testing.T) {
	dir := hosttest.Home(t)
	hosttest.Write(t, dir, map[string]string{"a/file": "", "link": "-> a", "skip/file": ""})
	var seen []string
	err := host.Walk(host.Local(), dir, func(name string, _ host.File) bool {
		seen = append(seen, name[len(dir):])
		return !strings.HasSuffix(name, "skip")
	})
	if want := []string{"", "/a", "/link", "/skip", "/a/file"}; err != nil || !slices.Equal(seen, want) {
		t.Errorf("Walk saw %q, %v; want %q", seen, err, want)
	}
}

func TestGitRunsNoConfiguredProgram(t *testing.T) {
	dir := hosttest.Home(t) + "/repo"
	hosttest.Repo(t, dir, map[string]string{"file": "one", ".gitattributes": "file filter=a=b\n"})
	hosttest.Write(t, dir, map[string]string{".git/hooks/post-index-change": "#!/bin/sh\ntouch " + dir + "/ran\ncat\n", "file": "two"})
	program := dir + "/.git/hooks/post-index-change"
	if err := errors.Join(os.Chmod(program, 0o755), os.Chtimes(dir+"/file", time.Time{}, time.Unix(1, 0))); err != nil {
		t.Fatal(err)
	}
	hosttest.Git(t, dir, "config core.fsmonitor "+program, "config filter.a=b.clean "+program, "config filter.a=b.required true")
	before, _ := os.ReadFile(dir + "/.git/index")

	out, err := host.Local().Git(t.Context(), dir, "status", "--porcelain")
	if string(out) != " M file\n" || err != nil {
		t.Errorf("status = %q, %v", out, err)
	}
	if after, _ := os.ReadFile(dir + "/.git/index"); !slices.Equal(before, after) {
		t.Error("the index changed")
	}
	if _, err := os.Stat(dir + "/ran"); err == nil {
		t.Error("a configured program ran")
	}
	if _, err := host.Local().Git(t.Context(), dir, "add", "file"); err == nil {
		t.Error("git add was not refused")
	}

	hosttest.Git(t, dir, "-c core.fsmonitor= -c core.hooksPath=/dev/null status")
	if _, err := os.Stat(dir + "/ran"); err != nil {
		t.Error("plain git does not run the filter either, so the test shows nothing")
	}
}

func TestLookupProcess(t *testing.T) {
	if _, err := os.Stat("/proc/self/status"); err != nil {
		t.Skip("this system has no /proc")
	}
	p, err := host.LookupProcess(host.Local(), os.Getpid())
	if err != nil || p.UID != os.Getuid() || p.Parent != os.Getppid() || p.Name == "" {
		t.Errorf("LookupProcess = %+v, %v", p, err)
	}
}

func TestNoneKnowsNothing(t *testing.T) {
	if _, err := host.None().Lstat("/"); !errors.Is(err, host.ErrUnavailable) {
		t.Errorf("Lstat: %v", err)
	}
	if _, ok := host.LookupUser(host.None(), "root"); ok {
		t.Error("found an account")
	}
}
