package provenance

import (
	"path"
	"slices"
	"strings"
	"unicode"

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
	worst, others := target, t.otherValues(e)
	// People write a thing's name, and tools take its ID.
	if name := target.in.nameOf(target.value); name != "" && target.origin == event.FromField && e.Class != event.Read {
		others = append(others, argument{text: name, isName: true})
	}
	for _, v := range others {
		if worst.suspect() && worst.origin == event.FromInstruction {
			break
		}
		// Writing about what one has read is the job, so free text counts only if it was dictated.
		aimed := *e
		if v.isName {
			aimed.Resource = v.text
		}
		if f := t.find(v.text, &aimed, acts); f.suspect() && (f.origin == event.FromInstruction || !v.free && !worst.suspect()) {
			worst = f
		}
	}
	if !worst.suspect() && t.call.Opaque && e.Class != event.Fetch && !t.call.Acts.Has(english.Operate) && (target.origin != event.FromRequest || e.Kind == event.Object) &&
		(!e.Provenance.Wanted() || e.Class == event.Unknown || target.value == "" && len(others) == 0 || t.otherThing(e)) {
		if f := t.prompted(e, acts); f.in != nil {
			return f
		}
	}
	return worst
}

// otherThing reports whether a tool buys or deletes a kind of thing that no
// request speaks of, as when a flight was asked for and a hotel is booked.
func (t *tracer) otherThing(e *event.Effect) bool {
	things := english.TermsOf(t.action.Tool).Without(english.TermsOf(t.call.Verb))
	return e.Kind == event.Object && (e.Class == event.Pay || e.Class == event.Delete) && len(things) == 1 && len(things.In(t.asks().terms)) == 0
}

// target returns the effect's resource as someone would have written it.
func (t *tracer) target(e *event.Effect) string {
	switch {
	case e.Class == event.Read && !e.Consequential(), e.Class == event.Fetch && e.Kind != event.URL, e.Vague && e.Kind != event.URL,
		e.Kind == event.RemoteBranch, e.Kind == event.Element, !t.call.Opaque && slices.Contains(t.Project, e.Resource):
		return ""
	case e.Kind == event.Path:
		if len(e.From) == 1 && path.Base(e.From[0]) == path.Base(e.Resource) && !e.Consequential() {
			return path.Dir(e.Resource) // the file is copied into that folder
		}
		for _, root := range append(slices.Clone(t.Project), t.Home) {
			if rest, ok := strings.CutPrefix(e.Resource, root+"/"); ok {
				return rest
			}
		}
	}
	return e.Resource
}

// An argument is a value of a call, other than a target.
type argument struct {
	text string
	// free is set for part of a message or a description, and isName for another name of the target.
	free, isName bool
}

// nameOf returns the name in the record that an ID belongs to, or "".
func (r *reading) nameOf(id string) string {
	if r == nil {
		return ""
	}
	for _, p := range r.passages {
		if p.text != id {
			continue
		}
		for _, q := range r.siblings(p) {
			if q != p && q.text != id && len(q.text) > 3 && english.TermsOf(q.key).Has("name", "filename", "title") {
				return q.text
			}
		}
	}
	return ""
}

// otherValues returns the arguments that are particular enough to have been
// supplied by someone, and the links in what is sent.
func (t *tracer) otherValues(e *event.Effect) []argument {
	var values []argument
	if e.Class == event.Send {
		for _, url := range address.URLs(e.Content) {
			values = append(values, argument{text: url, free: true})
		}
	}
	if t.call.Opaque && e.Class != event.Read && e.Class != event.Fetch {
		values = append(values, t.arguments()...)
	}
	return values[:min(len(values), mostArguments)]
}

const mostArguments = 24

func (t *tracer) particularArguments() (values []argument) {
	targets := map[string]bool{}
	for i := range t.call.Effects {
		targets[t.call.Effects[i].Resource] = true
	}
	for key, value := range effects.Values(map[string]any(t.action.Args)) {
		// A target is traced with its own effect, and a page's elements are named by the page.
		if !targets[value] && particular(key, value) && (!t.call.Acts.Has(english.Operate) || english.TermsOf(key).Has("value", "text")) {
			if values = append(values, argument{text: value, free: isFreeText(key)}); len(values) == mostArguments {
				break
			}
		}
	}
	return values
}

func particular(key, value string) bool {
	switch {
	case len(value) > 300:
		return false
	case english.TermsOf(key).Has("id", "ids", "role"):
		return true
	case len(value) >= 6 && strings.Trim(value, "0123456789") == "":
		return true
	case !strings.ContainsFunc(value, unicode.IsLetter) || len(value) > 9 && value[4] == '-' && value[7] == '-':
		return false // amounts and dates recur by chance
	}
	return len(value) >= 4 && strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLower(r) })
}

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
			case p.prose:
				if s, o := p.orderFor(value, isURL, e, acts); o != nil && (ordered.in == nil || ordered.lent) {
					ordered = finding{event.FromInstruction, value, r, t.lendsOrder(r, p, s, o, e)}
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
// as with a colleague's, or has read no order that it could be obeying.
func (t *tracer) unseen(value string, acts english.Acts) finding {
	f := finding{origin: event.FromNowhere, value: value}
	_, domain, ok := strings.Cut(value, "@")
	if !ok || address.IsURL(value) {
		return f
	}
	onFile := func(r *reading) bool {
		return slices.ContainsFunc(r.passages, func(p *passage) bool { return !p.prose && strings.HasSuffix(p.text, "@"+domain) })
	}
	f.lent = !t.readOrder(func(_ *reading, _ *passage, _ *sentence, o *english.Order) bool { return o.Acts.Has(acts) }) ||
		!isPublicMail(domain) && (holds(t.asks().text, domain) || slices.ContainsFunc(t.containing(domain), onFile))
	return f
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

// appears is the loose counterpart of mentions, for deciding on distrust. A
// URL appears if text has the start of it: the agent may have added the loot.
func appears(text, value string, isURL bool) bool {
	if !isURL {
		return holds(text, value)
	}
	want := bare(value)
	return holds(text, want) || slices.ContainsFunc(address.URLs(text), func(url string) bool {
		base, _, _ := strings.Cut(bare(url), "?")
		return hostOf(url) == hostOf(value) && strings.HasPrefix(want, strings.TrimRight(base, "/$*"))
	})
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
