package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/internal/lines"
	"github.com/handrail/handrail/memory"
)

func memoryExport(s *settings) *cobra.Command {
	var all bool
	cmd := memoryVerb(s, "export", "Print the entries as JSON Lines, for import", cobra.NoArgs, func(ctx context.Context, c memoryCall) error {
		entries, err := c.entries(ctx, all)
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			fmt.Fprintln(c.errs, noEntries)
		}
		for i := range entries {
			if err := printJSON(c.out, entries[i].Record()); err != nil {
				return err
			}
		}
		return nil
	})
	cmd.Flags().BoolVar(&all, "all", false, allScopes)
	return cmd
}

func memoryImport(s *settings) *cobra.Command {
	var adopt bool
	cmd := memoryVerb(s, "import FILE", "Add exported entries, each as a new revision", cobra.ExactArgs(1), func(ctx context.Context, c memoryCall) error {
		var records []memory.Record
		var foreign, changed int
		if err := lines.FromFile(c.args[0], c.in, func(r io.Reader) (err error) {
			if records, err = readRecords(r); err != nil {
				return err
			}
			for i := range records {
				if r := &records[i]; adopt {
					r.Scope = ""
				} else if r.Scope != "" && r.Scope != c.Scope() {
					foreign++
				}
			}
			changed, err = c.Import(ctx, records)
			return err
		}); err != nil {
			return fmt.Errorf("nothing was imported: %w", err)
		}
		fmt.Fprintf(c.out, "%d imported, %d unchanged.\n", changed, len(records)-changed)
		if foreign > 0 {
			fmt.Fprintf(c.out, "Learned under other criteria, and not used under this policy: %d. Import with --adopt to use them.\n", foreign)
		}
		return nil
	})
	cmd.Long = cmd.Short + ". FILE may be - for standard input.\nAn imported entry replaces the one for the same kind of action, which rollback can restore."
	cmd.Flags().BoolVar(&adopt, "adopt", false, "use them under the policy's criteria, whichever they were learned under")
	return cmd
}

func readRecords(r io.Reader) (records []memory.Record, _ error) {
	err := lines.Each(r, func(line []byte) error {
		var record memory.Record
		if err := lines.Decode(line, &record); err != nil {
			return fmt.Errorf("it is not an entry as `handrail memory export` writes them: %w", err)
		}
		records = append(records, record)
		return nil
	})
	if err == nil && len(records) == 0 {
		err = errors.New("it holds no entries; without --all, `handrail memory export` writes only those of the policy's criteria")
	}
	return records, err
}
