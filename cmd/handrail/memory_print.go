package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/handrail/handrail/internal/terminal"
	"github.com/handrail/handrail/memory"
)

func (c memoryCall) printEntry(e *memory.Entry) {
	fmt.Fprintf(c.out, "%.*s  %s  %s\n", shortID, e.ID, e.Status, terminal.Printable(e.Key.String()))
	if e.Scope != c.Scope() {
		fmt.Fprintln(c.out, "  (learned under other criteria than the policy's)")
	}
	checks := e.Current()
	for i, line := range e.Lines(checks) {
		number, approved := "- ", ""
		if i < len(checks) {
			number = fmt.Sprint(i+1, ".")
			if n := len(e.Approvals[checks[i].String()]); n > 0 {
				approved = fmt.Sprintf(" (approvals in a row: %d)", n)
			}
		}
		fmt.Fprintf(c.out, "  %s %s%s\n", number, checkLine(line), approved)
	}
}

func checkLine(l memory.Line) string {
	return terminal.Printable(strings.TrimSuffix(fmt.Sprintf("%-8s  %s: %s", l.Standing, l.Check, l.Sentence), ": "))
}

func revisionTitle(r *memory.Revision) string {
	if r.Number == 0 {
		return "nothing"
	}
	title := fmt.Sprintf("%d  %s  %-8s  by %s", r.Number, r.Time.Local().Format(time.DateTime), r.Status, r.Origin)
	if r.Session != "" {
		title += " in session " + r.Session
	}
	return title
}
