package host

import (
	"strconv"
	"strings"
)

// A Process is a running program.
type Process struct {
	PID, Parent int
	UID         int
	Name        string
}

// Processes lists the processes in /proc. A host that has none to show gives none.
func Processes(h Host) (all []Process) {
	names, _ := h.ReadDir("/proc")
	for _, name := range names[:min(len(names), MaxVisits)] {
		if pid := number(name); pid > 0 {
			if p, err := LookupProcess(h, pid); err == nil {
				all = append(all, p)
			}
		}
	}
	return all
}

// LookupProcess describes a process from /proc.
func LookupProcess(h Host, pid int) (Process, error) {
	status, err := h.ReadFile("/proc/"+strconv.Itoa(pid)+"/status", 1<<16)
	p := Process{PID: pid, UID: -1}
	for line := range strings.Lines(string(status)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":\t")
		switch key {
		case "Name":
			p.Name = value
		case "PPid":
			p.Parent = number(value)
		case "Uid":
			realUID, _, _ := strings.Cut(value, "\t")
			p.UID = number(realUID)
		}
	}
	return p, err
}
