package main

import "github.com/spf13/cobra"

func traceCommands(*settings) []*cobra.Command { return nil }
