package event_test

import (
	"strings"
	"testing"

	"github.com/handrail/handrail/event"
)

func TestSessionNamesThatAStoreCouldConfuse(t *testing.T) {
	for name, valid := range map[string]bool{"a\x00b": false, "a\xffb": false, "café 1": true, "a\uFFFDb": true, "": true} {
		e := event.Event{Type: event.Request, Session: name, Text: "Hello", Intent: &event.Intent{}}
		if err := e.Validate(); (err == nil) != valid || err != nil && !strings.Contains(err.Error(), "name of a session") {
			t.Errorf("session %q: %v", name, err)
		}
	}
}
