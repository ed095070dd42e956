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
