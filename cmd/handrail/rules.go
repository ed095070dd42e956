package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/terminal"
)

func rulesCommand(s *settings) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "rules",
		Short: "List the rules saved with approve --project",
		Args:  cobra.NoArgs,
		RunE: s.onGuard(func(cmd *cobra.Command, guard *guardrail.Guard, _ []string) error {
			rules, err := guard.Rules(cmd.Context())
			if err != nil {
				return err
			}
			return printList(cmd.OutOrStdout(), rules, asJSON, "No rules are saved.", func(w io.Writer, r *guardrail.Rule) {
				fmt.Fprintf(w, "%s  %s, saved %s\n", r.ID, terminal.Printable(r.Project), r.Created.Local().Format(time.DateOnly))
				printRule(w, r)
			})
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each")
	cmd.AddCommand(&cobra.Command{
		Use:   "remove ID",
		Short: "Remove a saved rule",
		Args:  cobra.ExactArgs(1),
		RunE: s.onGuard(func(cmd *cobra.Command, guard *guardrail.Guard, args []string) error {
			return guard.RemoveRule(cmd.Context(), args[0])
		}),
	})
	return cmd
}

func printRule(w io.Writer, r *guardrail.Rule) {
	for _, e := range r.Effects {
		fmt.Fprintf(w, "  `%s` may %s\n", terminal.Printable(e.Via), terminal.Printable(e.Phrase()))
	}
	switch {
	case r.Exact != "":
		fmt.Fprintf(w, "  only in this exact call, despite %s\n", terminal.Printable(strings.Join(r.Lifts, ", ")))
	case r.Project == "":
		fmt.Fprintln(w, "  and the like")
	}
}
