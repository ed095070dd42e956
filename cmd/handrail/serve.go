package main

import "github.com/spf13/cobra"

func serveCommands(*settings) []*cobra.Command { return nil }
