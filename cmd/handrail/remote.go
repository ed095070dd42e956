package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/remote"
)

// remoteFlags name a server that judges in place of the local guard.
type remoteFlags struct{ server, tokenFile, ca string }

func (f *remoteFlags) register(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&f.server, "server", "", "`URL` of a handrail serve that judges for hooks and the gateway, and holds the approvals ($HANDRAIL_SERVER)")
	flags.StringVar(&f.tokenFile, "token-file", "", "`file` with the token for it ($HANDRAIL_TOKEN_FILE, or the token itself in $HANDRAIL_TOKEN; default: token in the home)")
	flags.StringVar(&f.ca, "server-ca", "", "PEM `file` of the authority that signed its certificate, if the system does not trust it ($HANDRAIL_SERVER_CA)")
}

// client returns nil if no server is named.
func (f *remoteFlags) client(s *settings) (door.Guard, error) {
	cfg := remote.Config{
		URL:       cmp.Or(f.server, os.Getenv("HANDRAIL_SERVER")),
		TokenFile: cmp.Or(f.tokenFile, os.Getenv("HANDRAIL_TOKEN_FILE")),
		CAFile:    cmp.Or(f.ca, os.Getenv("HANDRAIL_SERVER_CA")),
	}
	if cfg.URL == "" {
		return nil, nil
	}
	if f.tokenFile == "" {
		cfg.Token = os.Getenv("HANDRAIL_TOKEN")
	}
	opts, err := s.options()
	if err != nil {
		return nil, err
	}
	cfg.Home = opts.Home
	c, err := remote.New(cfg)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// An approver is a guard, here or behind a server, as the person who answers its questions sees it.
type approver interface {
	Approvals(context.Context) ([]guardrail.Approval, error)
	Approve(ctx context.Context, id string) (guardrail.Approval, error)
	Grant(ctx context.Context, id string, extent guardrail.Extent) (guardrail.Rule, error)
	Reject(ctx context.Context, id string) (guardrail.Approval, error)
}

// onApprover is like onGuard, but uses the server if one is named.
func (s *settings) onApprover(run func(*cobra.Command, approver, []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		return s.withDoor(cmd.Context(), func(guard door.Guard) error { return run(cmd, guard.(approver), args) })
	}
}

var _, _ approver = (*guardrail.Guard)(nil), (*remote.Client)(nil)
