package mcp

import (
	"strconv"
	"unsafe"

	"golang.org/x/sys/windows"
)

func ancestorOf(pid int) (ancestor, error) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return ancestor{}, err
	}
	defer windows.CloseHandle(process)
	var created, unused windows.Filetime
	if err := windows.GetProcessTimes(process, &created, &unused, &unused, &unused); err != nil {
		return ancestor{}, err
	}
	all, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return ancestor{}, err
	}
	defer windows.CloseHandle(all)
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	err = windows.Process32First(all, &entry)
	for err == nil && entry.ProcessID != uint32(pid) {
		err = windows.Process32Next(all, &entry)
	}
	return ancestor{int(entry.ParentProcessID), strconv.FormatInt(created.Nanoseconds(), 10), isWrapper(windows.UTF16ToString(entry.ExeFile[:]))}, err
}
