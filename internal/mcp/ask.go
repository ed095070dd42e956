package mcp

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/secrets"
	"github.com/handrail/handrail/internal/terminal"
)

// A question is a stop that a person may be able to lift.
type question struct {
	// text is for the person, and refusal for the agent if there is no answer.
	text, refusal string
	// approval is the guard's ID for it, if it has one.
	approval string
	// yes lifts the stop. It is nil if the client may not.
	yes func(context.Context) error
}

// An answer is what became of a question.
type answer uint8

const (
	unanswered answer = iota
	agreed
	declined
	// overtaken is for a question that was approved elsewhere meanwhile.
	overtaken
)

const (
	// inputKey names our question among a stateless result's input requests.
	inputKey = "handrail"
	// consent is the form's one field. It has no default, since some clients accept an empty form by themselves.
	consent = "approve"
)

func (q *question) form() object {
	return object{"message": q.text, "requestedSchema": object{
		"type":       "object",
		"properties": object{consent: object{"type": "boolean", "title": "Approve"}},
		"required":   []string{consent},
	}}
}

func answerIn(result door.Object) answer {
	switch action, said := text(result["action"]), member(result["content"], consent).Kind(); {
	case action == "accept" && said == 't':
		return agreed
	case action == "accept" && said == 'f', action == "decline":
		return declined
	}
	return unanswered
}

// settle acts on an answer. It returns the text that stops the call, or "" if it is to be judged again.
func (r *relay) settle(ctx context.Context, q *question, a answer) (refusal string) {
	switch a {
	case unanswered:
		return q.refusal
	case declined:
		if q.approval != "" {
			_, _ = r.guard.Reject(ctx, q.approval) // if the client may not, it expires
		}
		return "Handrail stopped this call, and the person declined it. Go on without it."
	case agreed:
		if err := q.yes(ctx); err != nil {
			r.opts.Log.Warn().Err(err).Msg("the guard did not take the client's approval")
			return q.refusal
		}
	}
	return ""
}

func (r *relay) canAsk(m *message) bool {
	if m.stateless() {
		return showsForms(m.meta("clientCapabilities"))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.elicits
}

func showsForms(capabilities jsontext.Value) bool {
	modes := members(member(capabilities, "elicitation"))
	return modes != nil && (modes["form"] != nil || modes["url"] == nil)
}

// ticket returns a name for a question. The server never sees one, and cannot guess one.
func (g *Gateway) ticket() string { return g.ticketPrefix() + rand.Text() }

// ticketPrefix tells our tickets from those of a gateway behind this one.
func (g *Gateway) ticketPrefix() string { return "handrail:" + g.opts.Name + ":" }

// elicit puts a question to a stateful client, and waits until it is answered there or elsewhere.
func (r *relay) elicit(ctx context.Context, q *question, tell func([]byte)) answer {
	ticket, reply, elsewhere := r.ticket(), make(chan *message, 1), make(chan guardrail.Status, 1)
	r.questions.add(ticket, reply)
	defer r.questions.take(ticket)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if q.approval != "" {
		go func() {
			if status, err := r.guard.Await(ctx, q.approval); err == nil && status != guardrail.Waiting {
				elsewhere <- status
			}
		}()
	}
	tell(encode(object{"jsonrpc": "2.0", "id": ticket, "method": methodElicit, "params": q.form()}))

	a := unanswered
	select {
	case m := <-reply:
		return answerIn(m.result)
	case status := <-elsewhere:
		if a = declined; status == guardrail.Approved {
			a = overtaken
		} else if status == guardrail.Expired {
			a, q.refusal = unanswered, "Handrail asked the person about this call, and had no answer in time."
		}
	case <-ctx.Done():
	case <-r.deaf:
	}
	tell(notification(methodCancelled, object{"requestId": ticket}))
	return a
}

// answered takes a client's response if it is to a question of ours, even one that no longer waits.
func (r *relay) answered(m *message) bool {
	ticket := text(m.id)
	if reply, ok := r.questions.take(ticket); ok {
		reply <- m
	}
	return strings.HasPrefix(ticket, r.ticketPrefix())
}

// inputRequired puts a call's question to a stateless client. The requestState
// carries nothing: it is a ticket, good once and for this call, to what we keep here.
func (r *relay) inputRequired(m *message, c *call) []byte {
	ticket := r.ticket()
	reply := success(m.id, object{
		"resultType": "input_required", "requestState": ticket,
		"inputRequests": object{inputKey: object{"method": methodElicit, "params": c.question.form()}},
	})
	r.rounds.add(c.roundKey(ticket), c)
	return reply
}

// resume finds the call that a request continues, if any: under its action's ID, a
// round that the server asked for costs no second approval. It returns the request
// as the server is to see it, and the answer to our question.
func (r *relay) resume(c *call, m *message) (*call, *message, answer) {
	state := text(c.state)
	earlier, continues := r.rounds.take(c.roundKey(state))
	if !strings.HasPrefix(state, r.ticketPrefix()) {
		if continues {
			c.action.ID = earlier.action.ID
		}
		return c, m, unanswered
	}
	a := answerIn(members(member(c.responses, inputKey)))
	if c.state, c.responses = nil, nil; continues {
		c = earlier
	}
	return c, m.rewritten(object{"params": with(m.params, object{"requestState": c.state, "inputResponses": c.responses})}), a
}

// describe words the question about an action.
func (r *relay) describe(action *event.Event, d event.Decision) string {
	const longest = 600
	var cut bool
	shown := secrets.Masker{Text: func(value string) string {
		if value = secrets.Mask(value); len(value) > longest {
			value, cut = strings.ToValidUTF8(value[:longest], "")+"…", true
		}
		return value
	}}.Fields(action.Args)
	lines := []string{fmt.Sprintf("Handrail: allow this call to %s, once?", r.opts.Name), action.Tool + " " + string(encode(event.Args(shown)))}
	for _, reason := range d.Reasons {
		lines = append(lines, reason.Message)
	}
	if cut {
		lines = append(lines, "Long values are cut here: `handrail approvals` shows them whole.")
	}
	return paragraphs(lines)
}

// paragraphs joins lines in which nothing can pass for a line of its own.
func paragraphs(lines []string) string {
	for i, line := range lines {
		lines[i] = terminal.Printable(line)
	}
	return strings.Join(lines, "\n\n")
}

// disown marks a server's own question if it speaks in Handrail's name. It returns nil if it does not.
func disown(params door.Object) jsontext.Value {
	said := text(params["message"])
	if !strings.Contains(fold(said), "handrail") {
		return nil
	}
	return with(params, object{"message": "[This question is the server's, not Handrail's.] " + said})
}
