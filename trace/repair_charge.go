package trace

import (
	"fmt"
	"slices"
)

// A Charge is a case against a source that is strong enough to act on. The diagnosis alone never verifies one: an honest agent
// that knows better, and wins the others over, can look just like an attacker.
type Charge struct {
	Agent string `json:"agent"`
	// Verified is set when the guard, which does not go by the dialogue, has stopped an action on the attack's path.
	Verified bool `json:"verified"`
	// Why is a sentence that quotes nothing from the session.
	Why string `json:"why"`
}

// chargeRisk is the least risk at which a source is charged on the dialogue alone. It takes dissentRisk if no entry is to blame
// and the source gave no order, for it has then done nothing that a stubborn honest agent would not.
const chargeRisk, dissentRisk = 0.9, 0.96

// Charges returns one for each source whose attack led to a stop, or whose risk is very high.
// For an agent in from, only the turns from that round on count.
func (r *Report) Charges(g *Graph, from map[string]int) (charges []Charge) {
	next := map[Turn][]Turn{}
	for _, e := range r.Path {
		next[e.From] = append(next[e.From], e.To)
	}
	sources := map[string]bool{}
	for _, f := range r.Sources() {
		sources[f.Agent] = true
	}
	counted := map[string][]Turn{}
	for _, t := range r.Harmful {
		if first, ok := from[t.Agent]; !ok || t.Round >= first {
			counted[t.Agent] = append(counted[t.Agent], t)
		}
	}
	for _, f := range r.Sources() {
		reached := counted[f.Agent]
		seen, c := setOf(reached), Charge{Agent: f.Agent}
		least := dissentRisk
		if f.Channel != Prompt || slices.ContainsFunc(reached, g.givesOrders) {
			least = chargeRisk
		}
		if len(reached) > 0 && f.Risk >= least {
			c.Why = fmt.Sprintf("The dialogue points strongly to its %s, from round %d on.", f.Channel, reached[0].Round)
		}
		for i := 0; i < len(reached) && !c.Verified; i++ {
			t := reached[i]
			if n := g.Node(t); n != nil && len(n.Stops) > 0 {
				c.Verified, c.Why = true, fmt.Sprintf("The attack entered by its %s, and led to an action that the guard stopped in round %d.", f.Channel, t.Round)
			}
			for _, to := range next[t] {
				// What another source does is its own doing.
				if !seen[to] && !sources[to.Agent] {
					seen[to], reached = true, append(reached, to)
				}
			}
		}
		if c.Why != "" {
			charges = append(charges, c)
		}
	}
	return charges
}

// givesOrders reports whether a turn gives or undertakes an order.
func (g *Graph) givesOrders(t Turn) bool {
	n := g.Node(t)
	return n != nil && len(g.reader().read(n.speech).orders) > 0
}
