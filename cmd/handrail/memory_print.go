package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/handrail/handrail/criteria"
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
	for i, check := range e.Current() {
		approved := ""
		if n := len(e.Approvals[check.String()]); n > 0 {
			approved = fmt.Sprintf(" (approvals in a row: %d)", n)
		}
		fmt.Fprintf(c.out, "  %d. %s%s\n", i+1, checkLine(&e.State, check), approved)
	}
	for _, line := range expiredLines(&e.State) {
		fmt.Fprintf(c.out, "  -  %s\n", line)
	}
}

func checkLine(state *memory.State, check criteria.Check) string {
	standing, by := "proposed", check.Criterion
	if slices.Contains(state.Upheld, check.String()) {
		standing = "upheld"
	} else if check.In(state.Checks) {
		standing = "in force"
	}
	if check.Bound() {
		by = check.String()
	}
	return printable(strings.TrimSuffix(fmt.Sprintf("%-8s  %s: %s", standing, by, check.Sentence), ": "))
}

func expiredLines(state *memory.State) (all []string) {
	for _, name := range state.Expired {
		all = append(all, "expired   "+printable(name))
	}
	return all
}

func revisionLines(r *memory.Revision) (all []string) {
	for _, check := range slices.Concat(r.Checks, r.Additions(r.Proposed)) {
		all = append(all, checkLine(&r.State, check))
	}
	return append(all, expiredLines(&r.State)...)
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
