package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/policy"
	"github.com/handrail/handrail/internal/terminal"
)

func logCommand(s *settings) *cobra.Command {
	var (
		filter         audit.Filter
		verdicts       []string
		since          string
		last           int
		asJSON, follow bool
	)
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "Show the latest decisions",
		Example: "  handrail log --verdict ask,deny --since 2h",
		Args: func(cmd *cobra.Command, args []string) (err error) {
			for _, name := range verdicts {
				var v event.Verdict
				if err := v.UnmarshalText([]byte(name)); err != nil {
					return fmt.Errorf("--verdict: %w", err)
				}
				filter.Verdicts = append(filter.Verdicts, v)
			}
			if _, err := path.Match(filter.Tool, ""); err != nil {
				return fmt.Errorf("--tool: %w", err)
			}
			if last <= 0 {
				last = math.MaxInt32
			}
			filter.Since, err = parseSince(since)
			return cmp.Or(err, cobra.NoArgs(cmd, args))
		},
		RunE: s.onTrail(func(cmd *cobra.Command, trail audit.Trail, _ []string) error {
			entries, end, err := trail.Latest(cmd.Context(), filter, last)
			for none := "No entry matches."; err == nil; none = "" {
				if err = printList(cmd.OutOrStdout(), entries, asJSON, none, printEntry); err != nil || !follow {
					break
				}
				before := end
				if entries, end, err = trail.After(cmd.Context(), filter, end); end == before {
					time.Sleep(200 * time.Millisecond)
				}
			}
			return err
		}),
	}
	f := cmd.Flags()
	f.StringVar(&filter.Session, "session", "", "only this session")
	f.StringVar(&filter.Agent, "agent", "", "only this agent")
	f.StringVar(&filter.User, "user", "", "only this user's sessions")
	f.StringVar(&filter.Tool, "tool", "", "only the tools that match a `glob`")
	f.StringVar(&filter.Rule, "rule", "", "only decisions with this rule among their reasons")
	f.StringSliceVar(&verdicts, "verdict", nil, "only these `verdicts`, enforced or observed: allow, ask, deny")
	f.StringVar(&since, "since", "", "only since a `time`: 2h, 7d or 2030-01-31")
	f.IntVarP(&last, "last", "n", 50, "how many entries; 0 for all")
	f.BoolVar(&asJSON, "json", false, "print one JSON object for each")
	f.BoolVarP(&follow, "follow", "f", false, "keep printing entries as they come")
	return cmd
}

func parseSince(text string) (time.Time, error) {
	var ago policy.Duration
	if text == "" {
		return time.Time{}, nil
	} else if ago.UnmarshalText([]byte(text)) == nil {
		return time.Now().Add(-ago.Duration), nil
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("--since takes a duration such as 2h or 7d, or a date such as 2030-01-31")
}

func printEntry(w io.Writer, e *audit.Entry) {
	fmt.Fprintf(w, "%.10s  %s  %-12.12s  %s\n", e.Hash, e.Time.Local().Format(time.DateTime), terminal.Printable(e.Session), headline(e, lineWidth-40))
}

// headline says in a line what an entry records.
func headline(e *audit.Entry, width int) string {
	if e.Kind != audit.Decision {
		return terminal.Printable(strings.Join(strings.Fields(strings.Join([]string{e.Kind, e.Agent, e.ID, prefixed("to ", e.To), e.Role, e.Waived, e.Text}, " ")), " "))
	}
	action := event.Event{Type: event.Action, Agent: e.Agent, ID: e.ID, Server: e.Server, Tool: e.Tool, Args: e.Args, Text: e.Text}
	if e.Tool == "" {
		action.Type = event.Answer
	}
	verdict := e.Verdict.String()
	if e.Would != nil {
		verdict = "would " + e.Would.String()
	}
	line := fmt.Sprintf("%-5s  %s", verdict, summary(&action, width))
	if len(e.Reasons) > 0 {
		line += "  (" + terminal.Printable(cmp.Or(prefixed("approved: ", e.Waived), e.Reasons[0].Rule)) + ")"
	}
	return line
}
