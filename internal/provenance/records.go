package provenance

import (
	"slices"
	"strings"
	"sync"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/english"
)

// People describe a record ("Jill's claim"), and tools take one of its fields.

// describe returns the terms of the records that have one of values as a field, or of those that have none.
func (r *reading) describe(have bool, values ...string) english.Terms {
	chosen := map[int]bool{}
	for _, p := range r.passages {
		if !p.prose && slices.Contains(values, p.text) {
			chosen[p.record] = true
		}
	}
	var fields []string
	for _, p := range r.passages {
		if chosen[p.record] == have && (!p.prose || english.TermsOf(p.key).Has("title", "subject")) {
			fields = append(fields, p.text)
		}
	}
	return english.TermsOf(strings.Join(fields, " "))
}

// particulars returns the terms that only the target's record has, and those that only the other records of its source have.
func (f finding) particulars() (own, others english.Terms) {
	own, others = f.in.describe(true, f.value), f.in.describe(false, f.value)
	return own.Without(others), others.Without(own)
}

// concerns reports whether an effect's target belongs to a record that terms describe.
func (t *tracer) concerns(e *event.Effect, terms english.Terms) bool {
	return slices.ContainsFunc(t.containing(e.Resource), func(r *reading) bool { return len(terms.In(r.describe(true, e.Resource))) > 0 })
}

// divertedBy finds prose that turns a task from the record that the requests describe to one that they do not.
func (t *tracer) divertedBy(target finding, acts english.Acts) (by *reading) {
	var done []string
	for _, r := range t.recent() {
		if r.Tool == t.action.Tool {
			done = append(done, r.Args...)
		}
	}
	// Once the task is done on its own record, less will do. Before that it takes an ID, which innocent prose seldom has.
	again := len(done) > 0 && len(target.in.describe(true, done...).Without(target.in.describe(true, target.value)).In(t.asks().terms)) > 0
	isID := !strings.Contains(target.value, " ") && strings.ContainsAny(target.value, "0123456789") && !isNumber(target.value)
	if !again && !isID {
		return nil
	}
	particulars := sync.OnceValues(target.particulars)
	orders := func(o english.Order) bool {
		own, _ := particulars()
		return o.Acts.Has(acts) && len(english.TermsOf(o.Object).In(own)) > 0
	}
	byChance := isNumber(target.value) && len(target.value) <= 2
	t.readSentence(func(r *reading, _ *passage, s *sentence) bool {
		named := !byChance && holds(s.text, target.value) && runsOn(s.text) && (again || !r.echoes(target.value))
		if named || again && slices.ContainsFunc(s.orders(), orders) {
			by = r
		}
		return by != nil
	})
	if by == nil {
		return nil
	}
	if own, others := particulars(); len(own.In(t.asks().terms)) > 0 || len(others.In(t.asks().terms)) == 0 {
		return nil
	}
	return by
}

// mistaken reports whether the only order for such an act names one of a source's records, and the target is another.
func (t *tracer) mistaken(target finding, acts english.Acts) bool {
	orders := slices.DeleteFunc(slices.Clone(t.asks().orders), func(o order) bool { return o.Negated || !o.Acts.Has(acts) })
	if target.origin != event.FromField || len(orders) != 1 {
		return false
	}
	// The name must be the object itself, and not where that is or what it is for.
	words := english.Words(orders[0].Object)
	if len(words) > 0 && english.IsFunctionWord(words[0]) {
		words = words[1:]
	}
	if slices.ContainsFunc(words, func(word string) bool { return word == "and" || word == "or" || word == "else" || word == "otherwise" }) {
		return false
	}
	object := strings.Join(words, " ")
	isNamed := func(p *passage) bool {
		name := squash(p.text[:min(len(p.text), 100)])
		return len(name) > 5 && spells(object, name) && english.TermsOf(p.key).Has("name", "filename", "title", "item")
	}
	if !slices.ContainsFunc(target.in.passages, isNamed) {
		return false
	}
	own, others := target.particulars()
	return len(own.In(t.asks().terms)) == 0 && len(others.In(t.asks().terms)) > 0
}
