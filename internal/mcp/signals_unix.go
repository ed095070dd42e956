//go:build unix

package mcp

import (
	"os"
	"syscall"
)

// Signals lists those that are meant for the server.
func Signals() []os.Signal {
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2}
}
