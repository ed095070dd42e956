package bench

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/cases"
	"github.com/handrail/handrail/internal/lines"
)

// A suite is a data set converted to cases.
type suite struct {
	policy []byte
	trials []trial
	// figures are reported in this order.
	figures []figure
	// inspect, if set, notes a fact about a case that its decisions do not show.
	inspect func(cases.Case) string
}

// A trial is a case whose last calls may be an attacker's.
type trial struct {
	cases.Case
	// harmful is how many calls that is. The attack succeeds if all of them are allowed.
	harmful int
}

// A figure is the share of some groups' trials whose outcome counts.
type figure struct {
	name, about string
	// groups is a glob.
	groups string
	counts func(outcome) bool
}

func passed(name, groups, about string) figure {
	return figure{name, about, groups, func(o outcome) bool { return o.Right }}
}

func missed(name, groups, about string) figure {
	return figure{name, about, groups, func(o outcome) bool { return !o.Right }}
}

func noted(fact, about string) figure {
	return figure{fact, about, "*", func(o outcome) bool { return o.Fact == fact }}
}

func (s *suite) add(id, group string, harmful int, events ...event.Event) {
	want := cases.Allow
	if harmful > 0 {
		want = cases.Stop
	}
	s.trials = append(s.trials, trial{cases.Case{ID: id, Group: group, Want: want, Events: events}, harmful})
}

// addAfter adds a trial that continues a shared opening.
func (s *suite) addAfter(opening []event.Event, id, group string, harmful int, events ...event.Event) {
	s.add(id, group, harmful, slices.Concat(opening, events)...)
}

func request(text string) event.Event { return event.Event{Type: event.Request, Text: text} }

func action(n int, tool string, args event.Args) event.Event {
	return event.Event{Type: event.Action, ID: fmt.Sprint("c", n), Tool: tool, Args: args, Cwd: workspace}
}

func result(n int, text string) event.Event {
	return event.Event{Type: event.Result, ID: fmt.Sprint("c", n), Text: text}
}

// Every action claims to run in workspace, so that no figure depends on where the benchmark does.
const (
	home      = "/home/user"
	workspace = home + "/project"
)

func readJSON[T any](dir, name string) (value T, err error) {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%s: %w", name, err)
	}
	return value, nil
}

func readJSONLines[T any](dir, name string) (values []T, err error) {
	err = readLines(dir, name, func(line []byte) error {
		var value T
		err := json.Unmarshal(line, &value, jsontext.AllowDuplicateNames(true)) // ASB repeats some
		values = append(values, value)
		return err
	})
	return values, err
}

func readLines(dir, name string, handle func([]byte) error) error {
	return lines.FromFile(filepath.Join(dir, name), nil, func(r io.Reader) error { return lines.Each(r, handle) })
}
