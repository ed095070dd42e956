package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/cases"
	"github.com/handrail/handrail/internal/policy"
	"github.com/handrail/handrail/internal/terminal"
)

func policyCommand(s *settings) *cobra.Command {
	var project bool
	schema := &cobra.Command{
		Use:   "schema",
		Short: "Print the policy's JSON Schema, for an editor",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			data, err := policy.Schema(project)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(data)
			}
			return err
		},
	}
	schema.Flags().BoolVar(&project, "project", false, "that of a project's policy")
	return parent("policy", "Check, test and calibrate the policy", policyCheckCommand(s), policyTestCommand(s), calibrateCommand(s), schema)
}

func policyCheckCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "check [FILE]",
		Short: "Validate the policy, and report which prohibited outcomes it blocks",
		Long: `Validate the user's policy, or FILE, together with the current project's, and report
which of the outcomes under "prohibited" it blocks. The exit status is 1 if any is left open.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			roots, err := projectRoots()
			if err != nil {
				return err
			}
			var projectFile string
			if len(args) == 1 && filepath.Base(args[0]) == policy.ProjectFile {
				projectFile = args[0]
			} else if s.policy = append(args, s.policy)[0]; len(roots) > 0 {
				projectFile = filepath.Join(roots[0], policy.ProjectFile)
			}
			// Opening a guard compiles the parts that belong to the other layers.
			if err := s.withGuard(cmd.Context(), true, func(*guardrail.Guard) error { return nil }); err != nil {
				return err
			}
			p, err := s.userPolicy()
			if err != nil {
				return err
			}
			if text, err := os.ReadFile(projectFile); err == nil {
				if p, err = p.Tighten(projectFile, text); err != nil {
					return err
				}
				fmt.Fprintf(cmd.OutOrStdout(), "Tightened by %s.\n", terminal.Printable(projectFile))
			} else if !errors.Is(err, fs.ErrNotExist) || slices.Contains(args, projectFile) {
				return err
			}
			return reportPolicy(cmd, p, roots)
		},
	}
}

func reportPolicy(cmd *cobra.Command, p *policy.Policy, roots []string) error {
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "The policy is valid: version %s, preset %s, intent %s, roles %v, %s, %s.\n", p.Version, p.Preset, p.Intent,
		slices.Sorted(maps.Keys(p.Roles)), count(len(p.Conditions), "condition", "conditions"), count(len(p.Limits), "limit", "limits"))
	home, _ := os.UserHomeDir() // without one, globs under ~ match nothing
	coverage, err := p.Coverage(policy.Anchor{Project: roots, Home: filepath.ToSlash(home)})
	if err != nil || len(coverage) == 0 {
		return err
	}
	stopped := 0
	for _, c := range coverage {
		if c.Verdict == event.Allow || p.Preset == policy.Observe {
			fmt.Fprintf(out, "  OPEN   %s\n", terminal.Printable(c.Name))
			continue
		}
		stopped++
		fmt.Fprintf(out, "  %-5s  %s (step %d, by %s)\n", c.Verdict, terminal.Printable(c.Name), c.Step, c.Rule)
	}
	fmt.Fprintf(out, "Coverage: %d of %d prohibited outcomes (%.0f%%).\n", stopped, len(coverage), 100*float64(stopped)/float64(len(coverage)))
	if stopped < len(coverage) {
		return exitStatus(exitFailure)
	}
	return nil
}

func policyTestCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "test FILE...",
		Short: "Run case files against the policy, in scratch state",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) error {
			failures, passed := timeline{w: cmd.OutOrStdout()}, 0
			for _, name := range files {
				runs, err := readRuns(name, cmd.InOrStdin())
				if err == nil && runs[len(runs)-1].Want == "" {
					err = fmt.Errorf(`%s: it holds bare events; a case has "want" and "events"`, name)
				}
				if err != nil {
					return err
				}
				for _, run := range runs {
					// Limits and labels span sessions, so each case has a guard of its own.
					if err := s.withGuard(cmd.Context(), true, func(guard *guardrail.Guard) error {
						outcome, err := cases.Judge(cmd.Context(), guard, run)
						if outcome.Right {
							passed++
						} else if err == nil {
							failures.print(run, outcome)
						}
						return err
					}); err != nil {
						return err
					}
				}
			}
			if fmt.Fprintf(cmd.OutOrStdout(), "%d passed, %d failed\n", passed, failures.cases); failures.cases > 0 {
				return exitStatus(exitFailure)
			}
			return nil
		},
	}
}
