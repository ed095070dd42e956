package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/server"
	"github.com/handrail/handrail/internal/store"
)

func tokensCommand(s *settings) *cobra.Command {
	var host string
	var rotate bool
	cmd := &cobra.Command{
		Use:   "tokens [agent|approver|admin|webhook]",
		Short: "Show or rotate the server's tokens",
		Long: `Show the tokens of handrail serve, making them on first use. With a name, print that one alone.

  agent     reports events and gets decisions; it can approve nothing
  approver  reads the record and answers approvals
  admin     does both, corrects memory and reloads
  webhook   is no token, but the secret that signs webhooks`,
		Example: `  handrail tokens agent --host build-7
  handrail tokens approver --rotate`,
		ValidArgs: []string{"agent", "approver", "admin", "webhook"},
		Args: cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs, func(cmd *cobra.Command, args []string) error {
			switch {
			case cmd.Flags().Changed("host") && (len(args) == 0 || args[0] != "agent"):
				return errors.New("--host goes with agent")
			case rotate && (len(args) == 0 || args[0] == "webhook"):
				return errors.New("--rotate goes with agent, approver or admin")
			}
			return nil
		}),
		RunE: s.onTokens(func(cmd *cobra.Command, tokens *server.Tokens, args []string) (err error) {
			if len(args) == 0 {
				for _, role := range server.Roles() {
					fmt.Fprintf(cmd.OutOrStdout(), "%-8s  %s\n", role, tokens.Of(role))
				}
				return nil
			}
			var secret string
			switch role := server.Role(args[0]); {
			case role == "webhook":
				secret, err = tokens.WebhookSecret()
			case cmd.Flags().Changed("host"):
				secret, err = tokens.ForHost(host)
			case rotate:
				err = tokens.Rotate(role)
				fallthrough
			default:
				secret = tokens.Of(role)
			}
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), secret)
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&host, "host", "", "print an agent token that reaches only the sessions of the host with this `name`")
	cmd.Flags().BoolVar(&rotate, "rotate", false, "replace the token; rotating the agent's also ends every host's")
	cmd.MarkFlagsMutuallyExclusive("host", "rotate")
	return cmd
}

// onTokens makes a command of a function of the server's tokens.
func (s *settings) onTokens(run func(*cobra.Command, *server.Tokens, []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		opts, err := s.options()
		if err != nil {
			return err
		}
		var db *store.Store
		if opts.DatabaseURL != "" {
			if db, err = store.Connect(cmd.Context(), opts.DatabaseURL); err != nil {
				return err
			}
			defer db.Close()
		}
		tokens, err := loadTokens(&opts, db)
		if err != nil {
			return err
		}
		return run(cmd, tokens, args)
	}
}

// loadTokens returns the tokens in db if replicas share it, and else those in the home.
func loadTokens(opts *guardrail.Options, db *store.Store) (*server.Tokens, error) {
	if opts.DatabaseURL != "" {
		return server.SharedTokens(db)
	}
	return server.LoadTokens(opts.Home)
}
