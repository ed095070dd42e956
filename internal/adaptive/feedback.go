package adaptive

import "context"

// A Cause names a learned check that stopped a step. It holds nothing of the step.
type Cause struct {
	// Entry is the ID of a memory entry, and Check the check's string.
	Entry string `json:"entry"`
	Check string `json:"check"`
}

// Feedback tells memory what a person made of a stop. It needs no model, and must not be called inside a store transaction.
func (l *Layer) Feedback(ctx context.Context, session string, causes []Cause, approved bool) error {
	return nil
}
