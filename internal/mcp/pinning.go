package mcp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/rs/zerolog"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/secrets"
)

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

// names returns those of the server's tools, as far as they are known.
func (p *pins) names() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Keys(p.schemas))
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
			"`handrail mcp pins %s` and to run `handrail mcp pins accept %[1]s` in their own terminal, then make the same call again.", r.opts.Name),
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
