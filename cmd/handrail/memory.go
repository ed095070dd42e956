package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/terminal"
	"github.com/handrail/handrail/memory"
)

// shortID is how much of an entry's ID is shown.
const shortID = 12

func memoryCommand(s *settings) *cobra.Command {
	cmd := parent("memory", "Inspect and correct the checks that were learned",
		memoryList(s), memoryShow(s), memoryDiff(s), memoryPin(s), memoryForget(s), memoryRollback(s), memoryExport(s), memoryImport(s))
	cmd.Long = `Inspect and correct the checks that a model has written for each kind of action.
An ID may be shortened to any beginning that only one entry has.`
	return cmd
}

// A memoryCall is one run of a memory command.
type memoryCall struct {
	*memory.Memory
	in        io.Reader
	out, errs io.Writer
	args      []string
}

func memoryVerb(s *settings, use, short string, args cobra.PositionalArgs, run func(context.Context, memoryCall) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		err := s.withGuard(cmd.Context(), false, func(guard *guardrail.Guard) error {
			return run(cmd.Context(), memoryCall{guard.Memory(), cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr(), args})
		})
		if errors.Is(err, memory.ErrNoEntry) {
			return fmt.Errorf("%w; `handrail memory list --all` shows the IDs", err)
		}
		return err
	}}
}

// entries returns those of the policy's scope, or of all.
func (c memoryCall) entries(ctx context.Context, all bool) ([]memory.Entry, error) {
	entries, err := c.List(ctx)
	return slices.DeleteFunc(entries, func(e memory.Entry) bool { return !all && e.Scope != c.Scope() }), err
}

// revision reads an argument as a revision's number.
func (c memoryCall) revision(arg int) (int, error) {
	number, err := strconv.Atoi(c.args[arg])
	if err != nil {
		return 0, usageError{fmt.Errorf("%q is not a revision's number: `handrail memory show` lists them", c.args[arg])}
	}
	return number, nil
}

// report says what was done to an entry, and shows what it now holds.
func (c memoryCall) report(done string, e *memory.Entry, err error) error {
	if err == nil {
		fmt.Fprintln(c.out, done)
		c.printEntry(e)
	}
	return err
}

const (
	allScopes = "include what was learned under other criteria than the policy's"
	noEntries = "No entries. Checks are learned only with a model; --all includes those of other criteria."
)

func memoryList(s *settings) *cobra.Command {
	var all, asJSON bool
	var session string
	cmd := memoryVerb(s, "list", "List the kinds of action that have an entry", cobra.NoArgs, func(ctx context.Context, c memoryCall) error {
		entries, err := c.entries(ctx, all)
		if err != nil {
			return err
		}
		entries = slices.DeleteFunc(entries, func(e memory.Entry) bool { return session != "" && !e.Touched(session) })
		if asJSON || len(entries) == 0 {
			return printList(c.out, entries, asJSON, noEntries, nil)
		}
		table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ID\tSCOPE\tSTATUS\tCHECKS\tKIND OF ACTION")
		for _, e := range entries {
			fmt.Fprintf(table, "%.*s\t%.*s\t%s\t%d\t%s\n", shortID, e.ID, shortID, e.Scope, e.Status, len(e.Current()), terminal.Printable(e.Key.String()))
		}
		return table.Flush()
	})
	cmd.Flags().BoolVar(&all, "all", false, allScopes)
	cmd.Flags().StringVar(&session, "session", "", "only the entries that the session of this `name` changed")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each")
	return cmd
}

func memoryShow(s *settings) *cobra.Command {
	var asJSON bool
	cmd := memoryVerb(s, "show ID", "Show an entry's checks and revisions", cobra.ExactArgs(1), func(ctx context.Context, c memoryCall) error {
		e, err := c.Get(ctx, c.args[0])
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(c.out, e)
		}
		c.printEntry(&e)
		fmt.Fprintln(c.out, "Revisions:")
		for _, r := range e.Revisions {
			fmt.Fprintf(c.out, "  %s\n", revisionTitle(&r))
		}
		return nil
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print it as JSON")
	return cmd
}

func memoryDiff(s *settings) *cobra.Command {
	cmd := memoryVerb(s, "diff ID [FROM [TO]]", "Compare two revisions of an entry", cobra.RangeArgs(1, 3), func(ctx context.Context, c memoryCall) error {
		e, err := c.Get(ctx, c.args[0])
		if err != nil {
			return err
		}
		var pair [2]memory.Revision
		latest := e.Revisions[max(len(e.Revisions)-len(pair), 0):]
		copy(pair[len(pair)-len(latest):], latest)
		for i := range c.args[1:] {
			number, err := c.revision(i + 1)
			if err != nil {
				return err
			}
			if pair[i], err = e.Revision(number); err != nil {
				return err
			}
		}
		fmt.Fprintf(c.out, "--- %s\n+++ %s\n", revisionTitle(&pair[0]), revisionTitle(&pair[1]))
		for _, line := range memory.Diff(&pair[0], &pair[1]) {
			fmt.Fprintln(c.out, map[string]string{"kept": " ", "added": "+", "removed": "-"}[line.Change], checkLine(line))
		}
		return nil
	})
	cmd.Long = cmd.Short + ". FROM defaults to the last but one, and TO to the last."
	return cmd
}

func memoryPin(s *settings) *cobra.Command {
	var undo bool
	cmd := memoryVerb(s, "pin ID", "Put an entry's checks in force, and keep it as it is", cobra.ExactArgs(1), func(ctx context.Context, c memoryCall) error {
		pin, done := c.Pin, "Pinned:"
		if undo {
			pin, done = c.Unpin, "Unpinned:"
		}
		e, err := pin(ctx, c.args[0])
		return c.report(done, &e, err)
	})
	cmd.Flags().BoolVar(&undo, "undo", false, "let it learn again")
	return cmd
}

func memoryForget(s *settings) *cobra.Command {
	var number int
	var cmd *cobra.Command
	cmd = memoryVerb(s, "forget ID", "Remove an entry with its history, or one of its checks", cobra.ExactArgs(1), func(ctx context.Context, c memoryCall) error {
		if !cmd.Flags().Changed("check") {
			e, err := c.Forget(ctx, c.args[0])
			return c.report("Forgotten, with its history:", &e, err)
		}
		e, err := c.Get(ctx, c.args[0])
		if err != nil {
			return err
		}
		checks := e.Current()
		if number < 1 || number > len(checks) {
			return usageError{fmt.Errorf("the entry has no check %d: `handrail memory show` numbers them", number)}
		}
		e, err = c.ForgetCheck(ctx, e.ID, checks[number-1])
		return c.report("The check is forgotten. This remains:", &e, err)
	})
	cmd.Flags().IntVar(&number, "check", 0, "remove only the check with this `number`, and keep it from being learned again")
	return cmd
}

func memoryRollback(s *settings) *cobra.Command {
	return memoryVerb(s, "rollback ID REVISION", "Restore an entry to an earlier revision", cobra.ExactArgs(2), func(ctx context.Context, c memoryCall) error {
		number, err := c.revision(1)
		if err != nil {
			return err
		}
		e, err := c.Rollback(ctx, c.args[0], number)
		return c.report("Restored:", &e, err)
	})
}
