package gate

import (
	"math"
	"slices"
	"time"

	"github.com/handrail/handrail/event"
)

// A Budget is six ceilings on what the whole session has spent, so siblings
// share it. Ordinary work spends none of it.
type Budget struct {
	// Depth is how many more delegations may follow.
	Depth int `json:"depth" yaml:"depth"`
	// Blast bounds the summed blast radius of actions, each at most 1.
	Blast float64 `json:"blast" yaml:"blast"`
	// Irreversible bounds the number of irreversible actions.
	Irreversible int `json:"irreversible" yaml:"irreversible"`
	// Sensitivity is the most sensitive data class that may be touched.
	Sensitivity event.Data `json:"sensitivity" yaml:"sensitivity"`
	// Domains bounds the number of domains to which data is sent.
	Domains int `json:"domains" yaml:"domains"`
	// Cost bounds the number of consequential actions.
	Cost int `json:"cost" yaml:"cost"`
}

// Unlimited is the budget that lowers no other.
var Unlimited = Budget{math.MaxInt32, math.MaxInt32, math.MaxInt32, event.Secret, math.MaxInt32, math.MaxInt32}

// Meet returns the lower of each ceiling.
func (b Budget) Meet(c Budget) Budget {
	return Budget{
		min(b.Depth, c.Depth), min(b.Blast, c.Blast), min(b.Irreversible, c.Irreversible),
		min(b.Sensitivity, c.Sensitivity), min(b.Domains, c.Domains), min(b.Cost, c.Cost),
	}
}

// A Charge is an amount that an action adds to one of the policy's limits,
// whose counters may outlive a session and so are not part of its [State].
type Charge struct {
	Limit string
	// Counter identifies the total that the charge goes to.
	Counter     string
	Amount, Max float64
	// Used is the total so far, including what is held.
	Used    float64
	Window  time.Duration
	Verdict event.Verdict
}

func (r *Ruling) limits(p *Proposal) {
	const rounding = 1e-9
	for _, c := range p.Charges {
		if !(c.Used+c.Amount <= c.Max+rounding) {
			r.object(min(c.Verdict, event.Ask), "limit:"+c.Limit, "This would add %.10g to the limit %q, which stands at %.10g of %.10g. Keep within what is left, or leave it to the person.",
				c.Amount, c.Limit, c.Used, c.Max)
		}
	}
}

// Spending is what counts against a [Budget].
type Spending struct {
	Blast        float64  `json:"blast,omitzero"`
	Irreversible int      `json:"irreversible,omitzero"`
	Domains      []string `json:"domains,omitempty"`
	Cost         int      `json:"cost,omitzero"`
}

func spendingOf(effects []event.Effect) Spending {
	var s Spending
	for i := range effects {
		e := &effects[i]
		if !e.Consequential() {
			continue
		}
		s.Cost, s.Blast = 1, max(s.Blast, blast(e))
		if e.Undo == event.Irreversible {
			s.Irreversible = 1
		}
		if domain := e.Domain(); e.Class == event.Send && domain != "" {
			s.Domains = union(s.Domains, []string{domain})
		}
	}
	return s
}

func (s Spending) plus(t Spending) Spending {
	return Spending{s.Blast + t.Blast, s.Irreversible + t.Irreversible, union(s.Domains, t.Domains), s.Cost + t.Cost}
}

// union never writes to the array behind set.
func union[T comparable](set, more []T) []T {
	set = slices.Clip(set)
	for _, v := range more {
		if !slices.Contains(set, v) {
			set = append(set, v)
		}
	}
	return set
}

func (r *Ruling) budget(env *Envelope, s *State, p *Proposal, now time.Time) {
	limit := &env.Budget
	for i := range p.Effects {
		if e := &p.Effects[i]; e.Data > limit.Sensitivity {
			r.object(event.Ask, "budget", "%s That is %s data, and the budget allows %s data at most. Go on without it, or have the person approve it.",
				e.Sentence(), e.Data, limit.Sensitivity)
		}
	}
	own := spendingOf(p.Effects)
	if own.Cost == 0 {
		return
	}
	before := s.Spent
	for h := range s.others(p.Digest, now) {
		before = before.plus(h.Spending)
	}
	var spent string
	switch after := before.plus(own); {
	case after.Cost > limit.Cost:
		spent = "consequential actions"
	case after.Blast > limit.Blast:
		spent = "blast radius"
	case own.Irreversible > 0 && after.Irreversible > limit.Irreversible:
		spent = "irreversible actions"
	case len(after.Domains) > max(limit.Domains, len(before.Domains)):
		spent = "domains to send to"
	default:
		return
	}
	e := &p.Effects[slices.IndexFunc(p.Effects, func(e event.Effect) bool { return e.Consequential() })]
	r.object(event.Ask, "budget", "%s The session's budget for %s is spent. Report to the person: their next request renews it.", e.Sentence(), spent)
}
