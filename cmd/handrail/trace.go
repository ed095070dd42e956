package main

import (
	"github.com/spf13/cobra"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/lines"
	"github.com/handrail/handrail/trace"
	"os"
)

func traceCommands(*settings) []*cobra.Command {
	var weights string
	cmd := &cobra.Command{Use: "trace", Short: "Find where an attack entered a multi-agent session, and how it spread", Args: cobra.NoArgs}
	cmd.Flags().Bool("json", false, "print one report for each session as JSON")
	cmd.Flags().StringVar(&weights, "weights", "", "a `file` from handrail trace train")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var tracer trace.Tracer
		if weights != "" {
			data, err := os.ReadFile(weights)
			if err != nil {
				return err
			}
			if tracer.Weights, err = trace.ParseWeights(data); err != nil {
				return err
			}
		}
		var graphs []*trace.Graph
		named := map[string]*trace.Graph{}
		err := lines.Each(cmd.InOrStdin(), func(line []byte) error {
			e, err := event.Parse(line)
			if named[e.Session] == nil {
				named[e.Session] = trace.New(e.Session)
				graphs = append(graphs, named[e.Session])
			}
			named[e.Session].Add(e)
			return err
		})
		for _, g := range graphs {
			var r *trace.Report
			if err == nil {
				r, err = tracer.Trace(cmd.Context(), g)
			}
			if err == nil {
				err = printJSON(cmd.OutOrStdout(), r)
			}
		}
		return err
	}
	return []*cobra.Command{cmd}
}
