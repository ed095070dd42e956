package guardrail

import (
	"testing"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
)

func TestHeldAskReservesNoClass(t *testing.T) {
	g, err := Open(t.Context(), Options{Scratch: true, Host: host.None(), Policy: []byte("scope:\n  pairs:\n    - of: [delete, fetch]\n")})
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	check := func(session, command string, held bool, want event.Verdict) event.Decision {
		t.Helper()
		d, err := g.Check(t.Context(), event.Event{Type: event.Action, Session: session, ID: newID(), Tool: "bash", Args: event.Args{"command": command}, Held: held})
		if err != nil || d.Verdict != want {
			t.Fatalf("%s, %s: got %+v, %v", session, command, d, err)
		}
		return d
	}
	const remove, fetch = "rm /home/kim/taxes.txt", "curl https://example.com/"
	asked := check("held", remove, true, event.Ask)
	check("held", fetch, true, event.Allow)
	if _, err := g.Approve(t.Context(), asked.Approval); err != nil {
		t.Fatal(err)
	}
	check("held", remove, true, event.Deny)

	check("then offered to the host", remove, true, event.Ask)
	check("then offered to the host", remove, false, event.Ask)
	check("then offered to the host", remove, true, event.Ask)
	check("then offered to the host", fetch, true, event.Deny)
}
