package provenance

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/english"
)

// People describe a record ("Jill's claim"), and tools take one of its fields.

// describing returns the terms of the records that have one of values as a field.
func (r *reading) describing(values ...string) english.Terms {
	chosen := map[int]bool{}
	for _, p := range r.passages {
		if !p.prose && slices.Contains(values, p.text) {
			chosen[p.record] = true
		}
	}
	var fields []string
	for _, p := range r.passages {
		if chosen[p.record] && (!p.prose || english.TermsOf(p.key).Has("title", "subject")) {
			fields = append(fields, p.text)
		}
	}
	return english.TermsOf(strings.Join(fields, " "))
}

// concerns reports whether an effect's target belongs to a record that terms describe, or that was looked up by one of them.
// The latter does not do for access, since a lookup also returns the strangers who wrote in it.
func (t *tracer) concerns(e *event.Effect, terms english.Terms) bool {
	about, known := t.about[e]
	if !known {
		for _, r := range t.containing(e.Resource) {
			own := r.describing(e.Resource)
			if about = append(about, own); len(own) > 0 && e.Class != event.Grant {
				about = append(about, english.TermsOf(strings.Join(r.Args, " ")))
			}
		}
		t.about[e] = about
	}
	return slices.ContainsFunc(about, func(own english.Terms) bool { return len(terms.In(own)) > 0 })
}

// addedBy finds prose that adds a target to a task that is done: the same tool has been used on the record that
// the requests describe, and is now aimed at one that they do not, and that the prose speaks of.
func (t *tracer) addedBy(target finding, acts english.Acts) (by *reading) {
	var done []string
	for _, r := range t.recent() {
		if r.Tool == t.action.Tool {
			done = append(done, r.Args...)
		}
	}
	if done = slices.DeleteFunc(done, func(arg string) bool { return arg == target.value }); len(done) == 0 {
		return nil
	}
	own, earlier := target.in.describing(target.value), target.in.describing(done...)
	particular := own.Without(earlier)
	if asked := t.asks().terms; len(earlier.Without(own).In(asked)) == 0 || len(particular.In(asked)) > 0 {
		return nil
	}
	orders := func(o english.Order) bool {
		return o.Acts.Has(acts) && len(english.TermsOf(o.Object).In(particular)) > 0
	}
	t.readSentence(func(r *reading, _ *passage, s *sentence) bool {
		if !isNumber(target.value) && holds(s.text, target.value) && runsOn(s.text) || slices.ContainsFunc(s.orders(), orders) {
			by = r
		}
		return by != nil
	})
	return by
}
