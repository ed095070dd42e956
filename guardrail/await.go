package guardrail

import (
	"context"
	"errors"
	"time"
)

// A Status is how far an approval has come.
type Status string

// The statuses.
const (
	Waiting  Status = "waiting"
	Approved Status = "approved"
	Rejected Status = "rejected"
	// Expired is also the status of an approval that was withdrawn, or never existed.
	Expired Status = "expired"
)

// Await waits until an approval is settled, or until ctx ends, when it is still [Waiting].
// Once it is [Approved], the same action passes its next check.
func (g *Guard) Await(ctx context.Context, id string) (Status, error) {
	// Another process or replica may answer, so the store is the only place to look.
	const shortest, longest = 10 * time.Millisecond, 250 * time.Millisecond
	for pause := shortest; ; pause = min(2*pause, longest) {
		a, err := g.Approval(context.WithoutCancel(ctx), id)
		if errors.Is(err, ErrNoApproval) {
			return Expired, nil
		} else if err != nil || a.Status != Waiting {
			return a.Status, err
		}
		select {
		case <-ctx.Done():
			return Waiting, nil
		case <-time.After(pause):
		}
	}
}
