// Package ablate lets experiments open a guard with a layer left out. It is
// internal so that no program can do that by accident.
package ablate

import "context"

// A Setup says how a guard differs from the real one.
type Setup struct {
	NoGate, NoChecks bool
	// Paper runs AGrail as published. It implies NoGate.
	Paper bool
}

type key struct{}

// With returns a context in which guardrail.Open applies the setup.
func With(ctx context.Context, s Setup) context.Context { return context.WithValue(ctx, key{}, s) }

// From returns the context's setup. The zero Setup is the real guard.
func From(ctx context.Context) Setup {
	s, _ := ctx.Value(key{}).(Setup)
	s.NoGate = s.NoGate || s.Paper
	return s
}
