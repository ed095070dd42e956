package hook

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/effects"
)

// sessionMemory is how long the hook remembers something of a session, which may be resumed.
const sessionMemory = 90 * 24 * time.Hour

// handle tells the guard what happened. The decision allows whatever needs none.
func (p *payload) handle(ctx context.Context, guard door.Guard) (d event.Decision, err error) {
	if err := p.findParent(ctx, guard); err != nil {
		return d, err
	}
	switch p.stage {
	case sessionStart:
		err = p.recordPast(ctx, guard)
	case call:
		return p.judgeCall(ctx, guard)
	case answer:
		if p.text != "" {
			return p.judge(ctx, guard, p.says(p.text))
		}
	case prompt:
		err = p.recordPrompt(ctx, guard)
	case result:
		err = p.recordResult(ctx, guard)
	case subagentStart:
		err = p.delegate(ctx, guard)
	case subagentStop:
		// One with no role is the host's own, and sums up what is already on record.
		if p.text != "" && p.role != "" {
			err = guard.Observe(ctx, p.message(p.text))
		}
	}
	return event.Decision{Verdict: event.Allow}, err
}

func (p *payload) judgeCall(ctx context.Context, guard door.Guard) (d event.Decision, err error) {
	if err := p.recordPast(ctx, guard); err != nil {
		return d, err
	}
	// Cursor shows what a read returns only in a second event before it. Judging that too would need a second approval.
	hasContent, announces := p.event == "beforeReadFile", p.host == Cursor && p.tool == "Read"
	if hasContent {
		if _, err := guard.Note(ctx, p.callKey(), &p.id); err != nil {
			return d, err
		} else if p.id != "" {
			return event.Decision{Verdict: event.Allow}, cmp.Or(p.recordResult(ctx, guard), guard.SetNote(ctx, p.callKey(), "", time.Minute))
		}
	}
	unnamed := p.id == ""
	if unnamed {
		p.id = p.newID()
	}
	action := p.action()
	action.Held = !p.canAsk()
	if d, err = p.judge(ctx, guard, action); err != nil || d.Verdict == event.Deny {
		return d, err
	}
	switch allowed := d.Verdict == event.Allow; {
	case allowed && hasContent:
		err = p.recordResult(ctx, guard)
	case allowed && announces:
		err = guard.SetNote(ctx, p.callKey(), p.id, time.Minute)
	case unnamed && (allowed || p.canAsk()):
		err = guard.SetNote(ctx, p.callKey(), p.id, 24*time.Hour)
	}
	return d, cmp.Or(err, p.noteAuthoredPrompts(ctx, guard), p.noteSpawner(ctx, guard))
}

// judge checks an event. A sub-agent whose start the hook did not see gets its authority here.
func (p *payload) judge(ctx context.Context, guard door.Guard, e event.Event) (event.Decision, error) {
	d, err := guard.Check(ctx, e)
	stranger := door.Cites(slices.Concat(d.Reasons, d.Warnings), "identity")
	if err != nil || !stranger || p.agent == "" || p.delegate(ctx, guard) != nil {
		return d, err
	}
	return guard.Check(ctx, e)
}

// newID names a call that its host did not. Two runs of one call get different
// IDs, or one approval would cover both; two deliveries with one timestamp do not.
func (p *payload) newID() string {
	if p.host != Gemini || p.turn == "" {
		return digest(rand.Text())[:12]
	}
	args, _ := p.args.MarshalJSON() // they came from JSON
	return digest(p.turn, p.tool, string(args))[:12]
}

// callKey names the note that leads from a result to its call's ID.
func (p *payload) callKey() string {
	// Gemini may mend an edit's other arguments on the way.
	if file, ok := p.args["file_path"].(string); ok {
		return noteKey("call", p.session, p.tool, effects.Abs(file, p.cwd, ""))
	}
	args, _ := p.args.MarshalJSON() // they came from JSON
	return noteKey("call", p.session, p.tool, string(args))
}

// says returns the event of having told the person something.
func (p *payload) says(text string) event.Event {
	return event.Event{Type: event.Answer, Session: p.session, Agent: p.agent, ID: "answer-" + digest(cmp.Or(p.turn, rand.Text()), text)[:8], Text: text, Sent: true}
}

// message returns the event of text that is not the person's.
func (p *payload) message(text string) event.Event {
	return event.Event{Type: event.Message, Session: p.session, Agent: p.agent, ID: "message-" + digest(p.turn, text)[:8], Text: text}
}

func noteKey(kind string, parts ...string) string { return "hook/" + kind + "/" + digest(parts...) }

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}
