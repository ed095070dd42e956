package proxy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/store/dialogue"
)

// mostActions bounds the work that one response can cause.
const mostActions = 1024

// A guardError is a failure of the guard, and not of the upstream.
type guardError struct{ error }

// judge decides on each reply's calls, or on its text if it has none, and leaves the bookmarks.
func (x *exchange) judge(ctx context.Context, replies ...*reply) error {
	actions := 0
	for _, r := range replies {
		if len(r.calls) == 0 {
			actions++
		}
		for _, c := range r.calls {
			actions += max(1, len(c.args))
		}
	}
	if actions > mostActions {
		return fmt.Errorf("it has more than %d tool calls", mostActions)
	}
	h := hearing{exchange: x, deadline: time.Now().Add(x.opts.Hold), used: map[string]int{}, left: actions}
	if len(replies) == 1 && !slices.ContainsFunc(replies[0].calls, func(c *call) bool { return c.fault != nil }) {
		b := x.here
		h.hoped, b.Answered = dialogue.Notes{}, len(replies[0].calls) == 0
		x.mark(h.hoped, replies[0], b, true)
	}
	notes := dialogue.Notes{}
	for _, r := range replies {
		b, err := h.settle(ctx, r)
		if err != nil {
			return guardError{err}
		}
		if h.hoped != nil && h.left == 0 {
			return nil
		}
		b.Asked = h.asked
		x.mark(notes, r, b, false)
	}
	if err := x.keeper.Keep(ctx, notes); err != nil {
		return guardError{err}
	}
	return nil
}

// A hearing is the judging of one response.
type hearing struct {
	*exchange
	// deadline ends the wait for a person, for all its calls together.
	deadline time.Time
	// asked is when it last left a question for a person.
	asked time.Time
	used  map[string]int
	// hoped holds the bookmarks as long as all is allowed. The last action that is left takes them along, which saves a write to disk.
	hoped dialogue.Notes
	left  int
}

func (h *hearing) settle(ctx context.Context, r *reply) (bookmark, error) {
	b := h.here
	var read []event.Event
	for _, text := range r.read {
		read = append(read, event.Event{Type: event.Message, Session: b.Session, ID: h.name("hosted", digestOf(text)), Text: text})
	}
	if err := h.opts.Guard.Observe(ctx, read...); err != nil {
		return b, err
	}
	var notices []string
	for _, c := range r.calls {
		if c.fault != nil {
			h.opts.Log.Warn().Str("session", b.Session).Err(c.fault).Msg("stopped a tool call that could not be judged")
			notices = append(notices, fmt.Sprintf("The call to %.80q was not made. Handrail cannot judge it: %v.", c.tool, c.fault))
			continue
		}
		d, err := h.settleCall(ctx, c)
		if err != nil {
			return b, err
		}
		if c.allowed = d.Verdict == event.Allow; !c.allowed {
			c.stoppedAs = d.ID
			notices = append(notices, fmt.Sprintf("The call to %.80q was not made. %s", c.tool, door.Refusal(d)))
		}
	}
	r.notice = strings.Join(notices, "\n\n")
	if len(r.calls) > 0 || strings.TrimSpace(r.text.String()) == "" {
		return b, nil
	}
	d, err := h.decide(ctx, event.Event{Type: event.Answer, ID: h.unused(actionID("answer", b.Digest)), Text: r.text.String(), Sent: r.sent})
	if b.Answered = d.Verdict == event.Allow; !b.Answered {
		r.withheld, r.notice = !r.sent, answerNotice(d, r.sent)
	}
	return b, err
}

// settleCall returns the decision on the first of a call's actions that is stopped, or else on the last.
func (h *hearing) settleCall(ctx context.Context, c *call) (d event.Decision, err error) {
	for _, args := range c.args {
		action := event.Event{Type: event.Action, ID: h.unused(actionID(c.id, h.here.Digest)), Tool: c.tool, Args: args, Held: true}
		if d, err = h.decide(ctx, action); err != nil || d.Verdict != event.Allow {
			break
		}
	}
	return d, err
}

func (h *hearing) unused(id string) string {
	if h.used[id]++; h.used[id] > 1 {
		return fmt.Sprintf("%s#%d", id, h.used[id])
	}
	return id
}

// decide checks an action, and waits for a person if it may.
func (h *hearing) decide(ctx context.Context, action event.Event) (event.Decision, error) {
	action.Session, action.Cwd = h.here.Session, h.cwd
	for {
		d, err := h.check(ctx, action)
		if err != nil || d.Verdict != event.Ask || action.Sent {
			return d, err
		}
		if now := time.Now(); !now.Before(h.deadline) {
			h.asked = now
			return d, nil
		}
		h.opts.Log.Warn().Str("session", d.Session).Msgf("holding a reply: run `handrail approve %s` or `handrail reject %[1]s`", d.Approval)
		switch status, err := h.await(ctx, d.Approval); {
		case err != nil || status == guardrail.Waiting:
			h.asked = time.Now()
			return d, err
		case status != guardrail.Approved:
			reason := event.Reason{Layer: "guard", Rule: "approval", Message: fmt.Sprintf("It needed the person's approval, and that was %s.", status)}
			d.Verdict, d.Approval, d.Reasons = event.Deny, "", append([]event.Reason{reason}, d.Reasons...)
			return d, nil
		}
	}
}

func (h *hearing) check(ctx context.Context, action event.Event) (event.Decision, error) {
	var notes dialogue.Notes
	if h.left--; h.left == 0 {
		notes = h.hoped
	}
	d, err := h.keeper.Check(ctx, action, notes)
	if d.Verdict != event.Allow {
		h.hoped = nil
	}
	return d, err
}

func (h *hearing) await(ctx context.Context, approval string) (guardrail.Status, error) {
	ctx, cancel := context.WithDeadline(ctx, h.deadline)
	defer cancel()
	done, _ := ctx.Value(untilKey{}).(<-chan struct{})
	go func() {
		select {
		case <-done:
			cancel()
		case <-ctx.Done():
		}
	}()
	return h.opts.Guard.Await(ctx, approval)
}

// answerNotice leaves out the reasons for withholding an answer, since they may quote it to the very reader whom it is kept from.
func answerNotice(d event.Decision, sent bool) string {
	if !sent {
		return fmt.Sprintf("Handrail withheld this answer. Whoever runs this agent can see why with `handrail log --session %s`.", d.Session)
	}
	return door.Explained("Handrail objects to the answer above.", d)
}
