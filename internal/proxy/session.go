package proxy

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/store/dialogue"
)

// retryWithin leaves time for an approval to be given, and then used.
const retryWithin = 2 * time.Hour

// A bookmark is the note that the proxy leaves with each reply, to find the session when the conversation comes back.
type bookmark struct {
	dialogue.Place
	// Tools identifies the tool definitions that the session has.
	Tools string `json:"tools,omitempty"`
	// Calls is set if the client was given calls to run, and Answered if the reply was an allowed answer.
	Calls    bool `json:"calls,omitzero"`
	Answered bool `json:"answered,omitzero"`
	// Asked is when a person was asked about the reply, if they were.
	Asked time.Time `json:"asked,omitzero"`
	// Owed are the stopped calls of a stored response, for which the provider will want results.
	Owed []owed `json:"owed,omitempty"`
}

type owed struct {
	Kind   string `json:"kind"`
	ID     string `json:"id"`
	Action string `json:"action,omitempty"`
}

// An exchange is one request for a reply, and the session that it belongs to.
type exchange struct {
	*Proxy
	client
	history
	streams bool
	// seed starts every digest, so that none can be guessed, or match another client's.
	seed digest
	// chain[i] identifies all that comes before items[i].
	chain []digest
	// before is the bookmark of the stored history.
	before bookmark
	// here is the bookmark of this request.
	here bookmark
}

func (x *exchange) key(kind string, d digest) string {
	return "proxy/" + kind + "/" + x.seed.then(d).String()
}

// recall finds the history that the provider has stored.
func (x *exchange) recall(ctx context.Context) (err error) {
	if x.stored != "" {
		_, err = x.opts.Guard.Note(ctx, x.key("stored", digestOf(x.stored)), &x.before)
	}
	return err
}

// open finds the session, and tells it what is new.
func (x *exchange) open(ctx context.Context) error {
	x.chain = make([]digest, len(x.items)+1)
	x.chain[0] = x.seed.then(digestOf(x.stored + x.before.Digest))
	for i := range x.items {
		x.chain[i+1] = x.chain[i].then(x.own[i])
	}
	x.here.Tools = x.seed.then(digestOf(string(x.tools.raw))).String()
	m, err := x.find(ctx)
	if err != nil {
		return err
	}
	x.here.Place, err = x.keeper.Continue(ctx, x.turn(m))
	if errors.Is(err, guardrail.ErrNoSession) {
		x.here.Place, err = x.keeper.Continue(ctx, x.turn(match{}))
	}
	return err
}

// A match is the latest point in a history that the proxy knows. The zero match is none.
type match struct {
	bookmark
	// next is the first item after that point.
	next int
	// whole is set if all before it is just as the proxy saw it, and rewritten if the reply that follows it is not.
	whole, rewritten bool
}

func (x *exchange) find(ctx context.Context) (m match, err error) {
	found := func(key string) bool {
		var ok bool
		if err == nil && key != "" {
			ok, err = x.opts.Guard.Note(ctx, key, &m.bookmark)
		}
		return ok || err != nil
	}
	for i, it := range slices.Backward(x.items) {
		if it.from != fromModel {
			continue
		}
		if m = (match{next: i + 1, whole: true}); found(x.key("after", x.chain[i+1])) {
			return m, err
		}
		if m.whole = false; found(x.landmark(&it, x.own[i], i)) {
			return m, err
		}
		if m = (match{next: i, whole: true, rewritten: true}); found(x.key("before", x.chain[i])) {
			return m, err
		}
	}
	// An opening request starts a new session each time, unless it is sent again to make use of an approval.
	if end := len(x.items); x.before.Session == "" && found(x.key("before", x.chain[end])) && time.Since(m.Asked) < retryWithin {
		return match{bookmark: bookmark{Place: m.Place, Tools: m.Tools}, next: end, whole: true}, err
	}
	return match{bookmark: x.before, whole: true}, err
}

// landmark returns the key by which a reply is known in a history that was trimmed or edited, if it is distinct enough to have one.
func (x *exchange) landmark(reply *item, own digest, at int) string {
	const neighbours, shortest = 2, 64
	if i := slices.IndexFunc(reply.ids, isUnique); i >= 0 {
		return x.key("landmark", digestOf(reply.ids[i]))
	}
	size := len(reply.text) + len(reply.calls)
	for i := max(0, at-neighbours); i < at; i++ {
		own, size = own.then(x.own[i]), size+len(x.items[i].text)+len(x.items[i].calls)
	}
	if at < neighbours || size < shortest {
		return ""
	}
	return x.key("landmark", own)
}

// turn translates the history into events.
func (x *exchange) turn(m match) dialogue.Turn {
	t := dialogue.Turn{From: m.Place, Digest: x.chain[len(x.items)].String(), Named: x.session != ""}
	if m.Session == "" {
		t.From.Session = cmp.Or(x.session, x.prefix+"proxy-"+strings.ToLower(rand.Text()[:16]))
		if x.user != nil { // whom the agent acts for matters even if no message has authority
			t.Events = append(t.Events, event.Event{Type: event.Request, ID: "user", User: x.user})
		}
	}
	if m.Tools != x.here.Tools {
		if tools := toolsOf(x.tools); len(tools) > 0 {
			t.Events = append(t.Events, event.Event{Type: event.Tools, Tools: tools})
		}
	}
	if prompt := strings.Join(x.system, "\n\n"); prompt != "" && x.opts.SystemPrompts != Ignore {
		e := event.Event{Type: event.Message, ID: x.name("system", digestOf(prompt)), Text: prompt}
		if x.opts.SystemPrompts == Obey {
			e.Type = event.Request
		}
		t.Earlier = append(t.Earlier, e)
	}
	for i := 0; i < m.next-1 && !m.whole; i++ {
		t.Earlier = append(t.Earlier, x.data(i))
	}
	if given := m.next - 1; given >= 0 && !m.rewritten && x.items[given].from == fromModel {
		if t.Heard = append(t.Heard, x.data(given).ID); m.Answered {
			t.Answer = string(x.items[given].text)
		}
	}
	x.addNew(&t, m)
	return t
}

// addNew adds the items that follow a match. They are data, but for the results of the calls released there and the person's new request.
func (x *exchange) addNew(t *dialogue.Turn, m match) {
	// All up to the last reply that the proxy did not give is history that it never saw.
	fresh := m.next
	for i := m.next; i < len(x.items)-1; i++ {
		if x.items[i].from == fromModel {
			fresh = i + 1
		}
	}
	working := m.Calls || fresh > m.next && len(x.items[fresh-1].ids) > 0
	opening := m.Session == "" && x.stored == "" && fresh == 0
	awaited := m.Calls
	for i := m.next; i < len(x.items); i++ {
		it, e := &x.items[i], x.data(i)
		t.Heard = append(t.Heard, e.ID)
		switch {
		case it.from == fromModel:
			awaited = awaited && m.rewritten && i == m.next
		case it.from == fromTool:
			if working = working || i >= fresh; awaited {
				e.Type, e.ID = event.Result, actionID(it.ids[0], m.Digest)
			}
		case it.from == fromUser && i >= fresh && x.opts.UserMessages.grant(working, opening):
			e.Type, e.ID, e.User = event.Request, x.name("request", x.chain[i+1]), x.user
		}
		t.Events = append(t.Events, e)
	}
}

// data returns an item as text that anyone may have written.
func (x *exchange) data(i int) event.Event {
	return event.Event{Type: event.Message, ID: x.name("message", x.own[i]), Text: strings.Join(append([]string{string(x.items[i].text)}, x.items[i].read...), "\n")}
}

func (x *exchange) name(kind string, d digest) string {
	return kind + "-" + x.seed.then(d).String()[:16]
}

// actionID returns a name for a call that is unique in its session, so that a later call is not taken for its repeat.
func actionID(call, place string) string {
	if isUnique(call) {
		return call
	}
	return cmp.Or(call, "call") + "@" + place[:min(len(place), 8)]
}

// mark adds the notes by which a reply will be known, once judged or, if hoped is set, should all its calls be allowed.
func (x *exchange) mark(notes dialogue.Notes, r *reply, b bookmark, hoped bool) {
	given := item{from: fromModel, text: []byte(r.text.String() + r.notice), ids: r.marks}
	if r.withheld {
		given.text = []byte(r.notice)
	}
	for _, c := range r.calls {
		if c.allowed || hoped {
			given.addCall(c.id, func() *call { return c })
			b.Calls = true
		} else if r.id != "" {
			b.Owed = append(b.Owed, owed{c.kind, c.id, c.stoppedAs})
		}
	}
	for _, name := range []string{r.id, x.thread} {
		if name != "" {
			notes[x.key("stored", digestOf(name))] = b
		}
	}
	own, _ := given.digest(nil)
	last := x.chain[len(x.items)]
	notes[x.key("after", last.then(own))] = b
	if key := x.landmark(&given, own, len(x.items)); key != "" {
		notes[key] = b
	}
	// The client may keep any one of several replies.
	key := x.key("before", last)
	other, _ := notes[key].(bookmark)
	notes[key] = bookmark{Place: b.Place, Tools: b.Tools, Calls: b.Calls || other.Calls, Asked: cmp.Or(b.Asked, other.Asked)}
}
