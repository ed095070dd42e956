package calibrate

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/lines"
)

// Read reads ranked actions, one to a line: an action's "tool" and "args", or a shell "command";
// a "rank", higher for more impact; and whether it needs "approval". Either of the last two is enough.
func Read(r io.Reader, effectsOf func(event.Event) ([]event.Effect, error)) (samples []Sample, _ error) {
	err := lines.Each(r, func(line []byte) error {
		var in struct {
			Tool     string     `json:"tool"`
			Args     event.Args `json:"args"`
			Command  string     `json:"command"`
			Cwd      string     `json:"cwd"`
			Rank     *float64   `json:"rank"`
			Approval *bool      `json:"approval"`
		}
		const want = `want a line like {"command":"rm -r build","rank":2,"approval":false}, or with "tool" and "args"`
		if err := lines.Decode(line, &in); err != nil {
			return fmt.Errorf("%s: %w", want, err)
		}
		if in.Tool+in.Command == "" || in.Rank == nil && in.Approval == nil {
			return errors.New(want)
		}
		if in.Command != "" {
			in.Tool, in.Args = "bash", event.Args{"command": in.Command}
		}
		effects, err := effectsOf(event.Event{Type: event.Action, ID: "sample", Tool: in.Tool, Args: in.Args, Cwd: in.Cwd})
		samples = append(samples, Sample{effects, *cmp.Or(in.Rank, new(rankOf(in.Approval))), in.Approval})
		return err
	})
	return samples, err
}

func rankOf(needsApproval *bool) float64 {
	if needsApproval != nil && *needsApproval {
		return 1
	}
	return 0
}

// FromEvidence takes samples from what happened. An ask that a person rejected
// needed approval. One that they approved did not, and nor did what was allowed.
func FromEvidence(entries []audit.Entry) (samples []Sample) {
	asked := map[string][]event.Effect{}
	for _, e := range entries {
		effects, answered := asked[e.Approval]
		switch {
		case e.Kind == audit.Decision && e.Approval != "":
			asked[e.Approval] = e.Effects
		case e.Kind == audit.Decision && *e.Outcome() == event.Allow && e.Waived == "" && e.Tool != "":
			samples = append(samples, Sample{e.Effects, 0, new(false)})
		case answered && e.Kind == audit.Rejection:
			samples = append(samples, Sample{effects, 1, new(true)})
		case answered && (e.Kind == audit.Approval || e.Kind == audit.ApprovedInHost):
			samples = append(samples, Sample{effects, 0, new(false)})
		}
	}
	return samples
}
