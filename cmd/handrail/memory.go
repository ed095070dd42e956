package main

import "github.com/spf13/cobra"

func memoryCommand(s *settings) *cobra.Command {
	return &cobra.Command{Use: "memory", Short: "Inspect and correct the checks that were learned"}
}
