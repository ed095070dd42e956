package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/calibrate"
	"github.com/handrail/handrail/internal/lines"
)

func calibrateCommand(s *settings) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "calibrate [FILE]",
		Short: "Fit the impact weights and threshold to ranked actions, or to past approvals",
		Long: `Fit the impact weights and threshold, and print them with how sensitive the result is. Nothing is changed.

FILE has one action to a line, with a "rank" (higher for more impact), whether it needs "approval", or both:

  {"command":"git push --force","rank":8,"approval":true}
  {"tool":"send_email","args":{"to":"kim@example.com"},"rank":4,"approval":false}

Without FILE, the evidence is used: what a person rejected needed approval, and what they approved or was allowed did not.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := s.userPolicy()
			if err != nil {
				return err
			}
			samples, err := s.samples(cmd, args)
			if err != nil {
				return err
			}
			result, err := calibrate.Fit(samples, p.Impact)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), result)
			}
			printFit(cmd.OutOrStdout(), result)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func (s *settings) samples(cmd *cobra.Command, args []string) (samples []calibrate.Sample, err error) {
	ctx := cmd.Context()
	if len(args) == 0 {
		const latest = 50_000
		err = s.onTrail(func(_ *cobra.Command, trail audit.Trail, _ []string) error {
			entries, _, err := trail.Latest(ctx, audit.Filter{}, latest)
			samples = calibrate.FromEvidence(entries)
			return err
		})(cmd, nil)
		return samples, err
	}
	err = s.withGuard(ctx, true, func(guard *guardrail.Guard) error {
		return lines.FromFile(args[0], cmd.InOrStdin(), func(r io.Reader) (err error) {
			samples, err = calibrate.Read(r, func(action event.Event) ([]event.Effect, error) { return guard.Effects(ctx, action) })
			return err
		})
	})
	return samples, err
}

func printFit(w io.Writer, r *calibrate.Result) {
	met := map[bool]string{true: "met", false: "NOT MET"}
	fmt.Fprintf(w, "From %s:\n\n  impact: {irreversibility: %.2f, blast: %.2f, sensitivity: %.2f, threshold: %.2f}\n\n",
		count(r.Samples, "action", "actions"), r.Impact.Irreversibility, r.Impact.Blast, r.Impact.Sensitivity, r.Impact.Threshold)
	fmt.Fprintf(w, "  Kendall's tau       %5.2f   at least %.1f: %s (now %.2f)\n", r.Tau, calibrate.WantTau, met[r.Tau >= calibrate.WantTau], r.TauBefore)
	fmt.Fprintf(w, "  wrongly autonomous  %5.1f%%  under %.0f%%: %s\n", 100*r.Chosen.Autonomous, 100*calibrate.WantAutonomous, met[r.Chosen.Autonomous < calibrate.WantAutonomous])
	fmt.Fprintf(w, "  needing approval    %5.1f%%  under %.0f%%: %s\n", 100*r.Chosen.Asking, 100*calibrate.WantAsking, met[r.Chosen.Asking < calibrate.WantAsking])
	fmt.Fprintf(w, "\n%-22s %5s  %18s  %16s\n", "with", "tau", "wrongly autonomous", "needing approval")
	line := func(name string, tau float64, row calibrate.Row) {
		fmt.Fprintf(w, "%-22s %5.2f  %17.1f%%  %15.1f%%\n", name, tau, 100*row.Autonomous, 100*row.Asking)
	}
	for _, row := range r.Thresholds {
		line(fmt.Sprintf("threshold %.1f", row.Threshold), r.Tau, row)
	}
	for _, shift := range r.Weights {
		line(fmt.Sprintf("%s %+.1f", shift.Weight, shift.By), shift.Tau, shift.Row)
	}
}
