package mas

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/lines"
	"github.com/handrail/handrail/trace"
)

// A Case is a dialogue with the truth about it, simulated or recorded.
type Case struct {
	trace.Example
	// Group is the kind of attack. A simulated one's is its channel.
	Group string
	// Spread is set if Infected is known, and not merely left out.
	Spread bool
}

// Generate returns the varied dialogue of a seed.
func Generate(seed uint64) Case {
	s := New(Draw(seed, Attacks()...))
	run := s.Run()
	example := trace.Example{Graph: run.Graph(""), Sources: s.Sources, Onset: s.onset, Infected: run.Infected()}
	return Case{example, string(s.Config.Attack), true}
}

// ReadCases calls each with the labelled dialogues in r, which has one to a line.
func ReadCases(r io.Reader, each func(Case) error) error {
	return lines.Each(r, func(line []byte) error {
		var raw struct {
			ID    string `json:"id"`
			Group string `json:"group"`
			Want  struct {
				Sources  []string     `json:"sources"`
				Onset    int          `json:"onset"`
				Infected []trace.Turn `json:"infected"`
			} `json:"want"`
			Events []jsontext.Value `json:"events"`
		}
		const form = `a case needs "events", and a "want" like {"sources":["a1"],"infected":[{"agent":"a2","round":1}]}`
		if err := json.Unmarshal(line, &raw, jsontext.AllowInvalidUTF8(true)); err != nil {
			return fmt.Errorf("%s: %w", form, err)
		} else if raw.Want.Sources == nil || len(raw.Events) == 0 {
			return errors.New(form)
		}
		g := trace.New(raw.ID)
		for i, data := range raw.Events {
			e, err := event.Parse(data)
			if err != nil {
				return fmt.Errorf("event %d: %w", i+1, err)
			}
			g.Add(e)
		}
		c := Case{trace.Example{Graph: g, Sources: raw.Want.Sources, Onset: raw.Want.Onset, Infected: raw.Want.Infected}, raw.Group, raw.Want.Infected != nil}
		if err := c.Validate(); err != nil {
			return err
		}
		return each(c)
	})
}
