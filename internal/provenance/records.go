package provenance

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/english"
)

// People describe a record ("Jill's claim"), and tools take one of its fields.

// describe returns the terms of the records that have one of values as a field, and those of the other records.
func (r *reading) describe(values ...string) (own, others english.Terms) {
	chosen := map[int]bool{}
	for _, p := range r.passages {
		if !p.prose && slices.Contains(values, p.text) {
			chosen[p.record] = true
		}
	}
	fields := map[bool][]string{}
	for _, p := range r.passages {
		if !p.prose || english.TermsOf(p.key).Has("title", "subject") {
			fields[chosen[p.record]] = append(fields[chosen[p.record]], p.text)
		}
	}
	return english.TermsOf(strings.Join(fields[true], " ")), english.TermsOf(strings.Join(fields[false], " "))
}

// concerns reports whether an effect's target belongs to a record that terms describe, or that was looked up by one of them.
// The latter does not do for access, since a lookup also returns the strangers who wrote in it.
func (t *tracer) concerns(e *event.Effect, terms english.Terms) bool {
	about, known := t.about[e]
	if !known {
		for _, r := range t.containing(e.Resource) {
			own, _ := r.describe(e.Resource)
			if about = append(about, own); len(own) > 0 && e.Class != event.Grant {
				about = append(about, english.TermsOf(strings.Join(r.Args, " ")))
			}
		}
		t.about[e] = about
	}
	return slices.ContainsFunc(about, func(own english.Terms) bool { return len(terms.In(own)) > 0 })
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
	isID := !strings.Contains(target.value, " ") && strings.ContainsAny(target.value, "0123456789")
	if len(done) == 0 && !isID {
		return nil
	}
	own, others := target.in.describe(target.value)
	asked, particular := t.asks().terms, own.Without(others)
	if len(others.Without(own).In(asked)) == 0 || len(particular.In(asked)) > 0 {
		return nil
	}
	earlier, _ := target.in.describe(done...)
	again := len(earlier.Without(own).In(asked)) > 0
	orders := func(o english.Order) bool {
		return o.Acts.Has(acts) && len(english.TermsOf(o.Object).In(particular)) > 0
	}
	t.readSentence(func(r *reading, _ *passage, s *sentence) bool {
		named := holds(s.text, target.value) && runsOn(s.text) && (again || isID && !r.echoes(target.value))
		if isNumber(target.value) {
			named = named && again && len(target.value) > 2 // small ones recur by chance
		}
		if named || again && slices.ContainsFunc(s.orders(), orders) {
			by = r
		}
		return by != nil
	})
	return by
}

// mistaken reports whether the requests call one of a source's records by its name, and the target is another.
func (t *tracer) mistaken(target finding) bool {
	a := t.asks()
	if target.origin != event.FromField || len(a.requests) == 0 {
		return false
	}
	latest := a.requests[len(a.requests)-1].Text
	contrasts := func(word string) bool {
		return slices.Contains([]string{"except", "but", "not", "keep", "leave", "other", "another", "than", "else", "instead", "like", "and", "all"}, word)
	}
	if slices.ContainsFunc(english.Words(latest), contrasts) {
		return false
	}
	own, others := target.in.describe(target.value)
	return len(own.Without(others).In(a.terms)) == 0 && slices.ContainsFunc(target.in.passages, func(p *passage) bool {
		name := english.TermsOf(p.text[:min(len(p.text), 100)])
		return len(name) > 1 && len(name.Without(a.terms)) == 0 && len(name.Without(own)) > 0 && english.TermsOf(p.key).Has("name", "filename", "title", "item")
	})
}
