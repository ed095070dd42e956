package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/keyring"
	"github.com/handrail/handrail/internal/policy"
)

// settings are the flags that every command takes.
type settings struct {
	home, policy, database, model, modelURL string
	verbose                                 bool
	remote                                  remoteFlags
}

func (s *settings) register(root *cobra.Command) {
	f := root.PersistentFlags()
	f.StringVar(&s.home, "home", "", "`folder` of the state and of policy.yaml ($HANDRAIL_HOME)")
	f.StringVar(&s.policy, "policy", "", "policy `file` ($HANDRAIL_POLICY)")
	f.StringVar(&s.database, "database-url", "", "`URL` of a PostgreSQL database that holds the state ($HANDRAIL_DATABASE_URL)")
	f.StringVar(&s.model, "model", "", "`name` of the guard's model ($HANDRAIL_MODEL); its key is $HANDRAIL_MODEL_KEY")
	f.StringVar(&s.modelURL, "model-url", "", "base `URL` of its OpenAI-compatible API ($HANDRAIL_MODEL_URL)")
	f.BoolVarP(&s.verbose, "verbose", "v", false, "log each stage on standard error")
	s.remote.register(root)
}

// options returns the guard's options, with the environment filling in for absent flags.
func (s *settings) options() (guardrail.Options, error) {
	level := zerolog.WarnLevel
	if s.verbose {
		level = zerolog.DebugLevel
	}
	opts := guardrail.Options{
		Home:        s.home,
		DatabaseURL: cmp.Or(s.database, os.Getenv("HANDRAIL_DATABASE_URL")),
		PolicyFile:  cmp.Or(s.policy, os.Getenv("HANDRAIL_POLICY")),
		Model: guardrail.Model{
			Name: cmp.Or(s.model, os.Getenv("HANDRAIL_MODEL")),
			URL:  cmp.Or(s.modelURL, os.Getenv("HANDRAIL_MODEL_URL")),
			Key:  os.Getenv("HANDRAIL_MODEL_KEY"),
		},
		Log: zerolog.New(zerolog.ConsoleWriter{Out: os.Stderr, NoColor: true, TimeFormat: time.TimeOnly}).Level(level).With().Timestamp().Logger(),
	}
	var err error
	if opts.Home == "" {
		opts.Home, err = guardrail.DefaultHome()
	}
	return opts, err
}

// withGuard runs use with a guard, on the stored state or on scratch state.
func (s *settings) withGuard(ctx context.Context, scratch bool, use func(*guardrail.Guard) error) error {
	opts, err := s.options()
	if err != nil {
		return err
	}
	if opts.Scratch = scratch; !scratch {
		if err := s.refuseServer(); err != nil {
			return err
		}
	}
	guard, err := guardrail.Open(ctx, opts)
	if err != nil {
		return err
	}
	err = use(guard)
	if scratch {
		return cmp.Or(guard.Close(), err)
	}
	return cmp.Or(guard.Leave(), err)
}

// withDoor runs use with the server that the settings name, or else with the local guard.
func (s *settings) withDoor(ctx context.Context, use func(door.Guard) error) error {
	server, err := s.remote.client(s)
	if err != nil {
		return err
	}
	if server != nil {
		return use(server)
	}
	return s.withGuard(ctx, false, func(guard *guardrail.Guard) error { return use(guard) })
}

type runFunc = func(cmd *cobra.Command, args []string) error

// onGuard makes a command of a function of the guard with the stored state.
func (s *settings) onGuard(run func(*cobra.Command, *guardrail.Guard, []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		return s.withGuard(cmd.Context(), false, func(guard *guardrail.Guard) error { return run(cmd, guard, args) })
	}
}

// onTrail is like onGuard for the evidence, which stays readable when the policy is faulty.
func (s *settings) onTrail(run func(*cobra.Command, audit.Trail, []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		if err := s.refuseServer(); err != nil {
			return err
		}
		trail, err := s.openTrail(cmd.Context())
		if err != nil {
			return err
		}
		err = run(cmd, trail, args)
		return cmp.Or(trail.Store.Close(), err)
	}
}

// openTrail opens the evidence of a guard that has run before. The caller closes its store.
func (s *settings) openTrail(ctx context.Context) (audit.Trail, error) {
	opts, err := s.options()
	if err != nil {
		return audit.Trail{}, err
	}
	// Verifying a store that was made just now would find it flawless.
	if stateless(&opts) {
		return audit.Trail{}, fmt.Errorf("there is no state in %s: the guard has decided nothing yet, or has another home", opts.Home)
	}
	return audit.Open(ctx, opts.Home, opts.DatabaseURL)
}

// stateless reports whether no guard has run with these options yet.
func stateless(opts *guardrail.Options) bool {
	_, err := os.Stat(keyring.Path(opts.Home))
	return errors.Is(err, os.ErrNotExist) && opts.DatabaseURL == ""
}

// refuseServer keeps a command that reads the state directly from passing this machine's off as a server's.
// The variable alone is no mistake where there is state: it may well be set on the server's own machine.
func (s *settings) refuseServer() error {
	const direct = "this command reads the local home or the database, and cannot ask a server: run it on the server's machine"
	if s.remote.server != "" {
		return usageError{errors.New(direct + ", without --server")}
	}
	if os.Getenv("HANDRAIL_SERVER") == "" {
		return nil
	}
	opts, err := s.options()
	if err == nil && stateless(&opts) {
		err = fmt.Errorf("HANDRAIL_SERVER is set, and there is no state in %s; %s", opts.Home, direct)
	}
	return err
}

// setting returns the value of a flag, or else of its variable.
func setting(cmd *cobra.Command, name string) string {
	value, _ := cmd.Flags().GetString(name) // every command has it
	return cmp.Or(value, os.Getenv("HANDRAIL_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))))
}

func (s *settings) userPolicy() (*policy.Policy, error) {
	opts, err := s.options()
	if err != nil {
		return nil, err
	}
	return policy.Load(opts.PolicyFile, opts.Home)
}

// onDoor makes a command of a function of the guard, local or remote.
func (s *settings) onDoor(run func(context.Context, io.Writer, door.Guard, []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		return s.withDoor(cmd.Context(), func(guard door.Guard) error { return run(cmd.Context(), cmd.OutOrStdout(), guard, args) })
	}
}
