package hook

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/door"
)

// recordPast records what a session of Claude Code read before the guard knew it: it
// may be a fork, or older than the hook. An agent can write to its transcript, so
// the requests in it carry no authority and are left out.
func (p *payload) recordPast(ctx context.Context, guard door.Guard) error {
	if p.host != Claude || p.transcript == "" {
		return nil
	}
	key := noteKey("known", p.session)
	if known, err := guard.Note(ctx, key, new(bool)); known || err != nil {
		return err
	}
	if p.stage != sessionStart || p.source != "startup" && p.source != "clear" {
		// A fork's transcript is written a moment after its first prompt, so an empty one is tried again.
		events := readPast(p.transcript)
		if len(events) == 0 {
			return nil
		}
		if past := p.dataIn(events); len(past) > 0 {
			if err := guard.Observe(ctx, past...); err != nil {
				return err
			}
		}
	}
	return guard.SetNote(ctx, key, true, sessionMemory)
}

func readPast(transcript string) []event.Event {
	f, err := os.Open(transcript)
	if err != nil {
		return nil
	}
	defer f.Close()
	events, _ := ReadTranscript(f, "") // what came before a faulty line still counts
	return events
}

// dataIn returns the newest results and messages among events, about as much as a model's context holds.
func (p *payload) dataIn(events []event.Event) (past []event.Event) {
	remote := map[string]bool{}
	for i := range events {
		if e := &events[i]; e.Type == event.Action {
			remote[e.ID] = strings.HasPrefix(e.Tool, "mcp__") || strings.HasPrefix(e.Tool, "Web")
		}
	}
	room := 4 << 20
	for _, e := range slices.Backward(events) {
		if e.Type != event.Result && e.Type != event.Message || e.Text == "" || len(e.Text) > room {
			continue
		}
		// The result of a call that the guard did not see counts as coming from beyond the machine.
		if room -= len(e.Text); !remote[e.ID] {
			e.Type = event.Message
		}
		e.Session, e.Agent = p.session, ""
		past = append(past, e)
	}
	slices.Reverse(past)
	return past
}
