package hosttest

import (
	"net"
	"testing"
)

// Port returns a port of 127.0.0.1 on which nothing listens. Until the test ends, a server
// can ask for it by number, but the system gives it to none that asks for any free port.
func Port(t testing.TB) int {
	t.Helper()
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	// An accepted connection keeps the port in use once its listener has gone.
	client, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	held, err := l.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { held.Close() })
	return l.Addr().(*net.TCPAddr).Port
}
