package guardrail

import (
	"errors"
	"testing"

	"github.com/handrail/handrail/event"
)

func TestOptionalRole(t *testing.T) {
	g, err := Open(t.Context(), Options{Scratch: true, Policy: []byte("roles:\n  reader: {classes: [read]}\n")})
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	if err := g.Delegate(t.Context(), "s", "", "a", "writer"); !errors.Is(err, ErrRefused) {
		t.Errorf("an unknown role got %v", err)
	}
	for role, want := range map[string]event.Verdict{"reader?": event.Deny, "writer?": event.Allow, "?": event.Allow} {
		if err := g.Delegate(t.Context(), role, "", "a", role); err != nil {
			t.Fatal(err)
		}
		write := event.Event{Type: event.Action, Session: role, Agent: "a", ID: "1", Tool: "bash", Args: event.Args{"command": "touch new.txt"}, Cwd: t.TempDir()}
		if d, err := g.Check(t.Context(), write); err != nil || d.Verdict != want {
			t.Errorf("%s: got %+v, %v", role, d, err)
		}
	}
}
