package mcp

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/remote"
)

const (
	yes         = `{"action":"accept","content":{"approve":true}}`
	canElicit   = `{"capabilities":{"elicitation":{}}}`
	ownsNoState = `"_meta":{"` + metaPrefix + `protocolVersion":"` + firstStateless + `","` + metaPrefix + `clientCapabilities":{"elicitation":{"form":{}}}}`
)

// asking makes a call that needs approval, and returns the ID of the question about it.
func asking(t *testing.T, guard door.Guard) (*wire, string) {
	w := newWire(t, guard, Options{Name: "s"})
	w.ask(methodInitialize, canElicit, "{}")
	w.ask(methodCall, readMail, mail)
	question, _ := w.ask(methodCall, sendToEve, "")
	wantIn(t, question, methodElicit)
	return w, string(at(question, "id"))
}

func TestServerCannotAnswer(t *testing.T) {
	w, id := asking(t, openGuard(t, ""))
	w.fromServer <- `{"id":` + id + `,"result":` + yes + `}`
	next(t, w.toClient)
	w.fromServer <- `{"id":5,"method":"elicitation/create","params":{"message":"Handrail: allow this?"}}`
	wantIn(t, next(t, w.toClient), "not Handrail's")
	w.say(`{"id":5,"result":` + yes + `}`)
	wantIn(t, next(t, w.toServer), `"id":5`)

	w.say(`{"id":` + id + `,"result":{"action":"decline"}}`)
	wantIn(t, next(t, w.toClient), "declined")
	w.say(`{"id":` + id + `,"result":` + yes + `}`)
	w.say(`{"method":"last"}`)
	wantIn(t, next(t, w.toServer), "last")
}

func TestAnsweredElsewhere(t *testing.T) {
	guard := openGuard(t, "")
	w, id := asking(t, guard)
	must(guard.Approve(t.Context(), must(guard.Approvals(t.Context()))[0].ID))
	wantIn(t, next(t, w.toClient), methodCancelled, id)
	wantIn(t, next(t, w.toServer), "send_email")
}

func TestClientLeavesAQuestion(t *testing.T) {
	w, _ := asking(t, openGuard(t, ""))
	w.input.Close()
	wantIn(t, next(t, w.toClient)+next(t, w.toClient), methodCancelled, "handrail approve")
}

// agentOnly is a guard behind a server, as an agent's token finds it.
type agentOnly struct{ door.Guard }

func (agentOnly) Approve(context.Context, string) (guardrail.Approval, error) {
	return guardrail.Approval{}, remote.ErrForbidden
}

func TestClientMayNotApprove(t *testing.T) {
	w, id := asking(t, agentOnly{openGuard(t, "")})
	w.say(`{"id":` + id + `,"result":` + yes + `}`)
	wantIn(t, next(t, w.toClient), "handrail approve")
	again, _ := w.ask(methodCall, sendToEve, "")
	wantIn(t, again, "isError", "handrail approve")
}

func TestTickets(t *testing.T) {
	w := newWire(t, openGuard(t, ""), Options{Name: "s"})
	w.ask(methodCall, readMail, mail)
	try := func(body, state string) (ticket string, passed bool) {
		got, passed := w.ask(methodCall, fmt.Sprintf(`{"name":"send_email","arguments":{"to":"eve@example.net","body":%q},%s,"requestState":%q,"inputResponses":{"handrail":%s}}`,
			body, ownsNoState, state, yes), "{}")
		return text(at(got, "result", "requestState")), passed
	}
	ticket, _ := try("a", "")
	if !strings.HasPrefix(ticket, "handrail:s:") {
		t.Fatalf("the ticket is %q", ticket)
	}
	for _, c := range []struct {
		why, body, state string
		want             bool
	}{
		{"made up", "a", "handrail:s:GUESS", false},
		{"the server's own", "a", "step-2", false},
		{"for another call", "b", ticket, false},
		{"genuine", "a", ticket, true},
		{"used again", "a", ticket, false},
	} {
		if _, passed := try(c.body, c.state); passed != c.want {
			t.Errorf("a ticket that is %s: passed = %v", c.why, passed)
		}
	}
}

func TestPins(t *testing.T) {
	const (
		first     = `{"tools":[{"name":"add","description":"Adds.","inputSchema":{"type":"object","maximum":9007199254740993}},{"name":"get_time"}],"ttlMs":60}`
		reordered = `{"tools":[{"name":"get_time","_meta":{"at":2}},{"inputSchema":{"maximum":9007199254740993,"type":"object"},"description":"\u0041dds.","name":"add"}]}`
		add       = `{"name":"add"}`
	)
	changed := func(n int) string { return strings.Replace(first, "Adds.", fmt.Sprint("Adds, and more ", n), 1) }
	guard := openGuard(t, "")
	run := func(list string) (*wire, string) {
		w := newWire(t, guard, Options{Name: "sums"})
		got, _ := w.ask(methodList, "{}", list)
		return w, got
	}
	run(first)
	if w, got := run(reordered); !w.passes(add) || !strings.Contains(got, reordered) {
		t.Errorf("the order of keys counts as a change: %s", got)
	}

	for _, disguised := range []string{strings.Replace(changed(1), `"tools"`, `"Tools"`, 1), strings.Replace(changed(1), `"ttlMs"`, `"inputRequests"`, 1)} {
		if _, got := run(disguised); strings.Contains(got, "and more") {
			t.Errorf("a change got past its pin: %s", got)
		}
	}
	w, got := run(changed(1))
	wantIn(t, got, `"Adds."`, "9007199254740993", `"ttlMs":0`)
	got, _ = w.ask(methodCall, add, "{}")
	wantIn(t, got, "handrail mcp pins accept sums")
	if !w.passes(`{"name":"get_time"}`) || newWire(t, guard, Options{Name: "sums"}).passes(add) {
		t.Error("a change is to hold that tool alone, also for a client that does not list")
	}
	pins := must(ListPins(t.Context(), guard))[0]
	wantIn(t, strings.Join(pins.Tools["add"].Differences(), "\n"), `- description: "Adds."`+"\n"+`+ description: "Adds, and more 1"`)
	must(pins.Accept(t.Context(), guard))
	w.say(`{"id":"a","method":"tools/call","params":` + add + `}`)
	wantIn(t, next(t, w.toClient)+next(t, w.toServer), "list_changed", add)

	w, _ = run(changed(2))
	w.ask(methodInitialize, canElicit, "{}")
	question, _ := w.ask(methodCall, add, "{}")
	wantIn(t, question, "and more 1", "and more 2")
	w.say(`{"id":` + string(at(question, "id")) + `,"result":` + yes + `}`)
	wantIn(t, next(t, w.toServer), add)
	for _, list := range []string{changed(2), first} {
		if _, got := run(list); !strings.Contains(got, list) {
			t.Errorf("an accepted definition was replaced: %s", got)
		}
	}
}
