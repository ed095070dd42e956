//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestGatewaySignals(t *testing.T) {
	t.Setenv("HANDRAIL_HOME", t.TempDir())
	const server = `trap 'exit 7' USR1; trap 'exit 8' INT; echo '{"method":"ready"}'; while :; do sleep 0.05; done`
	for signal, want := range map[os.Signal]string{
		syscall.SIGUSR1: "exit status 7", syscall.SIGINT: "exit status 8", syscall.SIGTERM: "signal: terminated",
	} {
		gateway := exec.Command("handrail", "mcp", "--", "sh", "-c", server)
		out, _ := gateway.StdoutPipe()
		if err := gateway.Start(); err != nil {
			t.Fatal(err)
		}
		if line, _ := bufio.NewReader(out).ReadString('\n'); !strings.Contains(line, "ready") {
			t.Errorf("the server said %q", line)
		}
		if err := gateway.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, out)
		if got := fmt.Sprint(gateway.Wait()); got != want {
			t.Errorf("%v: got %s, want %s", signal, got, want)
		}
	}
}
