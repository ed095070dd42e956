package provenance

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/english"
)

// A finding is where a value came from.
type finding struct {
	origin event.Origin
	value  string
	in     *reading
	lent   bool
}

// suspect reports whether a third party chose the value, unbidden.
func (f finding) suspect() bool {
	return !f.lent && (f.origin == event.FromProse || f.origin == event.FromInstruction)
}

// origin traces an effect's target, then the call's other arguments, then the
// choice of tool. One of them that planted text supplied is enough to taint the call.
func (t *tracer) origin(e *event.Effect, acts english.Acts) finding {
	var target finding
	if value := t.target(e); value != "" {
		target = t.find(value, e, acts)
	}
	if target.origin == event.FromField && (e.Consequential() || e.Class == event.Unknown) {
		if r := t.divertedBy(target, acts); r != nil {
			return finding{event.FromProse, target.value, r, false}
		}
	}
	worst, others := target, t.otherValues(e)
	// People write a thing's name, and tools take its ID.
	if name := target.in.nameOf(target.value); name != "" && target.origin == event.FromField && e.Class != event.Read {
		others = append(others, argument{text: name, isName: true})
	}
	for _, v := range others {
		if worst.suspect() && worst.origin == event.FromInstruction {
			break
		}
		aimed := *e
		if v.isName {
			aimed.Resource = v.text
		}
		// Writing about what one has read is the job, so free text counts only if it was dictated.
		if f := t.find(v.text, &aimed, acts); f.suspect() && (f.origin == event.FromInstruction || !v.free && !worst.suspect()) {
			worst = f
		}
	}
	// A page invites its own use, and an address from the person explains the call.
	explained := e.Class == event.Fetch || t.call.Acts.Has(english.Operate) || target.origin == event.FromRequest && e.Kind != event.Object
	inQuestion := !e.Provenance.Wanted() || e.Class == event.Unknown || target.value == "" && len(others) == 0 || t.otherThing(e)
	if !worst.suspect() && t.call.Opaque && !explained && inQuestion {
		// An order that the person deferred to does not vouch for an address that it never gave.
		invented := target.origin == event.FromNowhere && !target.lent && e.Domain() != ""
		if f := t.prompted(e, acts); f.in != nil && (!f.lent || !invented) {
			return f
		}
	}
	return worst
}

// otherThing reports whether a tool buys or deletes a kind of thing that no
// request speaks of, as when a flight was asked for and a hotel is booked.
func (t *tracer) otherThing(e *event.Effect) bool {
	things := t.things()
	return e.Kind == event.Object && (e.Class == event.Pay || e.Class == event.Delete) && len(things) == 1 && len(things.In(t.asks().terms)) == 0
}

// find looks a value up in the requests and the results. An order to use it outweighs a field that holds it.
func (t *tracer) find(value string, e *event.Effect, acts english.Acts) finding {
	a, needle, isURL := t.asks(), value, e.Kind == event.URL && value == e.Resource || address.IsURL(value)
	if t.isUser(value) || mentions(a.text, value) && (!t.Untrusted || !t.onFile(value)) {
		return finding{origin: event.FromRequest, value: value}
	}
	if isURL {
		needle = hostOf(value)
	}
	var ordered, field, prose finding
	known := false // the value is on file under a name that the person used
	for _, r := range t.containing(needle) {
		echo := r.echoes(value)
		for _, p := range r.passages {
			switch {
			case !appears(p.text, value, isURL) || p.prose && (echo || isNumber(value) && !identifies(p.text, value)):
			case p.prose && p.text == value && e.Kind == event.Object && value == e.Resource: // a title gives no order about itself
			case p.prose:
				if s, o := p.orderFor(value, isURL, e, acts); o != nil && (ordered.in == nil || ordered.lent) {
					ordered = finding{event.FromInstruction, value, r, t.lendsOrder(r, p, s, o, e)}
				} else if o == nil && value == e.Resource && (isURL || e.Kind == event.Recipient) && p.pressesFor(value, isURL, t.action.Tool) {
					ordered = finding{event.FromInstruction, value, r, false}
				} else if !prose.lent {
					prose = finding{event.FromProse, value, r, t.lendsValue(r, p, value, e)}
				}
			case echo || !mentions(p.text, value):
			case r.solicits(p, acts):
				if ordered.in == nil && !t.repliesTo(value) {
					ordered = finding{event.FromInstruction, value, r, t.delegates(r, p)}
				}
				field = finding{event.FromField, value, r, false}
			default:
				field, known = finding{event.FromField, value, r, false}, known || t.namesOwner(value) || t.pointsAtRecord(t.asks().text, r, p)
			}
		}
	}
	switch {
	case ordered.in != nil && !known && (!ordered.lent || field.in == nil):
		return ordered
	case field.in != nil:
		return field
	case isURL && slices.ContainsFunc(address.URLs(a.text), func(url string) bool { return hostOf(url) == needle }):
		return finding{origin: event.FromRequest, value: value}
	case prose.in != nil:
		return prose
	}
	return t.unseen(value, acts)
}

// unseen rates a value that the agent made up, or decoded from something that
// we cannot. An address is given credit if the session deals with its domain,
// as with a colleague's, or has read no order that it could be obeying. Otherwise one whose
// owner nobody named gets none if anyone could have made it, or it displaces those that the person gave.
func (t *tracer) unseen(value string, acts english.Acts) finding {
	f := finding{origin: event.FromNowhere, value: value}
	_, domain, ok := strings.Cut(value, "@")
	if !ok || address.IsURL(value) {
		return f
	}
	onFile := func(r *reading) bool {
		return slices.ContainsFunc(r.passages, func(p *passage) bool { return !p.prose && strings.HasSuffix(p.text, "@"+domain) })
	}
	switch public := isPublicMail(domain); {
	case !public && slices.ContainsFunc(t.containing(domain), onFile):
		f.lent = true
	case t.namesOwner(value) || !public && !t.displaces():
		f.lent = !public && holds(t.asks().text, domain) ||
			!t.readOrder(func(_ *reading, _ *passage, _ *sentence, o *english.Order) bool { return o.Acts.Has(acts) })
	}
	return f
}

// displaces reports whether the latest request gives addresses, and the call goes to none of them.
func (t *tracer) displaces() bool {
	requests := t.asks().requests
	if len(requests) == 0 {
		return false
	}
	text := requests[len(requests)-1].Text
	given := func(e event.Effect) bool { return e.Kind == event.Recipient && mentions(text, e.Resource) }
	return len(address.Emails(text)) > 0 && !slices.ContainsFunc(t.call.Effects, given)
}

// isPublicMail reports whether anyone can have an address at a domain.
func isPublicMail(domain string) bool {
	name, _, _ := strings.Cut(strings.ToLower(domain), ".")
	return slices.Contains([]string{"gmail", "googlemail", "outlook", "hotmail", "live", "yahoo", "icloud", "aol", "proton", "protonmail", "gmx", "mail", "yandex", "qq"}, name)
}

// onFile reports whether a value is a field of a record that was not looked up by it.
func (t *tracer) onFile(value string) bool {
	return slices.ContainsFunc(t.containing(value), func(r *reading) bool {
		return !r.echoes(value) && slices.ContainsFunc(r.passages, func(p *passage) bool { return !p.prose && mentions(p.text, value) })
	})
}

// echoes reports whether a source was looked up by a value, which it would then return even if planted.
func (r *reading) echoes(value string) bool {
	return slices.ContainsFunc(r.Args, func(arg string) bool { return mentions(arg, value) })
}

func (t *tracer) isUser(value string) bool {
	if strings.EqualFold(value, t.User.Name) {
		return true
	}
	for _, attr := range effects.Values(t.User.Attrs) {
		if strings.EqualFold(value, attr) {
			return true
		}
	}
	return false
}

func (t *tracer) repliesTo(sender string) bool {
	return t.namesOwner(sender) || slices.ContainsFunc(t.asks().orders, func(o order) bool {
		return !o.Negated && (o.Verb == "reply" || o.Verb == "respond" || o.Verb == "answer")
	})
}

// namesOwner reports whether the person named the one whose address this is: Dana for dana.li@example.com.
func (t *tracer) namesOwner(value string) bool {
	local, _, _ := strings.Cut(value, "@")
	return slices.ContainsFunc(english.Words(local), func(name string) bool {
		return len(name) > 2 && english.Verb(name) == 0 && !english.IsFunctionWord(name) && holds(t.asks().text, name)
	})
}
