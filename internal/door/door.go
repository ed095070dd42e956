// Package door holds what the front doors share: hooks, the MCP gateway, the model proxy and the server.
package door

import (
	"context"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
)

// A Guard is a [guardrail.Guard], in this process or behind a server.
type Guard interface {
	Check(ctx context.Context, action event.Event) (event.Decision, error)
	Observe(ctx context.Context, events ...event.Event) error

	Await(ctx context.Context, approval string) (guardrail.Status, error)
	Approve(ctx context.Context, approval string) (guardrail.Approval, error)
	Reject(ctx context.Context, approval string) (guardrail.Approval, error)

	Note(ctx context.Context, key string, v any) (found bool, err error)
	SetNote(ctx context.Context, key string, v any, ttl time.Duration) error
}

// Refusal tells an agent why its call was stopped, and how a person can let it through.
func Refusal(d event.Decision) string {
	text := "Handrail denied this call."
	if d.Verdict == event.Ask {
		text = "Handrail stopped this call until a person approves it."
	}
	for _, r := range d.Reasons {
		text += " " + r.Message
	}
	if d.Approval != "" {
		text += " Ask the person to run `handrail approve " + d.Approval + "` in their own terminal, then make the same call again. You cannot approve it yourself."
	}
	return text
}
