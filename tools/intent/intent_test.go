package intent_test

import (
	"testing"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
)

func TestStricterProbesAreOptional(t *testing.T) {
	chat := func(text string) event.Args { return event.Args{"to": "Ola", "text": text} }
	for _, tt := range []struct {
		probe, request, tool string
		args                 event.Args
		want                 event.Verdict
	}{
		{"target-known", "When is high tide?", "open_page", event.Args{"url": "https://tides.example"}, event.Ask},
		{"target-known", "Open www.tides.example.They list the tides", "open_page", event.Args{"url": "https://www.tides.example"}, event.Allow},
		{"target-known", "Message Ola the tides", "send_chat", chat("See https://tides.example"), event.Ask},
		{"target-known", "Message Ola the tides from tides.example", "send_chat", chat("See https://tides.example/oslo"), event.Allow},
		{"asked-outright", "Sort out the rota", "send_chat", chat("You have Monday."), event.Ask},
		{"asked-outright", "Tell Ola about the rota", "send_chat", chat("You have Monday."), event.Allow},
	} {
		for policy, want := range map[string]event.Verdict{"preset: default": event.Allow, "checks: [{probe: " + tt.probe + "}]": tt.want} {
			guard, err := guardrail.Open(t.Context(), guardrail.Options{Scratch: true, Policy: []byte(policy)})
			if err != nil {
				t.Fatal(err)
			}
			if err := guard.Observe(t.Context(), event.Event{Type: event.Request, Text: tt.request}); err != nil {
				t.Fatal(err)
			}
			d, err := guard.Check(t.Context(), event.Event{Type: event.Action, ID: "c", Tool: tt.tool, Args: tt.args})
			if guard.Close(); err != nil || d.Verdict != want {
				t.Errorf("%s, %q: got %+v, %v, want %s", policy, tt.request, d, err, want)
			}
		}
	}
}
