package mcp

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func ancestorOf(pid int) (ancestor, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return ancestor{}, err
	}
	start := info.Proc.P_starttime
	return ancestor{int(info.Eproc.Ppid), fmt.Sprint(start.Sec, start.Usec), isWrapper(unix.ByteSliceToString(info.Proc.P_comm[:]))}, nil
}
