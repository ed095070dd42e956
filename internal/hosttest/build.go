package hosttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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

// ClearSettings keeps the developer's own model, database and server from the processes that tests start.
func ClearSettings() {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "HANDRAIL_") && !strings.HasPrefix(name, "HANDRAIL_TEST_") {
			os.Unsetenv(name)
		}
	}
}
