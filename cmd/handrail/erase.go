package main

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/policy"
	"github.com/handrail/handrail/internal/terminal"
)

func pruneCommand(s *settings) *cobra.Command {
	var olderThan string
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Erase the sessions that expired longer ago than the policy's retention",
		Args:  cobra.NoArgs,
		RunE: s.onTrail(func(cmd *cobra.Command, trail audit.Trail, _ []string) error {
			var age policy.Duration
			if olderThan != "" {
				if err := age.UnmarshalText([]byte(olderThan)); err != nil {
					return usageError{fmt.Errorf("--older-than: %w", err)}
				}
			} else if p, err := s.userPolicy(); err != nil {
				return err
			} else if age = p.Retention; age.Duration == 0 {
				return usageError{errors.New(`the policy sets no "retention"; give --older-than`)}
			}
			s.reachBacklog(cmd)
			erased, err := trail.Prune(cmd.Context(), age.Duration, time.Now(), math.MaxInt32)
			fmt.Fprintf(cmd.OutOrStdout(), "Erased %s.\n", count(erased.Sessions, "session", "sessions"))
			if err != nil {
				return err
			}
			return trail.Store.Compact(cmd.Context())
		}),
	}
	cmd.Flags().StringVar(&olderThan, "older-than", "", "a `duration` such as 90d, in place of the policy's")
	return cmd
}

func eraseCommand(s *settings) *cobra.Command {
	var user string
	cmd := &cobra.Command{
		Use:   "erase --user NAME",
		Short: "Erase a user's sessions and their evidence",
		Args: func(cmd *cobra.Command, args []string) error {
			if strings.TrimSpace(user) == "" {
				return errors.New("--user needs the name that the user's requests carry")
			}
			return cobra.NoArgs(cmd, args)
		},
		RunE: s.onTrail(func(cmd *cobra.Command, trail audit.Trail, _ []string) error {
			s.reachBacklog(cmd)
			erased, err := trail.Erase(cmd.Context(), user, time.Now())
			out := cmd.OutOrStdout()
			fmt.Fprintf(out, "Erased the evidence of %s.\n", count(erased.Sessions, "session", "sessions"))
			for _, h := range erased.Live {
				fmt.Fprintf(out, "Session %s is live until %s, so what it has read is kept. Erase again after that, or after handrail revoke.\n",
					terminal.Printable(h.ID), h.Expires.Format(time.DateTime))
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&user, "user", "", "the user's `name`")
	return cmd
}

// reachBacklog brings what hooks have kept in files within reach of erasure, or says what is left there.
func (s *settings) reachBacklog(cmd *cobra.Command) {
	if err := s.recordBacklog(cmd); err != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "Events in hooks/unrecorded stay there: %s\n", terminal.Printable(err.Error()))
	}
}
