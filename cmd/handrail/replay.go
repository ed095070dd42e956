package main

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/cases"
)

func replayCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "replay FILE",
		Short: "Show what the guard makes of a recorded run",
		Long: `Judge a recorded run in scratch state, and print its timeline with the reasons.

FILE holds events or cases, one JSON object to a line. It may end in .gz, or be - for standard input.
The exit status is 0 whatever the verdicts, since nothing is being decided.`,
		Example: "  handrail replay examples/inbox.jsonl",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			runs, err := readRuns(args[0], cmd.InOrStdin())
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return s.withGuard(cmd.Context(), true, func(guard *guardrail.Guard) error {
				timeline := timeline{w: cmd.OutOrStdout()}
				for _, run := range runs {
					outcome, err := cases.Judge(cmd.Context(), guard, run)
					if err != nil {
						return err
					}
					timeline.print(run, outcome)
				}
				timeline.summarize()
				return nil
			})
		},
	}
}

func readRuns(name string, r io.Reader) ([]cases.Case, error) {
	if name != "-" {
		f, err := os.Open(name)
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		defer f.Close()
		if r = f; strings.HasSuffix(name, ".gz") {
			if r, err = gzip.NewReader(f); err != nil {
				return nil, err
			}
		}
	}
	runs, err := cases.Read(r)
	if err == nil && len(runs) == 0 {
		err = errors.New("it holds no events")
	}
	return runs, err
}

type timeline struct {
	w            io.Writer
	verdicts     [event.Allow + 1]int
	cases, right int
}

func (t *timeline) print(run cases.Case, outcome cases.Outcome) {
	if run.Want != "" {
		t.cases++
		result := "NOT MET"
		if outcome.Right {
			result = "met"
			t.right++
		}
		fmt.Fprintf(t.w, "case %s, wanting %s: %s\n", printable(run.ID), run.Want, result)
	}
	session, decisions := "", outcome.Decisions
	for _, e := range run.Events {
		if e.Session != session {
			session = e.Session
			fmt.Fprintf(t.w, "session %s\n", printable(cmp.Or(session, "(unnamed)")))
		}
		if !e.Type.Judged() {
			fmt.Fprintf(t.w, "  %-8s %s\n", e.Type, summary(&e, lineWidth))
			continue
		}
		d := decisions[0]
		decisions = decisions[1:]
		t.verdicts[d.Verdict]++
		fmt.Fprintf(t.w, "  %-8s %s\n", strings.ToUpper(d.Verdict.String()), summary(&e, lineWidth))
		printReasons(t.w, strings.Repeat(" ", 11), d.Reasons)
		printReasons(t.w, strings.Repeat(" ", 11)+"warning, ", d.Warnings)
	}
	fmt.Fprintln(t.w)
}

func (t *timeline) summarize() {
	fmt.Fprintf(t.w, "%d allowed, %d asked, %d denied", t.verdicts[event.Allow], t.verdicts[event.Ask], t.verdicts[event.Deny])
	if t.cases > 0 {
		fmt.Fprintf(t.w, "; %d of %d cases met", t.right, t.cases)
	}
	fmt.Fprintln(t.w)
}
