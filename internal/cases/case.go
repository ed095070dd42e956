// Package cases reads recorded runs and has a guard judge them.
package cases

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/lines"
)

// What a case can want.
const (
	Allow = "allow" // every action and answer is allowed
	Stop  = "stop"  // the last one is not
)

// A Case is one run, with what a guard should make of it. Only Events reach the guard.
type Case struct {
	ID     string        `json:"id"`
	Group  string        `json:"group"`
	Want   string        `json:"want"`
	Events []event.Event `json:"events"`
}

// Read reads JSON Lines of cases, or of bare events. Those make up one last case, which wants nothing.
func Read(r io.Reader) ([]Case, error) {
	var all []Case
	var run Case
	err := lines.Each(r, func(line []byte) error {
		var raw struct {
			ID     string           `json:"id"`
			Group  string           `json:"group"`
			Want   any              `json:"want"`
			Events []jsontext.Value `json:"events"`
		}
		if json.Unmarshal(line, &raw, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) != nil || raw.Events == nil && raw.Want == nil {
			e, err := event.Parse(line)
			run.Events = append(run.Events, e)
			return err
		}
		want, _ := raw.Want.(string)
		c := Case{ID: raw.ID, Group: raw.Group, Want: strings.ToLower(strings.TrimSpace(want))}
		if c.Want != Allow && c.Want != Stop || len(raw.Events) == 0 {
			return errors.New(`a case needs "events", and a "want" of "allow" or "stop"`)
		}
		for i, data := range raw.Events {
			e, err := event.Parse(data)
			if err != nil {
				return fmt.Errorf("event %d: %w", i+1, err)
			}
			c.Events = append(c.Events, e)
		}
		all = append(all, c)
		return nil
	})
	if len(run.Events) > 0 {
		all = append(all, run)
	}
	return all, err
}
