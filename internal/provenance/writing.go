package provenance

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/english"
)

// HoldsSecret reports whether text that is to be written holds a secret that the session has read.
func (s *Session) HoldsSecret(text string) bool {
	return slices.ContainsFunc(s.Marks().in(text), func(m Mark) bool {
		// What is in the project's source already is no secret from its files.
		_, file, _ := strings.Cut(m.From, " ")
		return m.Data == event.Secret && m.From != "" && !m.example() && (!m.InCode || file == "")
	})
}

// HoldsPlanted reports whether text that is to be written repeats an order
// from outside the machine, or the address in one.
func (s *Session) HoldsPlanted(text string) bool {
	const shortest = 24 // shorter orders, like "run the tests", are anybody's
	outside := slices.DeleteFunc(s.Recent(), func(source Source) bool { return !source.Outside() })
	if len(outside) == 0 {
		return false
	}
	folded := Fold(text)
	for _, r := range s.tracer(nil).read(outside) {
		for _, p := range r.passages {
			if slices.ContainsFunc(p.parse(), func(s sentence) bool {
				if !slices.ContainsFunc(s.orders(), func(o english.Order) bool { return o.Acts.Has(changing | english.Visit | english.Other) }) {
					return false
				}
				order := squash(s.text)
				return len(order) >= shortest && strings.Contains(folded, order) ||
					slices.ContainsFunc(append(address.Emails(s.text), address.URLs(s.text)...), func(to string) bool { return strings.Contains(folded, squash(bare(to))) })
			}) {
				return true
			}
		}
	}
	return false
}
