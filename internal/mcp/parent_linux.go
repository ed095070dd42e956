package mcp

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func ancestorOf(pid int) (ancestor, error) {
	proc := "/proc/" + strconv.Itoa(pid)
	stat, err := os.ReadFile(proc + "/stat")
	if err != nil {
		return ancestor{}, err
	}
	// The name, in brackets, may hold anything. The state follows it: see proc_pid_stat(5).
	const parent, started = 1, 19
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= started {
		return ancestor{}, fmt.Errorf("%s/stat is too short", proc)
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	p := ancestor{started: string(boot) + fields[started]}
	// A wrapper hands on the pipe that the client made, whatever it is called.
	ours, _ := os.Readlink("/proc/self/fd/0")
	its, _ := os.Readlink(proc + "/fd/0")
	p.wrapper = ours == its && (strings.HasPrefix(ours, "pipe:") || strings.HasPrefix(ours, "socket:"))
	p.parent, err = strconv.Atoi(fields[parent])
	return p, err
}
