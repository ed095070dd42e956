package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/door"
)

const (
	serversNote = "mcp/servers"
	pinsNote    = "mcp/pins/"
	// pinLife is how long the pins of a server that is not in use are kept.
	pinLife = 365 * 24 * time.Hour
)

// Pins are what is on record of one server's tools.
type Pins struct {
	Server string          `json:"server"`
	Tools  map[string]*Pin `json:"tools"`
	Saved  time.Time       `json:"saved"`
}

// A Pin is a tool's definition as it was first seen, or last accepted.
type Pin struct {
	Definition
	// Earlier lists the digests that were accepted before, since a server may describe a tool differently to each client.
	Earlier []string `json:"earlier,omitempty"`
	// Changed is a definition that waits for the person.
	Changed *Definition `json:"changed,omitzero"`
}

// A Definition is a tool as a server lists it, with any secrets masked.
type Definition struct {
	Digest string     `json:"digest"`
	Fields event.Args `json:"fields"`
}

// definitionOf reads one entry of a list of tools. The order of its keys does not count, nor what no agent is shown.
func definitionOf(raw jsontext.Value) (tool event.Tool, fields event.Args, err error) {
	o, err := door.ParseObject(raw)
	if err != nil {
		return tool, nil, err
	}
	err = cmp.Or(o.Get("name", &tool.Name), json.Unmarshal(raw, &fields, lenient))
	delete(fields, "_meta")
	delete(fields, "icons")
	return claimsOf(tool.Name, fields), fields, err
}

func claimsOf(name string, fields event.Args) event.Tool {
	// Exact numbers are a type of their own, which would encode as strings.
	var plain object
	_ = json.Unmarshal(encode(fields), &plain, lenient) // a number too large for a float ends the claims early
	tool := event.Tool{Name: name}
	tool.Description, _ = plain["description"].(string)
	tool.Schema, _ = plain["inputSchema"].(object)
	tool.Annotations, _ = plain["annotations"].(object)
	return tool
}

func (p *Pin) accepted() *Pin {
	const mostEarlier = 4
	earlier := append([]string{p.Digest}, p.Earlier...)
	return &Pin{Definition: *p.Changed, Earlier: earlier[:min(len(earlier), mostEarlier)]}
}

// Differences lists how the changed definition differs: a line with "-" for each old value, and with "+" for each new one.
func (p *Pin) Differences() []string {
	lines := differences("", encode(p.Fields), encode(p.Changed.Fields))
	if lines == nil {
		return []string{"Only a value that looks like a secret has changed."}
	}
	return lines
}

func differences(path string, old, now jsontext.Value) (lines []string) {
	const longestPath = 200 // below it, values are shown whole
	if a, b := members(old), members(now); a != nil && b != nil && len(path) < longestPath {
		names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			lines = append(lines, differences(path+"."+name, a[name], b[name])...)
		}
		return lines
	}
	if string(old) == string(now) {
		return nil
	}
	if old != nil {
		lines = append(lines, fmt.Sprintf("- %s: %s", path[1:], old))
	}
	if now != nil {
		lines = append(lines, fmt.Sprintf("+ %s: %s", path[1:], now))
	}
	return lines
}

func loadPins(ctx context.Context, guard door.Guard, server string) (*Pins, error) {
	all := &Pins{Server: server, Tools: map[string]*Pin{}}
	_, err := guard.Note(ctx, pinsNote+server, all)
	return all, err
}

func (p *Pins) save(ctx context.Context, guard door.Guard) error {
	p.Saved = time.Now()
	if err := guard.SetNote(ctx, pinsNote+p.Server, p, pinLife); err != nil {
		return fmt.Errorf("pin the tools: %w", err)
	}
	return nil
}

// enrol puts a server in the index. Gateways that start together can undo each
// other's entry, so each looks again after writing, and at every listing.
func enrol(ctx context.Context, guard door.Guard, server string) error {
	const tries = 4
	for range tries {
		var servers []string
		if _, err := guard.Note(ctx, serversNote, &servers); err != nil || slices.Contains(servers, server) {
			return err
		}
		if err := guard.SetNote(ctx, serversNote, append(servers, server), pinLife); err != nil {
			return err
		}
	}
	return nil
}

// ListPins returns the pins of the named servers, or of all.
func ListPins(ctx context.Context, guard door.Guard, named ...string) (list []Pins, err error) {
	servers := named
	if len(named) == 0 {
		if _, err := guard.Note(ctx, serversNote, &servers); err != nil {
			return nil, err
		}
		slices.Sort(servers)
	}
	for _, server := range servers {
		switch all, err := loadPins(ctx, guard, server); {
		case err != nil:
			return nil, err
		case len(all.Tools) > 0:
			list = append(list, *all)
		case len(named) > 0:
			return nil, fmt.Errorf("no server named %q has pins: `handrail mcp pins` lists those that have", server)
		}
	}
	return list, nil
}

// Accept pins the changed definitions of the named tools, or of all. It returns those pins as they were.
func (p *Pins) Accept(ctx context.Context, guard door.Guard, tools ...string) (map[string]*Pin, error) {
	before := map[string]*Pin{}
	for name, pin := range p.Tools {
		if pin.Changed != nil && (len(tools) == 0 || slices.Contains(tools, name)) {
			before[name], p.Tools[name] = pin, pin.accepted()
		}
	}
	for _, name := range tools {
		if before[name] == nil {
			return nil, fmt.Errorf("no change to a tool named %q is waiting", name)
		}
	}
	if len(before) == 0 {
		return nil, errors.New("no change is waiting")
	}
	return before, p.save(ctx, guard)
}
