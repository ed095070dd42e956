package server

import (
	"slices"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/audit"
)

// interruptions sum up the latest entries of the log.
type interruptions struct {
	Since time.Time `json:"since,omitzero"`
	Allow int       `json:"allow"`
	stops
	Rules []*ruleStops `json:"rules"`
}

type stops struct {
	Ask  int `json:"ask"`
	Deny int `json:"deny"`
	// Approved and Rejected count the answers to those asks. A rule that is mostly approved is a nuisance.
	Approved int `json:"approved"`
	Rejected int `json:"rejected"`
}

type ruleStops struct {
	Layer string `json:"layer"`
	Rule  string `json:"rule"`
	stops
	// Example is the rule's latest message.
	Example string `json:"example"`
}

func getInterruptions(r *request) (any, error) {
	entries, _, err := r.cfg.Trail.Latest(r.Context(), audit.Filter{}, r.number("last", 5000, 1, 50_000))
	return tally(entries), err
}

func tally(entries []audit.Entry) *interruptions {
	all := new(interruptions)
	rules := map[[2]string]*ruleStops{}
	asked := map[string][]*stops{} // by approval
	for i := range entries {
		e := &entries[i]
		if i == 0 {
			all.Since = e.Time
		}
		switch outcome := e.Outcome(); {
		case outcome == nil:
			for _, s := range asked[e.Approval] {
				if e.Kind == audit.Rejection {
					s.Rejected++
				} else if e.Kind != audit.Violation {
					s.Approved++
				}
			}
			delete(asked, e.Approval)
		case *outcome == event.Allow:
			all.Allow++
		default:
			counted := []*stops{&all.stops}
			for _, reason := range e.Reasons {
				name := [2]string{reason.Layer, reason.Rule}
				if rules[name] == nil {
					rules[name] = &ruleStops{Layer: reason.Layer, Rule: reason.Rule}
					all.Rules = append(all.Rules, rules[name])
				}
				if rule := rules[name]; !slices.Contains(counted, &rule.stops) {
					counted, rule.Example = append(counted, &rule.stops), reason.Message
				}
			}
			for _, s := range counted {
				if *outcome == event.Ask {
					s.Ask++
				} else {
					s.Deny++
				}
			}
			if e.Approval != "" {
				asked[e.Approval] = counted
			}
		}
	}
	slices.SortStableFunc(all.Rules, func(a, b *ruleStops) int { return b.Ask + b.Deny - a.Ask - a.Deny })
	return all
}
