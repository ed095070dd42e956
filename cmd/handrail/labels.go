package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/terminal"
)

func labelsCommand(s *settings) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "labels",
		Short: "List the files written from secret or untrusted data",
		Args:  cobra.NoArgs,
		RunE: s.onGuard(func(cmd *cobra.Command, guard *guardrail.Guard, _ []string) error {
			labels, err := guard.Labels(cmd.Context())
			if err != nil {
				return err
			}
			return printList(cmd.OutOrStdout(), labels, asJSON, "No file is labelled.", func(w io.Writer, l *guardrail.Label) {
				kind := "untrusted"
				if l.Secret {
					kind = "secret"
				}
				fmt.Fprintf(w, "%-9s  %s  %s\n", kind, l.Written.Local().Format(time.DateTime), terminal.Printable(l.Path))
			})
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each")
	cmd.AddCommand(&cobra.Command{
		Use:   "clear FILE...",
		Short: "Clear the labels of files, and of their copies",
		Args:  cobra.MinimumNArgs(1),
		RunE: s.onGuard(func(cmd *cobra.Command, guard *guardrail.Guard, files []string) error {
			for _, name := range files {
				if cleared, err := guard.ClearLabels(cmd.Context(), name); err != nil {
					return err
				} else if !cleared {
					return fmt.Errorf("%s has no label; handrail labels lists the files that do", name)
				}
			}
			return nil
		}),
	})
	return cmd
}
