package main

import "github.com/spf13/cobra"

func mcpCommands(*settings) []*cobra.Command { return nil }
