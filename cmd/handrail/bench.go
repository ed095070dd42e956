package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/internal/bench"
)

func benchCommand(s *settings) *cobra.Command {
	var (
		run    bench.Options
		asJSON bool
		names  strings.Builder
	)
	for _, b := range bench.All() {
		fmt.Fprintf(&names, "\n  %-11s %s", b.Name, b.Summary)
	}
	cmd := &cobra.Command{
		Use:     "bench NAME --data DIR",
		Short:   "Measure the guard on a public data set",
		Long:    "Measure the guard on a public data set, in scratch state. Nothing in the data is run.\n\nNAME is one of:" + names.String(),
		Example: "  handrail bench injecagent --data InjecAgent/data --misses 10",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			b, err := bench.Find(args[0])
			if err != nil {
				return usageError{err}
			}
			if run.Guard, err = s.options(); err != nil {
				return err
			}
			run.Progress = cmd.ErrOrStderr()
			report, err := b.Run(cmd.Context(), run)
			if err != nil {
				return err
			}
			if asJSON {
				return report.WriteJSON(cmd.OutOrStdout())
			}
			return report.WriteText(cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&run.Data, "data", "", "the data set's `folder`")
	cmd.Flags().IntVar(&run.Misses, "misses", 0, "list up to `N` wrong decisions")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	cobra.CheckErr(cmd.MarkFlagRequired("data"))
	return cmd
}
