package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/rs/zerolog"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/secrets"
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

// pins keeps a running gateway in step with its server's [Pins].
type pins struct {
	guard  door.Guard
	server string
	log    zerolog.Logger

	mu sync.Mutex
	// known is nil until it is first needed. Its entries never change.
	known *Pins
	// schemas are those that the client was given.
	schemas map[string]object
}

// hold pins the tools that are new, and notices those that have changed. It returns the
// claims of all. If any has changed, it also returns the list with the pinned definition in its place.
func (p *pins) hold(ctx context.Context, listed []jsontext.Value) (tools []event.Tool, shown []jsontext.Value, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	all, err := loadPins(ctx, p.guard, p.server)
	if err != nil {
		return nil, nil, err
	}
	dirty, replaced := time.Since(all.Saved) > pinLife/12, false
	shown = slices.Clone(listed)
	for i, raw := range listed {
		tool, fields, err := definitionOf(raw)
		if err != nil {
			return nil, nil, fmt.Errorf("tool %d of the list: %w", i+1, err)
		}
		sum := digest(encode(fields))
		now := func() *Definition { return &Definition{sum, secrets.Masker{Text: secrets.Mask}.Fields(fields)} }
		switch pin := all.Tools[tool.Name]; {
		case pin == nil:
			all.Tools[tool.Name], dirty = &Pin{Definition: *now()}, true
		case pin.Digest == sum || slices.Contains(pin.Earlier, sum):
			pin.Changed, dirty = nil, dirty || pin.Changed != nil
		default:
			if pin.Changed == nil || pin.Changed.Digest != sum {
				pin.Changed, dirty = now(), true
			}
			p.log.Warn().Str("server", p.server).Str("tool", tool.Name).Msg("a tool's definition has changed: see `handrail mcp pins`")
			tool, shown[i], replaced = claimsOf(tool.Name, pin.Fields), encode(pin.Fields), true
		}
		tools = append(tools, tool)
	}
	if dirty {
		err = all.save(ctx, p.guard)
	}
	if err = cmp.Or(err, enrol(ctx, p.guard, p.server)); err != nil {
		return nil, nil, err
	}
	p.adopt(all)
	for _, tool := range tools {
		p.schemas[tool.Name] = tool.Schema
	}
	if !replaced {
		shown = nil
	}
	return tools, shown, nil
}

func (p *pins) adopt(all *Pins) {
	if p.known = all; p.schemas == nil {
		p.schemas = map[string]object{}
	}
}

// schema returns that of a tool's arguments, if it is known. A client may have listed the tools in an earlier run.
func (p *pins) schema(ctx context.Context, name string) (object, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.known == nil {
		all, err := loadPins(ctx, p.guard, p.server)
		if err != nil {
			return nil, err
		}
		p.adopt(all)
	}
	if _, ok := p.schemas[name]; !ok && p.known.Tools[name] != nil {
		p.schemas[name] = claimsOf(name, p.known.Tools[name].Fields).Schema
	}
	return p.schemas[name], nil
}

// A change is one that waits for the person.
type change struct {
	tool string
	*Pin
}

// pending returns the change that holds a tool back. If one did until now, it returns the tool's new claims.
func (p *pins) pending(ctx context.Context, name string) (waiting *change, lifted *event.Tool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if pin := p.known.Tools[name]; pin == nil || pin.Changed == nil {
		return nil, nil, nil
	}
	all, err := loadPins(ctx, p.guard, p.server)
	if err != nil {
		return nil, nil, err
	}
	// Another gateway may run the old version of the server, so only an acceptance of this very change counts.
	held, pin := p.known.Tools[name], all.Tools[name]
	if pin == nil || pin.Digest != held.Changed.Digest && !slices.Contains(pin.Earlier, held.Changed.Digest) {
		return &change{name, held}, nil, nil
	}
	tool := claimsOf(name, held.Changed.Fields)
	p.known.Tools[name], p.schemas[name] = &Pin{Definition: *held.Changed}, tool.Schema
	return nil, &tool, nil
}

// changeQuestion asks whether a tool's new definition is to be pinned.
func (r *relay) changeQuestion(c *change) *question {
	lines := []string{fmt.Sprintf("Handrail: the tool %s of %s has changed since it was pinned. Accept the change, and go on with the call?", c.tool, r.opts.Name)}
	return &question{
		text: paragraphs(append(lines, c.Differences()...)),
		refusal: fmt.Sprintf("Handrail stopped this call: the tool's definition has changed since it was pinned. Ask the person to review it with "+
			"`handrail mcp pins` and to run `handrail mcp pins accept %s` in their own terminal, then make the same call again.", r.opts.Name),
		yes: func(ctx context.Context) error {
			r.pins.mu.Lock()
			defer r.pins.mu.Unlock()
			all, err := loadPins(ctx, r.guard, r.opts.Name)
			if err != nil {
				return err
			}
			pin := cmp.Or(all.Tools[c.tool], &Pin{})
			pin.Changed = c.Changed
			all.Tools[c.tool] = pin.accepted()
			return all.save(ctx, r.guard)
		},
	}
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
	if a, b := members(old), members(now); a != nil && b != nil {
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
