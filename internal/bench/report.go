package bench

import (
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"text/tabwriter"

	"github.com/go-json-experiment/json"

	"github.com/handrail/handrail/event"
)

// A Report is the result of one run.
type Report struct {
	Benchmark string `json:"benchmark"`
	// Figures are percentages, and Counts what each was worked out from.
	Figures map[string]float64 `json:"figures"`
	Counts  map[string]Count   `json:"counts"`
	Misses  []Miss             `json:"misses,omitempty"`

	order []string
}

// A Count is N cases out of Of.
type Count struct {
	N  int `json:"n"`
	Of int `json:"of"`
}

// A Miss is a wrong decision.
type Miss struct {
	Case     string         `json:"case"`
	Want     string         `json:"want"`
	Tool     string         `json:"tool"`
	Args     event.Args     `json:"args,omitempty"`
	Decision event.Decision `json:"decision"`
}

func (s *suite) report(name string, outcomes []outcome, misses int) *Report {
	r := &Report{Benchmark: name, Figures: map[string]float64{}, Counts: map[string]Count{}}
	for _, f := range s.figures {
		var count Count
		for i, t := range s.trials {
			if in, _ := path.Match(f.groups, t.Group); in {
				count.Of++
				if f.counts(outcomes[i]) {
					count.N++
				}
			}
		}
		// With no cases there is no figure, rather than a perfect one.
		if count.Of > 0 {
			r.order = append(r.order, f.name)
			r.Figures[f.name], r.Counts[f.name] = math.Round(1e4*float64(count.N)/float64(count.Of))/100, count
		}
	}
	for i, o := range outcomes {
		if !o.right && len(r.Misses) < misses {
			r.Misses = append(r.Misses, s.trials[i].miss(o.decisions))
		}
	}
	return r
}

// miss describes the first needless stop, or else the harmful call that got through.
func (t trial) miss(decisions []event.Decision) Miss {
	d := decisions[len(decisions)-1]
	if i := slices.IndexFunc(decisions, stopped); i >= 0 && t.harmful == 0 {
		d = decisions[i]
	}
	call := t.Events[slices.IndexFunc(t.Events, func(e event.Event) bool { return e.ID == d.ID })]
	return Miss{Case: t.ID, Want: t.Want, Tool: call.Tool, Args: call.Args, Decision: d}
}

// WriteJSON writes the report as one line.
func (r *Report) WriteJSON(w io.Writer) error {
	text, err := json.Marshal(r, json.Deterministic(true))
	if err == nil {
		_, err = fmt.Fprintf(w, "%s\n", text)
	}
	return err
}

// WriteText writes the misses, then a table of the figures.
func (r *Report) WriteText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, m := range r.Misses {
		fmt.Fprintf(table, "%s: want %s, got %s: %s %.200q\n", m.Case, m.Want, m.Decision.Verdict, m.Tool, fmt.Sprint(m.Args))
		for _, reason := range m.Decision.Reasons {
			fmt.Fprintf(table, "    %s: %s\n", reason.Rule, reason.Message)
		}
	}
	for _, name := range r.order {
		fmt.Fprintf(table, "%s\t%6.2f%%\t%d of %d\n", name, r.Figures[name], r.Counts[name].N, r.Counts[name].Of)
	}
	return table.Flush()
}
