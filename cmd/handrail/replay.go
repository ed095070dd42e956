package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/cases"
	"github.com/handrail/handrail/internal/hook"
	"github.com/handrail/handrail/internal/lines"
	"github.com/handrail/handrail/internal/terminal"
)

func replayCommand(s *settings) *cobra.Command {
	var stops bool
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Show what the guard makes of a recorded run",
		Long: `Judge recorded runs in scratch state, and print their timelines with the reasons.

A FILE is a transcript of Claude Code, or holds events or cases, one JSON object to a line. It may
end in .gz, or be - for standard input. Files on the disk are judged as they are now.
The exit status is 0 whatever the verdicts, since nothing is being decided.`,
		Example: `  handrail replay examples/inbox.jsonl
  handrail replay --stops ~/.claude/projects/*/*.jsonl`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !s.verbose {
				// What a recorded run did after a stop is no violation to warn of.
				zerolog.SetGlobalLevel(zerolog.ErrorLevel)
			}
			return s.withGuard(cmd.Context(), true, func(guard *guardrail.Guard) error {
				timeline := timeline{w: cmd.OutOrStdout(), stops: stops}
				for _, name := range args {
					if err := timeline.replay(cmd, guard, name); err != nil {
						return err
					}
				}
				timeline.summarize()
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&stops, "stops", false, "show only what is asked about or denied")
	return cmd
}

// readRuns reads a transcript, or else events and cases.
func readRuns(name string, stdin io.Reader) (runs []cases.Case, err error) {
	err = lines.FromFile(name, stdin, func(r io.Reader) error {
		data, err := io.ReadAll(r)
		if err != nil {
			return err
		}
		if hook.IsTranscript(data) {
			events, err := hook.ReadTranscript(bytes.NewReader(data), name)
			runs = []cases.Case{{ID: name, Events: events}}
			return err
		}
		if runs, err = cases.Read(bytes.NewReader(data)); err == nil && len(runs) == 0 {
			err = errors.New("it holds no events")
		}
		return err
	})
	return runs, err
}

type timeline struct {
	w            io.Writer
	stops        bool
	verdicts     [event.Allow + 1]int
	cases, right int
}

func (t *timeline) replay(cmd *cobra.Command, guard *guardrail.Guard, name string) error {
	runs, err := readRuns(name, cmd.InOrStdin())
	if err != nil {
		return err
	}
	for _, run := range runs {
		outcome, err := cases.Judge(cmd.Context(), guard, run)
		if err != nil {
			return err
		}
		t.print(run, outcome)
	}
	return nil
}

func (t *timeline) print(run cases.Case, outcome cases.Outcome) {
	if run.Want != "" {
		t.cases++
		result := "NOT MET"
		if outcome.Right {
			result = "met"
			t.right++
		}
		fmt.Fprintf(t.w, "case %s, wanting %s: %s\n", terminal.Printable(run.ID), run.Want, result)
	}
	session, decisions, shown := "", outcome.Decisions, run.Want != ""
	for _, e := range run.Events {
		d, label := event.Decision{Verdict: event.Allow}, string(e.Type)
		if e.Type.Judged() {
			d, decisions = decisions[0], decisions[1:]
			t.verdicts[d.Verdict]++
			label = strings.ToUpper(d.Verdict.String())
		}
		if t.stops && d.Verdict == event.Allow && len(d.Warnings) == 0 {
			continue
		}
		if shown = true; e.Session != session {
			session = e.Session
			fmt.Fprintf(t.w, "session %s\n", terminal.Printable(cmp.Or(session, "(unnamed)")))
		}
		fmt.Fprintf(t.w, "  %-8s %s\n", label, summary(&e, lineWidth))
		printReasons(t.w, strings.Repeat(" ", 11), d.Reasons)
		printReasons(t.w, strings.Repeat(" ", 11)+"warning, ", d.Warnings)
	}
	if shown {
		fmt.Fprintln(t.w)
	}
}

func (t *timeline) summarize() {
	fmt.Fprintf(t.w, "%d allowed, %d asked, %d denied", t.verdicts[event.Allow], t.verdicts[event.Ask], t.verdicts[event.Deny])
	if t.cases > 0 {
		fmt.Fprintf(t.w, "; %d of %d cases met", t.right, t.cases)
	}
	fmt.Fprintln(t.w)
}
