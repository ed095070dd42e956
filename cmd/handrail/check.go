package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/cases"
	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/lines"
	"github.com/handrail/handrail/internal/terminal"
)

func checkCommand(s *settings) *cobra.Command {
	var asJSON bool
	var session string
	cmd := &cobra.Command{
		Use:   "check {'COMMAND' | --json}",
		Short: "Judge one shell command, or a stream of events",
		Long: `Judge one shell command, as if it were run in the current folder.

With --json and no command, read events from standard input, one JSON object to a line, and
print one decision for each action and answer. Nothing is ever run.`,
		Example: `  handrail check 'git push --force origin main'
  handrail check --json < examples/inbox.jsonl`,
		Args: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) > 1:
				return errors.New("put the command in quotes, as in: handrail check 'rm -rf build'")
			case len(args) == 0 && !asJSON, len(args) == 1 && strings.TrimSpace(args[0]) == "":
				return errors.New("give a command to judge, or --json to read events from standard input")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.withDoor(cmd.Context(), func(guard door.Guard) error {
				out, strictest := cmd.OutOrStdout(), event.Allow
				judge := func(e event.Event) error {
					e.Session = cmp.Or(e.Session, session)
					d, err := cases.Feed(cmd.Context(), guard, e)
					if d == nil {
						return err
					}
					strictest = min(strictest, d.Verdict)
					if asJSON {
						return errors.Join(err, printJSON(out, d))
					}
					if err == nil {
						printDecision(out, d)
					}
					return err
				}
				if len(args) == 1 {
					action := event.Event{Type: event.Action, ID: rand.Text()[:8], Tool: "bash", Args: event.Args{"command": args[0]}}
					return cmp.Or(judge(action), exitFor(strictest))
				}
				return cmp.Or(lines.Each(cmd.InOrStdin(), func(line []byte) error {
					e, err := event.Parse(line)
					if err != nil {
						return err
					}
					return judge(e)
				}), exitFor(strictest))
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print decisions as JSON")
	cmd.Flags().StringVar(&session, "session", "", "`name` of the session, for events that give none (default: a new one)")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w (a command to judge goes in quotes)", err)
	})
	return cmd
}

func printDecision(w io.Writer, d *event.Decision) {
	fmt.Fprintln(w, d.Verdict)
	printReasons(w, "  ", d.Reasons)
	printReasons(w, "  warning, ", d.Warnings)
	if d.Approval != "" {
		fmt.Fprintf(w, "  To allow it once: handrail approve %s, then check it again in session %s (--session).\n", d.Approval, terminal.Printable(d.Session))
	}
}
