package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/mcp"
	"github.com/handrail/handrail/internal/terminal"
)

func pinsCommand(s *settings) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "pins [SERVER...]",
		Short: "List the servers whose tools are pinned, and show what has changed",
		RunE: s.onDoor(func(ctx context.Context, out io.Writer, guard door.Guard, args []string) error {
			list, err := mcp.ListPins(ctx, guard, args...)
			if err != nil {
				return err
			}
			return printList(out, list, asJSON, "No tools are pinned.", func(w io.Writer, pins *mcp.Pins) {
				server := terminal.Printable(pins.Server)
				fmt.Fprintf(w, "%s  %s\n", server, count(len(pins.Tools), "tool", "tools"))
				if printChanges(w, pins.Tools) {
					fmt.Fprintf(w, "  To accept: handrail mcp pins accept %s [TOOL...]\n", server)
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each server, with the definitions")
	cmd.AddCommand(&cobra.Command{
		Use:   "accept SERVER [TOOL...]",
		Short: "Pin the changed definitions of a server's tools",
		Args:  cobra.MinimumNArgs(1),
		RunE: s.onDoor(func(ctx context.Context, out io.Writer, guard door.Guard, args []string) error {
			list, err := mcp.ListPins(ctx, guard, args[0])
			if err != nil {
				return err
			}
			accepted, err := list[0].Accept(ctx, guard, args[1:]...)
			if err == nil {
				fmt.Fprintln(out, "Accepted:")
				printChanges(out, accepted)
			}
			return err
		}),
	})
	return cmd
}

func printChanges(w io.Writer, tools map[string]*mcp.Pin) (some bool) {
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		if tools[name].Changed == nil {
			continue
		}
		some = true
		fmt.Fprintf(w, "  %s has changed\n", terminal.Printable(name))
		for _, line := range tools[name].Differences() {
			fmt.Fprintf(w, "    %s\n", terminal.Printable(line))
		}
	}
	return some
}
