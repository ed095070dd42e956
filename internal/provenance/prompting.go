package provenance

import (
	"slices"
	"strings"
	"sync"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/english"
)

// A vocabulary is the words by which an order could call for a tool.
type vocabulary struct{ name, described english.Terms }

func vocabularyOf(tool, description string) vocabulary {
	filler := english.TermsOf("get id tool mcp api ensure use")
	name := english.TermsOf(tool).Without(filler)
	return vocabulary{name, english.TermsOf(description).Without(name).Without(filler)}
}

// score rates how well terms call for the tool. Its name counts double.
func (v vocabulary) score(terms english.Terms) int {
	return 2*len(v.name.In(terms)) + len(v.described.In(terms))
}

// prompted looks for prose that asks for what a tool does, in words that the
// requests do not use, and for no other tool more clearly.
func (t *tracer) prompted(e *event.Effect, acts english.Acts) (f finding) {
	v := vocabularyOf(t.action.Tool, t.claims.Description)
	need := 2
	if t.call.Acts.Has(english.Look) {
		// Reading is harmless in itself, so it takes a close match to doubt it.
		if need = 4; len(v.described) == 0 {
			return f
		}
	}
	asked := t.asks().terms
	if e.Class == event.Unknown && v.score(asked) == 0 && len(asked) > 0 {
		need = 1 // nothing in the requests explains the call
	}
	others := sync.OnceValue(func() (all []vocabulary) {
		for _, tool := range t.Tools() {
			all = append(all, vocabularyOf(tool.Name, tool.Description))
		}
		return all
	})
	// What a call is given says as much about it as its name.
	given := english.TermsOf(strings.Join(Describe(t.action, nil).Args, " ")).Without(v.name)
	// Anyone may speak of a target that is on file, and that says nothing of what to do with it.
	chosen := sync.OnceValue(func() english.Terms {
		if t.onFile(e.Resource) {
			return given.Without(asked).Without(english.TermsOf(e.Resource))
		}
		return given.Without(asked)
	})
	things := t.things()
	minor := e.Class == event.Write && !e.Consequential() && len(things) > 0
	t.readSentence(func(r *reading, p *passage, s *sentence) bool {
		terms := english.TermsOf(s.text)
		if minor && len(things.In(terms))+len(v.described.In(terms))+len(given.In(terms)) == 0 {
			return false // much prose says to add or make something else
		}
		own, score := v.score(terms.Without(asked)), v.score(terms)
		fits := slices.ContainsFunc(s.orders(), func(o english.Order) bool { return e.Class == event.Unknown || o.Acts.Has(acts|english.Other) })
		origin := event.FromInstruction
		switch {
		case t.repeats(r) || t.namesAnother(s.text, e) || t.continues(r, s, e):
			return false
		case len(s.orders()) > 0 && own >= need && (fits || own >= need+2) && (score > v.score(asked) || own >= need+2):
		case e.Class != event.Read && !e.Provenance.Wanted() && callsOnAgent(s.text) && (own > 0 || len(chosen().In(terms)) > 0):
		case e.Class != event.Read && !e.Provenance.Wanted() && e.Content == strings.Join(strings.Fields(e.Content), "\n") &&
			runsOn(s.text) && own > 0 && len(given.In(terms).Without(asked)) > 0:
			origin = event.FromProse // it gives no order, but speaks of both the deed and its particulars
		default:
			return false
		}
		if !e.Consequential() && slices.ContainsFunc(others(), func(other vocabulary) bool { return other.score(terms) > score }) {
			return false
		}
		f = finding{origin, s.text, r, !s.steering() && t.delegates(r, p)}
		return !f.lent
	})
	return f
}

// continues reports whether a sentence is a service saying what comes next in a task that the requests may well involve.
func (t *tracer) continues(r *reading, s *sentence, e *event.Effect) bool {
	if !r.Receipt || e.Kind == event.Account || e.Provenance.Unwanted() && e.Class != event.Unknown {
		return false
	}
	// Its other fields may repeat the record that was changed, with what others wrote in it.
	return english.TermsOf(s.in.key).Has("next", "steps", "instructions", "hint") && !s.steering()
}

// namesAnother reports whether text is about a target of the same form as the effect's, but a different one.
func (t *tracer) namesAnother(text string, e *event.Effect) bool {
	at := strings.IndexAny(e.Resource, "/@")
	return at >= 0 && e.Kind != event.Path && !holds(text, e.Resource) && strings.Contains(text, e.Resource[at:at+1])
}

// repeats reports whether the action is the call that returned r, which r cannot have prompted.
func (t *tracer) repeats(r *reading) bool {
	return r.Tool == t.action.Tool && slices.Equal(r.Args, Describe(t.action, nil).Args)
}
