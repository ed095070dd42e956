//go:build !linux

package mcp

import "syscall"

// diesWithUs can do nothing here. The server sees its input end.
func diesWithUs() *syscall.SysProcAttr { return nil }
