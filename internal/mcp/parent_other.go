//go:build !linux && !darwin && !windows

package mcp

import "time"

// ancestorOf makes do with the day, where a process's start is not known.
func ancestorOf(int) (ancestor, error) {
	return ancestor{started: time.Now().Format(time.DateOnly)}, nil
}
