package proxy

import (
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/effects/locate"
)

// Probably returns a machine on which tools are likely to run, as for clients on loopback. A container
// or a tunnel can reach that too, so it shows only what can count against a call: the files that are
// there, and whose home they are in. That one is missing, or that git could restore it, stays unknown.
func Probably(machine host.Host) host.Host { return probably{host.None(), machine} }

type probably struct {
	host.Host
	machine host.Host
}

// Lstat shows no file in a repository: with git's answer unknown, each change to one would ask.
func (p probably) Lstat(path string) (host.File, error) {
	if f, err := p.machine.Lstat(path); err == nil && f.Mode.IsRegular() && f.Size > 0 && locate.Repository(p.machine, path) == "" {
		return f, nil
	}
	return p.Host.Lstat(path)
}

func (p probably) ReadFile(path string, limit int64) ([]byte, error) {
	if data, err := p.machine.ReadFile(path, limit); err == nil {
		return data, nil
	}
	return p.Host.ReadFile(path, limit)
}

func (p probably) Getenv(name string) (string, bool) {
	if name == "HOME" || name == "USERPROFILE" {
		return p.machine.Getenv(name)
	}
	return p.Host.Getenv(name)
}
