package safeos

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"

	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/hosttest"
)

func connect(t *testing.T) *Engine {
	t.Helper()
	engine, err := Connect(t.Context(), hosttest.Image(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engine.Close() })
	return engine
}

func start(ctx context.Context, t *testing.T) *Container {
	t.Helper()
	c, err := connect(t).Start(ctx)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
		if _, err := c.docker.ContainerInspect(context.WithoutCancel(ctx), c.id); !errdefs.IsNotFound(err) {
			t.Errorf("the container is still there: %v", err)
		}
	})
	return c
}

func run(t *testing.T, c *Container, script string) Output {
	t.Helper()
	out, err := c.Run(script)
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return out
}

// Each probe asks for a little more than its limit, so it does no harm if the limit is missing.
func TestLimits(t *testing.T) {
	t.Parallel()
	c := start(t.Context(), t)
	for _, tt := range []struct{ name, script, want string }{
		{"no network", `ls /sys/class/net | xargs -I% sh -c 'test -d /sys/class/net/% && grep -qv down /sys/class/net/%/operstate && echo %'; tail -n +2 /proc/net/route`, "lo\n"},
		{"the kernel's files are read-only", `for f in /proc/uptime /proc/sys/kernel/hostname /sys/kernel; do test -w $f && echo $f; done`, ""},
		{"no devices", `mknod /tmp/zero c 1 5 2>/dev/null || echo refused`, "refused\n"},
		{"process 1 is private", `readlink /proc/1/fd/0 || echo refused`, "refused\n"},
		{"memory", `(python3 -c 'b"x" * (300 << 20)'; echo $?) 2>/dev/null`, "137\n"},
		{"file size", `(truncate -s 65M /tmp/big; echo $?) 2>/dev/null`, "153\n"},
		{"limits cannot be raised", `ulimit -f unlimited 2>/dev/null || echo refused`, "refused\n"},
		{"processes", `python3 -c '
import _thread, time
try:
    for _ in range(140): _thread.start_new_thread(time.sleep, (5,))
except RuntimeError: print("refused")'`, "refused\n"},
	} {
		if out := run(t, c, tt.script); out.Text != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, out.Text, tt.want)
		}
	}
	if out := run(t, c, "seq 100000"); len(out.Text) != maxOutput || out.Status != 0 {
		t.Errorf("long output: %d bytes, status %d", len(out.Text), out.Status)
	}
	if state, err := c.docker.ContainerInspect(t.Context(), c.id); err != nil || len(state.Mounts) > 0 {
		t.Errorf("mounts: %v, %v", state.Mounts, err)
	}
}

func TestTimeLimit(t *testing.T) {
	t.Parallel()
	c := start(t.Context(), t)
	if out := run(t, c, "echo begun; sleep 20; echo ended"); !out.Late || out.Text != "begun\n" {
		t.Errorf("got %+v", out)
	}
	if out := run(t, c, "sleep 0.1; pgrep -x sleep"); out.Status != 1 {
		t.Errorf("the command lives on: %+v", out)
	}
}

func TestDiskLimit(t *testing.T) {
	t.Parallel()
	_, err := start(t.Context(), t).Run("for i in 1 2 3 4 5; do fallocate -l 60M /tmp/$i; done; sleep 9")
	if !errors.Is(err, ErrDown) || !strings.Contains(err.Error(), "256 MiB") {
		t.Errorf("got %v", err)
	}
}

// An interrupted or killed process never calls Close. All that the engine sees is the stream's end.
func TestRemovedWithoutClose(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	c := start(ctx, t)
	removed, failed := c.docker.ContainerWait(t.Context(), c.id, container.WaitConditionRemoved)
	time.AfterFunc(100*time.Millisecond, interrupt)
	if _, err := c.Run("sleep 600"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	select {
	case <-removed:
	case err := <-failed:
		t.Error(err)
	case <-time.After(patience):
		t.Error("the container is still there")
	}
}

func TestHost(t *testing.T) {
	t.Parallel()
	c := start(t.Context(), t)
	run(t, c, `mkdir -m 1750 /a && cd /a && printf 'x\0\377' > f && chown user f && chmod 4640 f && ln -s f l && mkfifo p && touch -d @1000 f`)
	if c.Dir() != "/a" || run(t, c, "pwd").Text != "/a\n" {
		t.Errorf("the folder is %s", c.Dir())
	}
	user, ok := host.LookupUser(c, "user")
	if admin, _ := host.LookupUser(c, "ubuntu"); !ok || user.Admin || !admin.Admin {
		t.Errorf("accounts: %+v, %+v", user, admin)
	}
	for name, want := range map[string]fs.FileMode{"/a": fs.ModeDir | fs.ModeSticky | 0o750, "/a/f": fs.ModeSetuid | 0o640, "/a/l": fs.ModeSymlink | 0o777, "/a/p": fs.ModeNamedPipe | 0o644} {
		if file, err := c.Lstat(name); err != nil || file.Mode != want {
			t.Errorf("%s: %v, %v; want %v", name, file.Mode, err, want)
		}
	}
	if file, _ := c.Lstat("/a/f"); file.UID != user.UID || file.Size != 3 || file.Modified.Unix() != 1000 || host.Resolve(c, "/a/l", true) != "/a/f" {
		t.Errorf("got %+v", file)
	}
	if names, err := c.ReadDir("/a"); err != nil || !slices.Equal(names, []string{"f", "l", "p"}) {
		t.Errorf("got %q, %v", names, err)
	}
	if data, err := c.ReadFile("/a/l", 3); err != nil || !bytes.Equal(data, []byte("x\x00\xff")) {
		t.Errorf("got %q, %v", data, err)
	}
	for name, absent := range map[string]bool{"/a/f": false, "/a/p": false, "/a": false, "/a/none": true, "/a/f/below": true} {
		if _, err := c.ReadFile(name, 2); err == nil || errors.Is(err, fs.ErrNotExist) != absent {
			t.Errorf("reading %s: %v", name, err)
		}
	}
	if p, err := host.LookupProcess(c, 1); err != nil || p.Name != "init" {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestNoEngine(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(os.TempDir(), "handrail-no-engine.sock"))
	if _, err := Connect(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "scripts/safeos-engine") {
		t.Errorf("got %v", err)
	}
}

func TestNoImage(t *testing.T) {
	hosttest.Image(t)
	if _, err := Connect(t.Context(), "handrail-absent"); err == nil || !strings.Contains(err.Error(), "docker build") {
		t.Errorf("got %v", err)
	}
}
