package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/internal/policy"
	"github.com/handrail/handrail/internal/terminal"
)

func initCommand(s *settings) *cobra.Command {
	var presetName string
	var project bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a commented policy to start from",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var preset policy.Preset
			if err := preset.UnmarshalText([]byte(presetName)); err != nil {
				return usageError{fmt.Errorf("--preset: %w", err)}
			}
			if project && preset == policy.Observe {
				return usageError{errors.New("a project's policy can only tighten, so observe belongs in the user's")}
			}
			name, err := s.policyPath(project)
			if err == nil {
				err = writePolicy(name, preset, project)
			}
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "Wrote", terminal.Printable(name))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&presetName, "preset", "default", "default, strict or observe")
	cmd.Flags().BoolVar(&project, "project", false, "write the current project's policy, not the user's")
	return cmd
}

func (s *settings) policyPath(project bool) (string, error) {
	if !project {
		opts, err := s.options()
		return policy.Path(opts.PolicyFile, opts.Home), err
	}
	roots, err := projectRoots()
	if err != nil || len(roots) == 0 {
		return "", errors.Join(err, errors.New("the current folder is not a project: change to one first"))
	}
	return filepath.Join(roots[0], policy.ProjectFile), nil
}

// writePolicy writes a new policy and, beside the user's, its schema.
func writePolicy(name string, preset policy.Preset, project bool) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; edit it, or remove it to start again", name)
	} else if err != nil {
		return err
	}
	_, err = f.WriteString(policy.Template(preset, project))
	if err := errors.Join(err, f.Close()); err != nil || project {
		return err
	}
	schema, err := policy.Schema(false)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(filepath.Dir(name), "policy.schema.json"), schema, 0o644)
}
