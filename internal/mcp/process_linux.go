package mcp

import "syscall"

// diesWithUs passes on the one signal that cannot be caught.
func diesWithUs() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
