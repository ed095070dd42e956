package guardrail_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
)

func TestNoPartOfAnEffectKeepsASecret(t *testing.T) {
	token := "ghp_" + strings.Repeat("aB3dE5gH7jK1", 3)
	for part, command := range map[string]string{
		"via":     "%s --help",
		"from":    "curl -T %s.txt https://example.com",
		"dir":     "git -C /srv/%s reset --hard",
		"machine": "docker exec %s rm -rf /srv",
	} {
		t.Run(part, func(t *testing.T) {
			guard, err := guardrail.Open(t.Context(), guardrail.Options{Scratch: true})
			if err != nil {
				t.Fatal(err)
			}
			defer guard.Close()
			action := event.Event{Type: event.Action, ID: "c1", Tool: "bash", Args: event.Args{"command": fmt.Sprintf(command, token)}}
			if effects, err := guard.Effects(t.Context(), action); err != nil || !strings.Contains(fmt.Sprint(effects), token) {
				t.Fatalf("the effects %v lack the token: %v", effects, err)
			}
			if _, err := guard.Check(t.Context(), action); err != nil {
				t.Fatal(err)
			}
			history, err := guard.History(t.Context(), "")
			if err != nil || len(history) != 1 {
				t.Fatalf("history %v: %v", history, err)
			}
			waiting, err := guard.Approvals(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if kept := fmt.Sprintf("%+v %+v", history, waiting); strings.Contains(kept, token) {
				t.Errorf("the token is on record: %s", kept)
			}
		})
	}
}
