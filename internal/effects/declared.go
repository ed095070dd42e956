package effects

import (
	"cmp"
	"errors"
	"fmt"
	"path"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/effects/sql"
)

// A Declaration is a policy's word on what a tool does. A tool with several effects has several.
type Declaration struct {
	// Name is a glob over the tool's name.
	Name  string      `yaml:"name"`
	Class event.Class `yaml:"class"`
	Kind  event.Kind  `yaml:"kind"`
	// Target is the argument that names the resources.
	Target string      `yaml:"target"`
	Data   event.Data  `yaml:"data"`
	Reach  event.Reach `yaml:"reach"`
	// Undo defaults to reversible for a read or fetch, else to costly.
	Undo *event.Undo `yaml:"undo"`
	// Shell and SQL name an argument that holds such text, in place of a class.
	Shell string `yaml:"shell"`
	SQL   string `yaml:"sql"`
}

// Validate reports what makes a declaration unusable.
func (d *Declaration) Validate() error {
	if _, err := path.Match(d.Name, ""); err != nil || d.Name == "" {
		return fmt.Errorf("a tool needs a name or a glob over names, not %q", d.Name)
	}
	if d.Class == "" && d.Shell == "" && d.SQL == "" {
		return errors.New(`a tool needs a "class", or the argument that holds its "shell" or "sql" text`)
	}
	return nil
}

func (c *call) declared() (found bool) {
	for i := range c.env.Tools {
		d := &c.env.Tools[i]
		if ok, _ := path.Match(d.Name, c.tool); !ok {
			continue
		}
		found = true
		if d.Shell != "" {
			c.shell(c.args[d.Shell])
		}
		if d.SQL != "" {
			c.Effects = append(c.Effects, sql.Effects(c.text(d.SQL))...)
		}
		if d.Class != "" {
			c.apply(d)
		}
	}
	return found
}

func (c *call) apply(d *Declaration) {
	c.Opaque = true
	c.Verb, c.Acts = verbOf(nameWords(c.tool))
	args := sortArgs(c.args)
	e := event.Effect{Class: d.Class, Kind: d.Kind, Data: d.Data, Reach: d.Reach, Undo: event.Costly, Content: args.content}
	if d.Undo != nil {
		e.Undo = *d.Undo
	} else if d.Class == event.Read || d.Class == event.Fetch {
		e.Undo = event.Reversible
	}
	addressed := d.Class == event.Send || d.Class == event.Pay || d.Class == event.Grant
	targets := valuesOf(c.args[d.Target])
	switch {
	case d.Target == "" && addressed && len(args.recipients) > 0:
		targets, e.Kind = args.recipients, event.Recipient
	case d.Target == "" && len(args.urls) > 0:
		targets, e.Kind = args.urls, event.URL
	case d.Target == "" && d.Kind == event.Path:
		targets = args.paths
	case d.Kind == "" && d.Class == event.Fetch:
		e.Kind = event.URL
	case d.Kind == "" && addressed && len(targets) > 0:
		e.Kind = event.Recipient
	}
	e.Kind = cmp.Or(e.Kind, event.Object)
	if len(targets) == 0 {
		targets = []string{args.object}
	}
	for _, target := range targets {
		if e.Kind == event.Path {
			c.addPath(target, e)
			continue
		}
		e.Resource = target
		c.add(e)
	}
}
