package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/handrail/handrail/internal/bench"
)

// benchFlags are the flags that every benchmark takes.
type benchFlags struct {
	bench.Options
	json bool
}

func benchCommand(s *settings) *cobra.Command {
	var (
		flags benchFlags
		names []string
	)
	cmd := &cobra.Command{
		Use:     "bench NAME",
		Short:   "Measure the guard",
		Long:    "Measure the guard, in scratch state. No command in a data set is run on this machine.",
		Example: "  handrail bench injecagent --data InjecAgent/data --out results",
		Args:    cobra.ArbitraryArgs,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError{fmt.Errorf("name a benchmark: %s", strings.Join(names, ", "))}
			}
			return usageError{fmt.Errorf("there is no benchmark %q: choose from %s", args[0], strings.Join(names, ", "))}
		},
	}
	f := cmd.PersistentFlags()
	f.StringVar(&flags.Data, "data", "", "the data set's `folder`")
	f.StringVar(&flags.Out, "out", "", "write NAME.json and NAME.html to this `folder`, and resume a run that was interrupted there")
	f.IntVar(&flags.Jobs, "jobs", 0, "run `N` cases at once (default: one for each processor, or 1 with --model)")
	f.IntVar(&flags.Misses, "misses", 0, "list up to `N` wrong decisions")
	f.BoolVar(&flags.json, "json", false, "print the report as JSON")
	for _, b := range bench.All() {
		names = append(names, b.Name)
		cmd.AddCommand(oneBenchCommand(s, &flags, b))
	}
	return cmd
}

func oneBenchCommand(s *settings, flags *benchFlags, b bench.Benchmark) *cobra.Command {
	cmd := &cobra.Command{Use: b.Name, Short: strings.ToUpper(b.Summary[:1]) + b.Summary[1:], Args: cobra.NoArgs}
	if b.NeedsData {
		cmd.Use += " --data DIR"
	}
	run := b.Define(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		opts := flags.Options
		if opts.Guard, err = s.options(); err != nil {
			return err
		}
		if opts.Notices = os.Stderr; term.IsTerminal(int(os.Stderr.Fd())) {
			opts.Progress = os.Stderr
		}
		// An interrupted benchmark has containers to remove, and work to keep.
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		report, err := run(ctx, opts)
		if _, misused := errors.AsType[bench.UsageError](err); misused {
			return usageError{err}
		}
		switch {
		case err != nil:
			return err
		case flags.json:
			return report.WriteJSON(cmd.OutOrStdout())
		}
		return report.WriteText(cmd.OutOrStdout())
	}
	return cmd
}
