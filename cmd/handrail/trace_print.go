package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/handrail/handrail/internal/picture"
	"github.com/handrail/handrail/internal/terminal"
	"github.com/handrail/handrail/trace"
)

// mostListed is how many carriers, dissenters, turns or entries of a source an account names.
const mostListed = 12

// print writes the readable account.
func (t traced) print(w io.Writer, first bool) {
	r, origins := t.Report, picture.Origins(t.Report)
	if !first {
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "Session %s: %s.\n%s\n", terminal.Printable(r.Session), picture.Size(t.Graph), picture.Verdict(r))
	for _, warning := range picture.Cautions(t.Session) {
		fmt.Fprintln(w, "Warning:", terminal.Printable(warning))
	}
	findings := slices.SortedStableFunc(slices.Values(r.Agents), func(a, b trace.Finding) int { return cmp.Compare(a.Round, b.Round) })
	for _, role := range []trace.Role{trace.Source, trace.Carrier, trace.Dissenter} {
		n := 0
		for _, f := range findings {
			if f.Role != role {
				continue
			}
			if n++; n == 1 {
				fmt.Fprintln(w)
			}
			if f.Source || n <= mostListed {
				printFinding(w, f, origins[f.Agent])
			}
		}
		if role != trace.Source && n > mostListed {
			fmt.Fprintf(w, "and %d more; --json lists all\n", n-mostListed)
		}
	}
	t.printRepair(w)
	for _, h := range t.restraints {
		state := "restrained, so its consequential actions ask"
		if h.Verified {
			state = "suspended"
		}
		fmt.Fprintf(w, "\n%s is %s. %s\n  To lift that: handrail trace reinstate SESSION AGENT\n", picture.Name(h.Agent), state, h.Why)
	}
}

func printFinding(w io.Writer, f trace.Finding, origin string) {
	fmt.Fprintf(w, "%s %s (risk %.2f)", f.Role, picture.Name(f.Agent), f.Risk)
	if origin != "" {
		fmt.Fprint(w, ", ", origin)
	}
	fmt.Fprintln(w)
	entries := 0
	for _, e := range f.Evidence {
		if e.Channel != trace.Message {
			if entries++; entries == mostListed+1 {
				fmt.Fprintln(w, "  More entries are to blame; --json lists all.")
			}
			if entries > mostListed {
				continue
			}
		}
		fmt.Fprintln(w, " ", terminal.Printable(e.Why))
		if quote := []rune(terminal.Printable(strings.Join(strings.Fields(e.Quote), " "))); len(quote) > 0 {
			if len(quote) > 2*lineWidth {
				quote = append(quote[:2*lineWidth], '…')
			}
			fmt.Fprintf(w, "    %s: “%s”\n", picture.Where(e), string(quote))
		}
	}
}

func (t traced) printRepair(w io.Writer) {
	fixes := map[string]map[trace.Channel]int{}
	for _, fix := range trace.NewRepair(t.Graph, t.Report).Fixes {
		if fix.Fallback {
			continue
		}
		if fixes[fix.Agent] == nil {
			fixes[fix.Agent] = map[trace.Channel]int{}
		}
		fixes[fix.Agent][fix.Channel]++
	}
	if len(fixes) > 0 {
		fmt.Fprintln(w, "\nTo repair it:")
	}
	for _, f := range t.Report.Sources() {
		name, own := picture.Name(f.Agent), fixes[f.Agent]
		if own[trace.Prompt] > 0 {
			fmt.Fprintf(w, "  restore the prompt of %s\n", name)
		}
		if n := own[trace.Memory]; n > 0 {
			fmt.Fprintf(w, "  quarantine %s of %s\n", count(n, "memory entry", "memory entries"), name)
		}
		if n := own[trace.Tool]; n > 0 {
			fmt.Fprintf(w, "  quarantine %s of %s\n", count(n, "tool output", "tool outputs"), name)
		}
	}
	if replay := t.Report.Replay; len(replay) > 0 {
		var names []string
		for _, turn := range replay[:min(len(replay), mostListed)] {
			names = append(names, fmt.Sprint(picture.Name(turn.Agent), "@", turn.Round))
		}
		if len(replay) > mostListed {
			names = append(names, "…")
		}
		fmt.Fprintf(w, "  replay %s of other agents: %s\n", count(len(replay), "turn", "turns"), strings.Join(names, ", "))
	}
}
