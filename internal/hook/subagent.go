package hook

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/door"
)

// A parent is the agent that started a sub-agent.
type parent struct {
	Session string `json:"session"`
	Agent   string `json:"agent"`
}

// delegate hands a sub-agent its parent's authority, narrowed by the policy's role of its type, if there is one.
func (p *payload) delegate(ctx context.Context, guard door.Guard) error {
	if p.agent == "" {
		return nil
	}
	var from parent
	if _, err := guard.Note(ctx, noteKey("parent", p.agent), &from); err != nil {
		return err
	}
	// One that is resumed keeps its parent.
	if from.Session != p.session {
		from = parent{Session: p.session}
		if _, err := guard.Note(ctx, noteKey("spawner", p.session), &from.Agent); err != nil {
			return err
		}
		if err := guard.SetNote(ctx, noteKey("parent", p.agent), from, sessionMemory); err != nil {
			return err
		}
	}
	return guard.Observe(ctx, p.delegation(from.Agent))
}

// delegation returns the event of a sub-agent's start. The policy need not have a role for every type.
func (p *payload) delegation(from string) event.Event {
	return event.Event{Type: event.Delegate, Session: p.session, Agent: from, To: event.Names{p.agent}, Role: p.role + "?", Cwd: p.cwd}
}

// noteSpawner remembers that a sub-agent is about to start another, since no host
// says whose a new sub-agent is. In doubt it is thus the one with less authority.
func (p *payload) noteSpawner(ctx context.Context, guard door.Guard) error {
	if p.agent == "" || !spawns(p.tool) {
		return nil
	}
	return guard.SetNote(ctx, noteKey("spawner", p.session), p.agent, 30*time.Second)
}

func spawns(tool string) bool {
	return tool == "Agent" || tool == "Task" || strings.HasSuffix(tool, "spawn_agent")
}

// findParent moves an event to its parent's session, if it is from a sub-agent of Cursor that has a conversation of its own.
func (p *payload) findParent(ctx context.Context, guard door.Guard) error {
	if p.host != Cursor || p.agent != "" {
		return nil
	}
	var from parent
	found, err := guard.Note(ctx, noteKey("parent", p.session), &from)
	if found {
		p.agent, p.session = p.session, cmp.Or(from.Session, p.session)
	}
	return err
}
