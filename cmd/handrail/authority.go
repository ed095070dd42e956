package main

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/keyring"
)

func envelopeCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "envelope SESSION [AGENT]",
		Short: "Print an agent's signed authority, to hand to another process",
		Args:  cobra.RangeArgs(1, 2),
		RunE: s.onGuard(func(cmd *cobra.Command, guard *guardrail.Guard, args []string) error {
			sealed, err := guard.Envelope(cmd.Context(), args[0], append(args, "")[1])
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), sealed)
			}
			return err
		}),
	}
}

func revokeCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "revoke SESSION [AGENT]",
		Short: "End the authority of an agent and those below it, or of a whole session",
		Args:  cobra.RangeArgs(1, 2),
		RunE: s.onGuard(func(cmd *cobra.Command, guard *guardrail.Guard, args []string) error {
			return guard.Observe(cmd.Context(), event.Event{Type: event.Revoke, Session: args[0], Agent: append(args, "")[1]})
		}),
	}
}

func keysCommand(s *settings) *cobra.Command {
	var revoke bool
	show := func(rotate bool) runFunc {
		return func(cmd *cobra.Command, _ []string) error {
			opts, err := s.options()
			if err := cmp.Or(err, s.refuseServer()); err != nil {
				return err
			}
			trail, err := audit.Open(cmd.Context(), opts.Home, opts.DatabaseURL)
			if err != nil {
				return err
			}
			defer trail.Store.Close()
			switch {
			case rotate && opts.DatabaseURL != "":
				trail.Keys, err = trail.RotateShared(cmd.Context(), revoke)
			case rotate:
				trail.Keys, err = keyring.Rotate(opts.Home, revoke)
			}
			if err == nil {
				printKeys(cmd.OutOrStdout(), trail.Keys)
			}
			return err
		}
	}
	rotate := &cobra.Command{Use: "rotate", Short: "Sign with a new key from now on", Args: cobra.NoArgs, RunE: show(true)}
	rotate.Flags().BoolVar(&revoke, "revoke", false, "void the envelopes that earlier keys signed; each session then needs a new request")
	cmd := &cobra.Command{Use: "keys", Short: "List the public signing keys", Args: cobra.NoArgs, RunE: show(false)}
	cmd.AddCommand(rotate)
	return cmd
}

func printKeys(w io.Writer, ring *keyring.Ring) {
	for i, key := range ring.Keys {
		state := "retired"
		if key.Revoked {
			state = "revoked"
		} else if i == len(ring.Keys)-1 {
			state = "current"
		}
		fmt.Fprintln(w, base64.RawURLEncoding.EncodeToString(key.Public), key.Created.Format(time.RFC3339), state)
	}
}
