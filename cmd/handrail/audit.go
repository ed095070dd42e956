package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/lines"
	"github.com/handrail/handrail/internal/terminal"
)

func auditCommand(s *settings) *cobra.Command {
	return parent("audit", "Verify the evidence", verifyCommand(s), &cobra.Command{
		Use:     "checkpoint",
		Short:   "Print the signed heads of all chains, to keep elsewhere",
		Example: "  handrail audit checkpoint > heads.json",
		Args:    cobra.NoArgs,
		RunE: s.onTrail(func(cmd *cobra.Command, trail audit.Trail, _ []string) error {
			c, err := trail.Checkpoint(cmd.Context())
			if err != nil {
				return err
			}
			return printJSON(cmd.OutOrStdout(), c)
		}),
	})
}

func verifyCommand(s *settings) *cobra.Command {
	var file string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Find evidence that was edited, removed or reordered",
		Args:  cobra.NoArgs,
		RunE: s.onTrail(func(cmd *cobra.Command, trail audit.Trail, _ []string) error {
			checkpoint, err := readCheckpoint(file, cmd.InOrStdin())
			if err != nil {
				return err
			}
			report, err := trail.Verify(cmd.Context(), checkpoint)
			if err != nil {
				return err
			}
			if out := cmd.OutOrStdout(); asJSON {
				err = printJSON(out, report)
			} else {
				for _, f := range report.Faults {
					fmt.Fprintf(out, "session %s: %s\n", terminal.Printable(f.Session), f.Problem)
				}
				fmt.Fprintf(out, "%s in %s, %d erased: %s\n", count(report.Entries, "entry", "entries"),
					count(report.Sessions, "session", "sessions"), report.Erased, count(len(report.Faults), "fault", "faults"))
			}
			if err == nil && len(report.Faults) > 0 {
				return exitStatus(exitFailure)
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&file, "checkpoint", "", "a `file` from audit checkpoint, without which a rewritten chain or cut tail may not show")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	return cmd
}

// readCheckpoint returns nil if no file is named.
func readCheckpoint(name string, stdin io.Reader) (*audit.Checkpoint, error) {
	if name == "" {
		return nil, nil
	}
	var c audit.Checkpoint
	err := lines.FromFile(name, stdin, func(r io.Reader) error {
		const notOne = "it is not the output of handrail audit checkpoint"
		data, err := io.ReadAll(lines.Decoded(r))
		if err != nil {
			return err
		}
		if len(bytes.TrimSpace(data)) == 0 {
			return errors.New("it is empty: the handrail audit checkpoint that was to write it may have failed")
		}
		if err := json.Unmarshal(data, &c); err != nil {
			return fmt.Errorf("%s: %w", notOne, lines.Explain(err, "it"))
		}
		if len(c.Signature) == 0 {
			return errors.New(notOne + `: it has no "signature"`)
		}
		return nil
	})
	c.Time = c.Time.UTC() // as it was signed: what kept the file may have written the same instant in its own zone
	return &c, err
}
