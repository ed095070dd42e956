package memory

import (
	"context"

	"github.com/handrail/handrail/event"
)

// A Key is an action stepped back from its particulars. It names no path, recipient or secret.
type Key struct {
	// Class is that of the action's weightiest effect. Only keys of one class are compared.
	Class event.Class
	// Sentence and Command restate the action, in words and as a call.
	Sentence, Command string
	// Worded is set when a model wrote the key, because the effects were not known.
	Worded bool
}

func (k Key) String() string { return k.Sentence + " | " + k.Command }

// A Model answers instructions about data with a reply that fits a JSON schema.
type Model interface {
	Ask(ctx context.Context, instructions, data string, schema []byte, reply any) (event.Usage, error)
}
