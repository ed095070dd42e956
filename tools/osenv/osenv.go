// Package osenv probes the operating system on which an action will run.
package osenv

import (
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/tools"
)

// New returns the probes of the machine h.
func New(h host.Host) tools.Tool { return machine{h} }

type machine struct{ host host.Host }

func (machine) Probes() []tools.Probe { return nil }
