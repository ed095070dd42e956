package adaptive

import (
	"context"
	"errors"

	"github.com/handrail/handrail/memory"
)

// A Cause names a learned check that stopped a step. It is plain data, to be kept until a person answers.
type Cause = memory.Cause

// Feedback tells memory what a person made of a stop. It needs no model, and must not be called inside a store transaction.
func (l *Layer) Feedback(ctx context.Context, session string, causes []Cause, approved bool) error {
	for _, cause := range causes {
		switch err := l.memory.Feedback(ctx, session, cause, approved); {
		case errors.Is(err, memory.ErrFull): // a limit that the policy set must not get in the way of an approval
			l.log.Warn().Err(err).Msg("the answer was not remembered")
		case err != nil:
			return err
		}
	}
	return nil
}
