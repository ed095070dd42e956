package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/guardrail"
)

func approvalsCommand(s *settings) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "approvals",
		Short: "List the actions that wait for a person",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return s.withGuard(cmd.Context(), false, func(guard *guardrail.Guard) error {
				waiting, err := guard.Approvals(cmd.Context())
				if err != nil {
					return err
				}
				out := cmd.OutOrStdout()
				if len(waiting) == 0 && !asJSON {
					fmt.Fprintln(out, "Nothing is waiting.")
				}
				for _, a := range waiting {
					if asJSON {
						if err := printJSON(out, a); err != nil {
							return err
						}
						continue
					}
					fmt.Fprintf(out, "%s  session %s, expires in %s\n", a.ID, printable(a.Action.Session), time.Until(a.Expires).Round(time.Second))
					printAction(out, &a)
					printReasons(out, "  ", a.Reasons)
				}
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each")
	return cmd
}

func approveCommand(s *settings) *cobra.Command {
	return answerCommand(s, "approve ID", "Let a waiting action through once, when the agent retries it", "Approved once:", (*guardrail.Guard).Approve)
}

func rejectCommand(s *settings) *cobra.Command {
	return answerCommand(s, "reject ID", "Turn a waiting action down", "Rejected:", (*guardrail.Guard).Reject)
}

func answerCommand(s *settings, use, short, done string, answer func(*guardrail.Guard, context.Context, string) (guardrail.Approval, error)) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.withGuard(cmd.Context(), false, func(guard *guardrail.Guard) error {
				a, err := answer(guard, cmd.Context(), args[0])
				if err == nil {
					fmt.Fprintln(cmd.OutOrStdout(), done)
					printAction(cmd.OutOrStdout(), &a)
				}
				return err
			})
		},
	}
}

// printAction prints all of an action, since a person must see what they agree to.
func printAction(w io.Writer, a *guardrail.Approval) {
	fmt.Fprintf(w, "  %s\n", summary(&a.Action, math.MaxInt))
	if a.Action.Cwd != "" {
		fmt.Fprintf(w, "  in %s\n", printable(a.Action.Cwd))
	}
}
