package main

import (
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/terminal"
)

func explainCommand(s *settings) *cobra.Command {
	var filter audit.Filter
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain ID",
		Short: "Show why a decision was made",
		Long:  "Show why a decision was made. ID is an entry's, as log prints it, an action's or an approval's.",
		Args:  cobra.ExactArgs(1),
		RunE: s.onTrail(func(cmd *cobra.Command, trail audit.Trail, args []string) error {
			const most = 20
			filter.ID = args[0]
			entries, _, err := trail.Latest(cmd.Context(), filter, most)
			if err != nil {
				return err
			}
			if len(entries) == 0 || args[0] == "" {
				return fmt.Errorf("there is no entry, action or approval %q; handrail log lists the latest", args[0])
			}
			if first, last := entries[0].Session, entries[len(entries)-1].Session; first != last {
				return fmt.Errorf("%q is in several sessions, such as %s and %s; add --session", args[0], first, last)
			}
			return printList(cmd.OutOrStdout(), entries, asJSON, "", explain)
		}),
	}
	cmd.Flags().StringVar(&filter.Session, "session", "", "the session, for an action's ID that several have")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the entries as JSON")
	return cmd
}

func explain(w io.Writer, e *audit.Entry) {
	fmt.Fprintln(w, headline(e, math.MaxInt))
	fmt.Fprintf(w, "  entry %d (%.10s) of session %s, at %s, under policy %s\n", e.Seq, e.Hash, terminal.Printable(e.Session), e.Time.Local().Format(time.DateTime), e.Policy)
	if e.Cwd != "" {
		fmt.Fprintf(w, "  in %s\n", terminal.Printable(e.Cwd))
	}
	if e.Kind == audit.Decision && len(e.Effects) == 0 {
		fmt.Fprintln(w, "  It has no effect that the guard weighs.")
	}
	for i := range e.Effects {
		effect := &e.Effects[i]
		fmt.Fprintf(w, "  effect: %s\n          %s\n", terminal.Printable(effect.Phrase()), terminal.Printable(strings.Join(factsOf(effect), "; ")))
	}
	printReasons(w, "  ", e.Reasons)
	printReasons(w, "  warning, ", e.Warnings)
	if e.Kind == audit.Decision && e.Approval != "" {
		fmt.Fprintf(w, "  It was put to a person as %s.\n", e.Approval)
	}
	fmt.Fprintln(w)
}

func factsOf(e *event.Effect) []string {
	facts := []string{e.Undo.String(), "reach " + e.Reach.String(), e.Data.String() + " data"}
	from := e.Provenance
	for _, fact := range []string{prefixed("zone ", string(e.Zone)), prefixed("mandate ", string(from.Mandate))} {
		if fact != "" {
			facts = append(facts, fact)
		}
	}
	if from.Origin != "" {
		facts = append(facts, fmt.Sprintf("%.80q from %s%s", from.Value, from.Origin, prefixed(" in result ", from.Source)))
	}
	return facts
}
