package main

import (
	"github.com/spf13/cobra"

	"github.com/handrail/handrail/internal/door"
)

// remoteFlags name a server that judges in place of the local guard.
type remoteFlags struct{}

func (*remoteFlags) register(*cobra.Command) {}

// client returns nil if no server is named.
func (*remoteFlags) client(*settings) (door.Guard, error) { return nil, nil }
