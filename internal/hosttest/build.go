package hosttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Build builds the binary in dir as a release does, and returns its path. Call it before [Home], which hides Go's caches.
func Build(t testing.TB, dir string) string {
	t.Helper()
	program := filepath.Join(dir, "handrail")
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "github.com/handrail/handrail/cmd/handrail")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return program
}
