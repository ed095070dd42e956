package handrail_test

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/handrail/handrail/internal/hosttest"
)

// TestReadmeCommandsRun follows the README in an empty home, and holds it to the output that it shows.
func TestReadmeCommandsRun(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the binary")
	}
	readme, bin, dir := manual(t)["README.md"], t.TempDir(), t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("examples")); err != nil {
		t.Fatal(err)
	}
	env := []string{"HOME=" + t.TempDir(), "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH")}
	hosttest.Repo(t, dir, map[string]string{"README.md": readme})

	var printed bytes.Buffer
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(readme, -1) {
		for line := range strings.Lines(block[1]) {
			line, _, _ = strings.Cut(strings.TrimSpace(line), "  ")
			cmd := exec.CommandContext(t.Context(), "sh", "-c", "exec env "+line)
			cmd.Dir, cmd.Env = dir, env
			switch {
			case line == "go test ./...": // this is it
				continue
			case line == "handrail serve":
				wantListening(t, cmd)
				continue
			case strings.Contains(line, "go install"):
				cmd.Dir, cmd.Env = "", append(os.Environ(), "GOBIN="+bin)
			}
			out, err := cmd.CombinedOutput()
			if stopped := strings.HasPrefix(line, "handrail check") && cmd.ProcessState.ExitCode() > 2; err != nil && !stopped {
				t.Fatalf("%s: %v\n%s", line, err, out)
			}
			printed.Write(out)
		}
	}
	for line := range strings.Lines(regexp.MustCompile("(?s)```text\n(.*?)```").FindStringSubmatch(readme)[1]) {
		if shown := strings.TrimRight(line, " …\n"); !strings.Contains(printed.String(), shown) {
			t.Errorf("the README shows %q, and the commands printed:\n%s", shown, &printed)
		}
	}
}

// wantListening starts a server on a free port, since a real one may have the default, and stops it.
func wantListening(t *testing.T, cmd *exec.Cmd) {
	cmd.Args[2] += " --listen 127.0.0.1:0 2>&1"
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	first, _ := bufio.NewReader(out).ReadString('\n')
	_ = cmd.Process.Kill()
	if _ = cmd.Wait(); !strings.Contains(first, "listening on") {
		t.Errorf("the server said %q", first)
	}
}
