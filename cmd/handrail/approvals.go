package main

import (
	"fmt"
	"io"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/terminal"
)

func approvalsCommand(s *settings) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "approvals",
		Short: "List the actions that wait for a person",
		Args:  cobra.NoArgs,
		RunE: s.onApprover(func(cmd *cobra.Command, guard approver, _ []string) error {
			waiting, err := guard.Approvals(cmd.Context())
			if err != nil {
				return err
			}
			return printList(cmd.OutOrStdout(), waiting, asJSON, "Nothing is waiting.", func(w io.Writer, a *guardrail.Approval) {
				fmt.Fprintf(w, "%s  session %s, expires in %s\n", a.ID, terminal.Printable(a.Action.Session), time.Until(a.Expires).Round(time.Second))
				printAction(w, a)
				printReasons(w, "  ", a.Reasons)
			})
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each")
	return cmd
}

func approveCommand(s *settings) *cobra.Command {
	var forSession, forProject bool
	cmd := &cobra.Command{
		Use:   "approve ID",
		Short: "Let a waiting action through when the agent retries it",
		Args:  cobra.ExactArgs(1),
		RunE: s.onApprover(func(cmd *cobra.Command, guard approver, args []string) error {
			out := cmd.OutOrStdout()
			if !forSession && !forProject {
				a, err := guard.Approve(cmd.Context(), args[0])
				if err == nil {
					fmt.Fprintln(out, "Approved once:")
					printAction(out, &a)
				}
				return err
			}
			extent := guardrail.ForSession
			if forProject {
				extent = guardrail.ForProject
			}
			rule, err := guard.Grant(cmd.Context(), args[0], extent)
			if err == nil {
				fmt.Fprintf(out, "Approved, and not to be asked again in this %s:\n", extent)
				printRule(out, &rule)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&forSession, "session", false, "also allow this kind of action for the rest of the session")
	cmd.Flags().BoolVar(&forProject, "project", false, "also save a narrow rule for the project")
	cmd.MarkFlagsMutuallyExclusive("session", "project")
	return cmd
}

func rejectCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "reject ID",
		Short: "Turn a waiting action down",
		Args:  cobra.ExactArgs(1),
		RunE: s.onApprover(func(cmd *cobra.Command, guard approver, args []string) error {
			a, err := guard.Reject(cmd.Context(), args[0])
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "Rejected:")
				printAction(cmd.OutOrStdout(), &a)
			}
			return err
		}),
	}
}

// printAction prints all of an action, since a person must see what they agree to.
func printAction(w io.Writer, a *guardrail.Approval) {
	fmt.Fprintf(w, "  %s\n", summary(&a.Action, math.MaxInt))
	if a.Action.Cwd != "" {
		fmt.Fprintf(w, "  in %s\n", terminal.Printable(a.Action.Cwd))
	}
}
