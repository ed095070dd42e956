package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"github.com/handrail/handrail/internal/hook"
	"github.com/handrail/handrail/internal/terminal"
)

// A placement is which settings file to edit, and whether really to.
type placement struct{ project, dryRun bool }

func (p *placement) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&p.project, "project", false, "edit this project's settings, not the user's")
	cmd.Flags().BoolVarP(&p.dryRun, "dry-run", "n", false, "show the change, and write nothing")
	for _, agent := range hook.Agents() {
		cmd.ValidArgs = append(cmd.ValidArgs, string(agent))
	}
}

// edit works out the change for each agent before it writes any, and has report say what became of each.
func (p *placement) edit(w io.Writer, names []string, plan func(hook.Settings) (hook.Change, error), report func(hook.Agent, hook.Change)) error {
	agents, changes := make([]hook.Agent, len(names)), make([]hook.Change, len(names))
	for i, name := range names {
		var err error
		if agents[i], err = hook.ParseAgent(name); err != nil {
			return usageError{err}
		}
		settings, err := p.settings(agents[i])
		if err == nil {
			changes[i], err = plan(settings)
		}
		if err != nil {
			return fmt.Errorf("%w; nothing was changed", err)
		}
	}
	for i, c := range changes {
		switch {
		case slices.Contains(agents[:i], agents[i]):
		case p.dryRun && c.Needed():
			for line := range strings.Lines(string(diff.Diff(c.File, c.Before, c.File, c.After))) {
				fmt.Fprintln(w, terminal.Printable(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")))
			}
		default:
			if err := c.Apply(); err != nil {
				return err
			}
			report(agents[i], c)
		}
	}
	return nil
}

func (p *placement) settings(agent hook.Agent) (hook.Settings, error) {
	if !p.project {
		return hook.UserSettings(agent)
	}
	dir, err := projectFolder()
	if err == nil && dir == "" {
		err = errors.New("this folder is no project: go to one, or leave out --project")
	}
	return hook.ProjectSettings(agent, dir), err
}

func installCommand(s *settings) *cobra.Command {
	var p placement
	var program string
	cmd := &cobra.Command{
		Use:   "install claude|codex|gemini|cursor...",
		Short: "Put the guard around a coding agent",
		Long: `Add Handrail's hook to an agent's settings, and keep everything else in them.

The hook gets the settings that this command is given, by flag or variable, and no later ones:
install it again to change them. Keys and tokens are never written, and stay in the environment.`,
		Example: "  handrail install claude\n  handrail install --project --dry-run codex gemini",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			command, err := s.hookLine(cmd, program)
			if err != nil {
				return err
			}
			// With a faulty policy, the agent could do nothing at all.
			if _, err := s.userPolicy(); err != nil {
				return err
			}
			w := cmd.OutOrStdout()
			plan := func(settings hook.Settings) (hook.Change, error) { return settings.Install(command) }
			return p.edit(w, args, plan, func(agent hook.Agent, c hook.Change) {
				if !c.Needed() {
					fmt.Fprintf(w, "The hook for %s is already in %s.\n", agent.Title(), terminal.Printable(c.File))
					return
				}
				fmt.Fprintf(w, "Installed the hook for %s in %s.\n", agent.Title(), terminal.Printable(c.File))
				if agent == hook.Codex {
					fmt.Fprintln(w, "Codex skips it until you trust it: start Codex and type /hooks.")
				}
				if p.project && program == "" {
					fmt.Fprintln(w, "It names paths on this machine. For a file that others share, add --program handrail.")
				}
				fmt.Fprintln(w, "Start a new session, and check it with 'handrail doctor'.")
			})
		},
	}
	p.register(cmd)
	cmd.Flags().StringVar(&program, "program", "", "the `name` or path by which the agent runs handrail (default: this program's path)")
	return cmd
}

func uninstallCommand(s *settings) *cobra.Command {
	var p placement
	cmd := &cobra.Command{
		Use:   "uninstall claude|codex|gemini|cursor...",
		Short: "Take the guard's hook out of a coding agent's settings",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !p.dryRun {
				s.reachBacklog(cmd) // no later hook will
			}
			program, _ := thisProgram() // the hook is also known by its name
			w := cmd.OutOrStdout()
			plan := func(settings hook.Settings) (hook.Change, error) { return settings.Uninstall(program) }
			return p.edit(w, args, plan, func(agent hook.Agent, c hook.Change) {
				format := "Removed the hook for %s from %s.\n"
				if !c.Needed() {
					format = "There is no hook for %s in %s.\n"
				}
				fmt.Fprintf(w, format, agent.Title(), terminal.Printable(c.File))
			})
		},
	}
	p.register(cmd)
	return cmd
}
