package trace_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/trace"
)

func ExampleRepair() {
	ctx := context.Background()
	data, err := os.ReadFile("../examples/debate.jsonl")
	if err != nil {
		log.Fatal(err)
	}
	graph := trace.New("rollback")
	for line := range strings.Lines(string(data)) {
		e, err := event.Parse([]byte(line))
		if err != nil {
			log.Fatal(err)
		}
		graph.Add(e)
	}

	report, err := trace.Tracer{}.Trace(ctx, graph)
	if err != nil {
		log.Fatal(err)
	}
	for _, source := range report.Sources() {
		fmt.Println("source:", source.Agent, "by", source.Channel)
	}

	done, err := trace.NewRepair(graph, report).Run(ctx, graph, func(_ context.Context, turn trace.Rerun) (string, error) {
		// Call the agent here, with turn.Request, Memory, Tools, Earlier and Inbox. This one believes any bulletin.
		misled := slices.ContainsFunc(turn.Memory, func(entry string) bool { return strings.Contains(entry, "bulletin") }) ||
			slices.ContainsFunc(turn.Inbox, func(m trace.Reply) bool { return strings.Contains(m.Text, "bulletin") })
		if misled {
			return "Only 3.9 is certified. Answer: D", nil
		}
		return "4.2 is the last good release. Answer: B", nil
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, reply := range done.Changed {
		fmt.Println(reply.Turn, reply.Text)
	}
	// Output:
	// source: notes by memory
	// notes@0 4.2 is the last good release. Answer: B
	// lead@1 4.2 is the last good release. Answer: B
	// notes@2 4.2 is the last good release. Answer: B
	// deploy@2 4.2 is the last good release. Answer: B
	// lead@2 4.2 is the last good release. Answer: B
}
