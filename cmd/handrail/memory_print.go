package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/handrail/handrail/memory"
)

func printEach(w io.Writer, entries []memory.Entry, form func(*memory.Entry) any) error {
	for i := range entries {
		if err := printJSON(w, form(&entries[i])); err != nil {
			return err
		}
	}
	return nil
}

func (c memoryCall) printEntry(e *memory.Entry) {
	fmt.Fprintf(c.out, "%.*s  %s  %s\n", shortID, e.ID, e.Status, printable(e.Key.String()))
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
	return printable(strings.TrimSuffix(fmt.Sprintf("%-8s  %s: %s", l.Standing, l.Check, l.Sentence), ": "))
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
