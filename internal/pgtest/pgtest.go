// Package pgtest runs a real PostgreSQL server for tests.
package pgtest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/handrail/handrail/internal/hosttest"
)

// A Server listens on loopback until its test ends.
type Server struct {
	t         testing.TB
	bin, data string
	port      int
	databases atomic.Int64
}

// Start starts a server. It skips the test if PostgreSQL is not installed, unless HANDRAIL_TEST_REQUIRE is set.
func Start(t testing.TB) *Server {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	onPath, _ := exec.LookPath("initdb")
	initdb := cmp.Or(append(found, onPath)...)
	if initdb == "" && os.Getenv("HANDRAIL_TEST_REQUIRE") == "" {
		t.Skip("PostgreSQL's initdb is not on PATH")
	}
	// The test's own folder is closed to the account that the server runs as.
	dir, err := os.MkdirTemp("", "postgres") //nolint:usetesting // see above
	if err == nil && os.Geteuid() == 0 {
		err = exec.Command("chown", "nobody", dir).Run()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	s := &Server{t: t, bin: filepath.Dir(initdb), data: filepath.Join(dir, "data"), port: hosttest.Port(t)}
	s.run("initdb", "--no-sync", "--auth=trust", "--username=handrail", "--encoding=UTF8", "--locale=C", s.data)
	s.start()
	t.Cleanup(s.stop)
	return s
}

// Database makes an empty database, and returns its URL.
func (s *Server) Database() string {
	name := fmt.Sprint("test", s.databases.Add(1))
	s.run("createdb", "--host=127.0.0.1", fmt.Sprint("--port=", s.port), "--username=handrail", name)
	return fmt.Sprintf("postgres://handrail@127.0.0.1:%d/%s?sslmode=disable", s.port, name)
}

// Crash stops the server with no shutdown, and waits until it has recovered.
func (s *Server) Crash() {
	s.stop()
	s.start()
}

func (s *Server) start() {
	s.run("pg_ctl", "start", "--wait", "--pgdata", s.data, "--log", s.data+".log",
		"--options", fmt.Sprintf("-p %d -c listen_addresses=127.0.0.1 -c unix_socket_directories=''", s.port))
}

func (s *Server) stop() { s.run("pg_ctl", "stop", "--wait", "--mode=immediate", "--pgdata", s.data) }

func (s *Server) run(program string, args ...string) {
	args = slices.Insert(args, 0, filepath.Join(s.bin, program))
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		args = slices.Insert(args, 0, "setpriv", "--reuid=nobody")
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = filepath.Dir(s.data)
	if out, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", program, err, out)
	}
}
