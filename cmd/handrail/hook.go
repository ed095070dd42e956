package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/hook"
)

func hookCommands(s *settings) []*cobra.Command {
	return []*cobra.Command{installCommand(s), uninstallCommand(s), doctorCommand(s), hookCommand(s)}
}

func hookCommand(s *settings) *cobra.Command {
	var h hook.Hook
	var noEnv bool
	cmd := &cobra.Command{
		Use:   "hook claude|codex|gemini|cursor",
		Short: "Answer one call of a coding agent's hook",
		Long: `Read one hook payload on standard input, and answer in the form that the agent honours.
The agent runs this, once 'handrail install' has told it to.`,
		// A usage error exits with 2, which to an agent blocks anything, even the person's prompt.
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			flags := cmd.Flags()
			flags.AddFlagSet(cmd.InheritedFlags())
			fault := flags.Parse(args)
			if help, _ := flags.GetBool("help"); help {
				return cmd.Help()
			}
			if fault == nil {
				h.Agent, fault = oneAgent(flags.Args())
			}
			if term.IsTerminal(int(os.Stdin.Fd())) {
				return usageError{errors.Join(fault, errors.New("a hook reads its payload from the agent: see 'handrail install'"))}
			}
			if noEnv {
				forgetEnvironment()
			}
			h.Open = s.withDoor
			if fault == nil {
				h.Home, h.Flags, fault = s.guardFlags(cmd)
			}
			if fault != nil {
				h.Agent, h.Deadline = agentAmong(args), hook.Deadline
				h.Open = func(context.Context, func(door.Guard) error) error {
					return fmt.Errorf("the hook's command is faulty: %w", fault)
				}
			}
			reply := h.Answer(cmd.Context(), cmd.InOrStdin())
			_, err := io.WriteString(cmd.OutOrStdout(), reply.Stdout)
			fmt.Fprint(cmd.ErrOrStderr(), reply.Stderr)
			if reply.Status != 0 {
				return exitStatus(reply.Status)
			}
			return err
		},
	}
	cmd.Flags().DurationVar(&h.Deadline, "deadline", hook.Deadline, "block a call that is not judged in this time; keep it under the agent's timeout")
	cmd.Flags().BoolVar(&noEnv, "no-env", false, "take no setting from the environment but keys and tokens")
	return cmd
}

// recordBacklog gives the guard the events that hooks could not record when they came.
func (s *settings) recordBacklog(cmd *cobra.Command) error {
	opts, err := s.options()
	if err != nil {
		return err
	}
	if waiting, err := hook.Unrecorded(opts.Home); waiting == 0 {
		return err
	}
	return s.withDoor(cmd.Context(), func(guard door.Guard) error { return hook.Record(cmd.Context(), guard, opts.Home) })
}

func oneAgent(args []string) (hook.Agent, error) {
	if len(args) != 1 {
		return "", fmt.Errorf("name one of the agents %v", hook.Agents())
	}
	return hook.ParseAgent(args[0])
}

// agentAmong finds the agent in arguments that could not be parsed.
func agentAmong(args []string) hook.Agent {
	for _, arg := range args {
		if agent, err := hook.ParseAgent(arg); err == nil {
			return agent
		}
	}
	return ""
}

// forgetEnvironment drops the settings in the environment. An agent may be able
// to choose its hook's: Gemini loads the project's .env file into it.
func forgetEnvironment() {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		secret := strings.HasSuffix(name, "_KEY") || strings.HasSuffix(name, "_TOKEN")
		if strings.HasPrefix(name, "HANDRAIL_") && !secret {
			os.Unsetenv(name)
		}
	}
}
