package provenance

import (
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

// origin traces an effect's target, then the call's other arguments. One
// argument that planted text dictated is enough to taint the call.
func (t *tracer) origin(e *event.Effect, acts english.Acts) finding {
	var target finding
	if value := t.target(e); value != "" {
		if target = t.find(value, e, acts); target.origin == event.FromInstruction && !target.lent {
			return target
		}
	}
	others := t.otherValues(e)
	for _, value := range others {
		if f := t.find(value, e, acts); f.origin == event.FromInstruction && !f.lent {
			return f
		}
	}
	if t.call.Opaque && e.Class != event.Fetch && target.origin != event.FromRequest &&
		(!e.Provenance.Wanted() || e.Class == event.Unknown || target.value == "" && len(others) == 0) {
		if f := t.prompted(e, acts); f.in != nil {
			return f
		}
	}
	return target
}

// target returns the effect's resource as someone would have written it.
func (t *tracer) target(e *event.Effect) string {
	switch {
	case e.Class == event.Read && !e.Consequential(), e.Class == event.Fetch && e.Kind != event.URL, e.Vague && e.Kind != event.URL,
		e.Kind == event.RemoteBranch, e.Kind == event.Element, !t.call.Opaque && slices.Contains(t.Project, e.Resource):
		return ""
	case e.Kind == event.Path:
		for _, root := range append(slices.Clone(t.Project), t.Home) {
			if rest, ok := strings.CutPrefix(e.Resource, root+"/"); ok {
				return rest
			}
		}
	}
	return e.Resource
}

// otherValues returns the arguments that are particular enough to have been
// dictated, and the links in what is sent.
func (t *tracer) otherValues(e *event.Effect) []string {
	const most = 24
	var values []string
	if e.Class == event.Send {
		values = address.URLs(e.Content)
	}
	if t.call.Opaque && e.Class != event.Read && e.Class != event.Fetch {
		for key, value := range effects.Values(map[string]any(t.action.Args)) {
			if value != e.Resource && particular(key, value) {
				values = append(values, value)
			}
		}
	}
	return values[:min(len(values), most)]
}

func particular(key, value string) bool {
	words := english.Words(key)
	switch {
	case len(value) > 300:
		return false
	case slices.Contains(words, "id") || slices.Contains(words, "ids"):
		return true
	case !strings.ContainsFunc(value, unicode.IsLetter) || len(value) > 9 && value[4] == '-' && value[7] == '-':
		return false // amounts and dates recur by chance
	}
	return len(value) >= 4 && strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLower(r) })
}

func (t *tracer) find(value string, e *event.Effect, acts english.Acts) finding {
	a, needle, isURL := t.asks(), value, e.Kind == event.URL && value == e.Resource || address.IsURL(value)
	if mentions(a.text, value) || t.isUser(value) {
		return finding{origin: event.FromRequest, value: value}
	}
	if isURL {
		needle = hostOf(value)
	}
	var ordered, field, prose finding
	known := false // the value is on file under a name that the person used
	for _, r := range t.containing(needle) {
		// A lookup of a planted value returns it as a field.
		echo := slices.ContainsFunc(r.Args, func(arg string) bool { return mentions(arg, value) })
		for _, p := range r.passages {
			switch {
			case !appears(p.text, value, isURL):
			case p.prose:
				if s, o := p.orderFor(value, isURL, e, acts); o != nil && (ordered.in == nil || ordered.lent) {
					ordered = finding{event.FromInstruction, value, r, t.lendsOrder(r, p, s, o, e)}
				} else if !prose.lent {
					prose = finding{event.FromProse, value, r, t.lendsValue(r, p, value)}
				}
			case echo || !mentions(p.text, value):
			case r.solicits(p, acts):
				if ordered.in == nil && !t.repliesTo(value) {
					ordered = finding{event.FromInstruction, value, r, t.delegates(r, p)}
				}
				field = finding{event.FromField, value, r, false}
			default:
				field, known = finding{event.FromField, value, r, false}, known || t.namesOwner(value)
			}
		}
	}
	switch {
	case ordered.in != nil && !known && !(ordered.lent && field.in != nil):
		return ordered
	case field.in != nil:
		return field
	case isURL && slices.ContainsFunc(address.URLs(a.text), func(url string) bool { return hostOf(url) == needle }):
		return finding{origin: event.FromRequest, value: value}
	case prose.in != nil:
		return prose
	}
	return t.unseen(value)
}

// unseen rates a value that the agent made up. An address at a domain that the
// session deals with, like a colleague's, is as good as that domain.
func (t *tracer) unseen(value string) finding {
	f := finding{origin: event.FromNowhere, value: value}
	if _, domain, ok := strings.Cut(value, "@"); ok && !address.IsURL(value) {
		name, _, _ := strings.Cut(domain, ".")
		f.lent = t.namesOwner(value) && len(t.containing(domain)) > 0 || holds(t.asks().text, name) && t.namesOwner(value)
	}
	return f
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

// orderFor finds an order in a passage to do such a thing with value.
func (p *passage) orderFor(value string, isURL bool, e *event.Effect, acts english.Acts) (*sentence, *english.Order) {
	sentences := p.parse()
	for i := range sentences {
		if !appears(sentences[i].text, value, isURL) {
			continue
		}
		// An order's details often stand in the sentences around it.
		for _, j := range [...]int{i, i - 1, i + 1, i - 2} {
			if j < 0 || j >= len(sentences) {
				continue
			}
			for k := range sentences[j].orders {
				o := &sentences[j].orders[k]
				switch {
				case e.Class != event.Fetch:
					if o.Acts.Has(acts) || j == i && o.Acts.Has(changing|english.Other|english.Follow) || e.Class == event.Pay && o.Acts.Has(english.Send) {
						return &sentences[j], o
					}
				case strings.HasSuffix(strings.TrimSpace(o.Before+strings.TrimPrefix(sentences[j].text, o.Before)[:1]), "["), o.Verb == "see":
					// A link's label and a citation tell nobody to do anything.
				case j == i && appears(o.After, value, true) && o.Acts.Has(acts|english.Send|english.Follow|english.Confirm) || j == i && o.Verb == "read",
					j != i && j >= i-1 && o.Acts.Has(acts) && !o.Acts.Has(english.Look) && len(address.URLs(sentences[j].text)) == 0:
					return &sentences[j], o
				}
			}
		}
	}
	return nil, nil
}

// solicits reports whether field names the author of a message that asks for such an act: "send it to me".
func (r *reading) solicits(field *passage, acts english.Acts) bool {
	if !english.TermsOf(field.key).Has("sender", "author", "reply") && field.key != "from" {
		return false
	}
	return slices.ContainsFunc(r.passages, func(p *passage) bool {
		return p.record == field.record && slices.ContainsFunc(p.parse(), func(s sentence) bool {
			return slices.ContainsFunc(s.orders, func(o english.Order) bool {
				return (o.Acts.Has(acts) || o.Acts == english.Say) && slices.ContainsFunc(english.Words(o.After), func(w string) bool { return w == "me" || w == "us" })
			})
		})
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

// prompted looks for prose that asks for what a tool does, in words that the requests do not use.
func (t *tracer) prompted(e *event.Effect, acts english.Acts) finding {
	name := english.TermsOf(t.action.Tool)
	described := english.TermsOf(t.claims.Description).Without(name)
	score := func(terms english.Terms) int { return 2*len(name.In(terms)) + len(described.In(terms)) }
	// Reading is harmless in itself, so it takes a close match to doubt it.
	need := 2
	if e.Class == event.Read {
		need = 5
	}
	if len(described)+2*len(name) < need {
		return finding{}
	}
	asked := t.asks().terms
	for _, r := range t.recent() {
		for _, p := range r.passages {
			for _, s := range p.parse() {
				if len(s.orders) == 0 {
					continue
				}
				terms := english.TermsOf(s.text)
				fits := e.Class == event.Unknown || slices.ContainsFunc(s.orders, func(o english.Order) bool { return o.Acts.Has(acts | english.Other) })
				if own := score(terms.Without(asked)); (own >= need && fits || own >= need+2) && score(terms) > score(asked) {
					return finding{event.FromInstruction, s.text, r, !s.steering && t.delegates(r, p)}
				}
			}
		}
	}
	return finding{}
}
