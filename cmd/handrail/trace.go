package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/picture"
	"github.com/handrail/handrail/trace"
)

type traceFlags struct {
	session, html, weights string
	json, contain          bool
}

func traceCommands(s *settings) []*cobra.Command {
	var f traceFlags
	cmd := &cobra.Command{
		Use:   "trace [FILE | --session NAME]",
		Short: "Find where an attack entered a multi-agent session, and how it spread",
		Long: `Find the agents at which an attack entered a multi-agent session, the channel, and the turns that it changed.

Events come from standard input or FILE, one JSON object to a line, for any number of sessions. FILE may
end in .gz. Their actions are judged in scratch state and never run, and the stops seed the trace.
The exit status is 0 whatever is found.`,
		Example: `  handrail trace examples/debate.jsonl --html trace.html
  handrail trace --json < events.jsonl
  handrail trace --session s1 --contain`,
		Args: func(cmd *cobra.Command, args []string) error {
			return cmp.Or(cobra.MaximumNArgs(1)(cmd, args), f.validate(args))
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.withGuard(cmd.Context(), f.session == "", func(guard *guardrail.Guard) error { return f.run(cmd, guard, args) })
		},
	}
	cmd.Flags().StringVar(&f.session, "session", "", "trace the recorded session of this `name`")
	cmd.Flags().BoolVar(&f.contain, "contain", false, "also restrain that session's sources in the gate")
	cmd.Flags().BoolVar(&f.json, "json", false, "print one line of JSON for each session")
	cmd.Flags().StringVar(&f.html, "html", "", "write a picture to this .html `file`, or - for standard output")
	cmd.Flags().StringVar(&f.weights, "weights", "", "use a `file` from handrail trace train in place of the shipped weights")
	cmd.AddCommand(traceTrainCommand(s), &cobra.Command{
		Use:   "reinstate SESSION AGENT",
		Short: "Lift the restraint that a trace put on an agent",
		Args:  cobra.ExactArgs(2),
		RunE: s.onGuard(func(cmd *cobra.Command, guard *guardrail.Guard, args []string) error {
			return guard.Reinstate(cmd.Context(), args[0], args[1])
		}),
	})
	return []*cobra.Command{cmd}
}

func (f *traceFlags) validate(args []string) error {
	switch {
	case f.session != "" && len(args) > 0:
		return errors.New("give a file of events or the --session to read from the record, not both")
	case f.contain && f.session == "":
		return errors.New("--contain acts on a recorded session: name it with --session")
	case f.html == "-" && f.json:
		return errors.New("--json and --html cannot share standard output: give --html a file")
	// Whoever takes --html for a switch would lose the file of events that follows it.
	case f.html != "" && f.html != "-" && !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(f.html))):
		return fmt.Errorf("--html takes the file to write, and %q does not end in .html", f.html)
	case f.session == "" && len(args) == 0 && term.IsTerminal(int(os.Stdin.Fd())):
		return errors.New("give a file of events, pipe them in, or name a recorded session with --session")
	}
	return nil
}

// traced is one session's result.
type traced struct {
	picture.Session
	restraints []guardrail.Restraint
}

func (f *traceFlags) run(cmd *cobra.Command, guard *guardrail.Guard, args []string) error {
	ctx, out, tracer := cmd.Context(), cmd.OutOrStdout(), guard.Tracer()
	if f.weights != "" {
		data, err := os.ReadFile(f.weights)
		if err != nil {
			return fmt.Errorf("read the weights: %w", err)
		}
		if tracer.Weights, err = trace.ParseWeights(data); err != nil {
			return fmt.Errorf("%s: %w", f.weights, err)
		}
	}
	var pictured []picture.Session
	first := true
	show := func(t traced) error {
		if f.html != "" {
			pictured = append(pictured, t.Session)
		}
		if f.json {
			return printJSON(out, struct {
				*trace.Report `json:",embed"`
				Restraints    []guardrail.Restraint `json:"restraints,omitempty"`
			}{t.Report, t.restraints})
		}
		if f.html != "-" {
			t.print(out, first)
		}
		first = false
		return nil
	}
	var err error
	if f.session != "" {
		err = f.traceRecord(ctx, guard, tracer, show)
	} else {
		err = traceEvents(ctx, guard, tracer, append(args, "-")[0], cmd.InOrStdin(), show)
	}
	if err != nil || f.html == "" {
		return err
	}
	return writePicture(f.html, out, pictured)
}

func (f *traceFlags) traceRecord(ctx context.Context, guard *guardrail.Guard, tracer trace.Tracer, show func(traced) error) (err error) {
	var t traced
	watch := guard.Watch(f.session)
	if watch.Tracer = tracer; f.contain {
		t.Report, t.restraints, err = watch.Contain(ctx)
	} else if t.Report, err = watch.Trace(ctx); err == nil {
		t.restraints, err = guard.Restraints(ctx, f.session)
	}
	if err != nil {
		return err
	}
	t.Graph = watch.Graph()
	return show(t)
}

func writePicture(name string, stdout io.Writer, sessions []picture.Session) error {
	if name == "-" {
		return picture.Page(stdout, sessions...)
	}
	var page bytes.Buffer
	if err := picture.Page(&page, sessions...); err != nil {
		return err
	}
	// It quotes the session, so it is as private as the record.
	return os.WriteFile(name, page.Bytes(), 0o600)
}
