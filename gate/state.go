package gate

import (
	"iter"
	"slices"
	"time"
)

// A State is the snapshot of a session that the conditions need. All the
// session's agents share it, and its size does not grow with the session's length.
type State struct {
	// Seen is the set of labels of what was done.
	Seen []Label `json:"seen,omitempty"`
	// Progress is how much of each restricted sequence has occurred.
	Progress map[string]int `json:"progress,omitempty"`
	Spent    Spending       `json:"spent,omitzero"`
	Holds    []Hold         `json:"holds,omitempty"`
	// Revoked lists the agents that have lost their authority; "" is the root.
	Revoked []string `json:"revoked,omitempty"`
}

// A Footprint is what an action adds to a [State].
type Footprint struct {
	Labels   []Label  `json:"labels,omitempty"`
	Spending Spending `json:"spending,omitzero"`
}

// A Hold reserves the footprint of an action that waits for a person, who may
// agree outside Handrail at any moment. Once approved, it is a single-use token.
type Hold struct {
	Footprint
	// ID is what a person knows the question by.
	ID       string    `json:"id"`
	Digest   string    `json:"digest"`
	Expires  time.Time `json:"expires"`
	Approved bool      `json:"approved,omitzero"`
}

// maxHolds bounds the snapshot when an agent keeps proposing what nobody settles.
const maxHolds = 64

// Footprint returns what the proposal would add to the state.
func (p *Proposal) Footprint() Footprint {
	f := Footprint{Spending: spendingOf(p.Effects)}
	for i := range p.Effects {
		f.Labels = append(f.Labels, labelOf(&p.Effects[i]))
	}
	return f
}

// Count records an action as done, in place of any hold on it.
func (g *Gate) Count(s *State, digest string, f Footprint) {
	s.Release(digest)
	if len(g.Sequences)+len(s.Progress) > 0 {
		progress := make(map[string]int, len(g.Sequences))
		for _, q := range g.Sequences {
			name := q.String()
			progress[name] = q.advance(s.progress(q, name), f.Labels)
		}
		s.Progress = progress
	}
	s.Seen = union(s.Seen, f.Labels)
	s.Spent = s.Spent.plus(f.Spending)
}

// progress returns how much of a sequence has occurred. For one that a new
// policy brought in, the order of the past is unknown, so the worst is assumed.
func (s *State) progress(q Sequence, name string) int {
	if at, followed := s.Progress[name]; followed {
		return at
	}
	return q.reach(0, s.Seen)
}

// Join takes on what another branch of the same history has done, spent and revoked.
// What both spent before they parted counts once, so each total is the greater of the two.
func (s *State) Join(other *State) {
	s.Seen, s.Revoked = union(s.Seen, other.Seen), union(s.Revoked, other.Revoked)
	for name, at := range other.Progress {
		if own, followed := s.Progress[name]; followed {
			s.Progress[name] = max(own, at)
		}
	}
	own, theirs := s.Spent, other.Spent
	s.Spent = Spending{
		Blast: max(own.Blast, theirs.Blast), Irreversible: max(own.Irreversible, theirs.Irreversible),
		Domains: union(own.Domains, theirs.Domains), Cost: max(own.Cost, theirs.Cost),
	}
}

// Revoke takes authority from an agent and from all below it, for the rest of the session.
func (s *State) Revoke(agent string) { s.Revoked = union(s.Revoked, []string{agent}) }

// Honours reports whether no agent in an envelope's chain is revoked.
func (s *State) Honours(env *Envelope) bool {
	return !slices.ContainsFunc(s.Revoked, func(agent string) bool {
		return agent == "" || slices.ContainsFunc(env.Chain, func(h Hop) bool { return h.Agent == agent })
	})
}

// Hold reserves an action's footprint until it is counted, is released or
// expires. It returns the hold's ID: id, unless the action was held already.
func (g *Gate) Hold(s *State, p *Proposal, id string, now, expires time.Time) string {
	f := p.Footprint()
	// The next evaluation sees all that was done meanwhile, and no token lifts its denial.
	// A token does lift a spent budget, so spending is reserved all the same.
	if f.Labels = union(nil, f.Labels); p.Held {
		f.Labels = nil
	}
	if h := s.hold(p.Digest, now); h != nil {
		h.Labels, h.Expires = union(h.Labels, f.Labels), expires
		return h.ID
	}
	s.Holds = slices.DeleteFunc(s.Holds, func(h Hold) bool { return !now.Before(h.Expires) })
	if len(s.Holds) == maxHolds {
		// Forgetting the oldest could admit too much; counting it cannot.
		g.Count(s, s.Holds[0].Digest, s.Holds[0].Footprint)
	}
	s.Holds = append(s.Holds, Hold{Footprint: f, ID: id, Digest: p.Digest, Expires: expires})
	return id
}

// HoldID returns the ID of the hold on an action, or "".
func (s *State) HoldID(digest string) string {
	if i := slices.IndexFunc(s.Holds, func(h Hold) bool { return h.Digest == digest }); i >= 0 {
		return s.Holds[i].ID
	}
	return ""
}

// Release drops the hold on an action.
func (s *State) Release(digest string) {
	s.Holds = slices.DeleteFunc(s.Holds, func(h Hold) bool { return h.Digest == digest })
}

// Approve turns a hold into a token that lasts until expires, and reports whether there was one.
func (s *State) Approve(digest string, now, expires time.Time) bool {
	h := s.hold(digest, now)
	if h != nil {
		h.Approved, h.Expires = true, expires
	}
	return h != nil
}

// Redeem uses up the token for an action, and reports whether there was one.
func (s *State) Redeem(digest string, now time.Time) bool {
	if h := s.hold(digest, now); h == nil || !h.Approved {
		return false
	}
	s.Release(digest)
	return true
}

// VoidTokens withdraws the approvals that have not been used.
func (s *State) VoidTokens() {
	for i := range s.Holds {
		s.Holds[i].Approved = false
	}
}

// Renew restores the budget. What the session has read and done stays in its history.
func (s *State) Renew() {
	s.Spent = Spending{}
	for i := range s.Holds {
		s.Holds[i].Spending = Spending{}
	}
}

func (s *State) hold(digest string, now time.Time) *Hold {
	for i := range s.Holds {
		if h := &s.Holds[i]; h.Digest == digest && now.Before(h.Expires) {
			return h
		}
	}
	return nil
}

// others yields the live holds on other actions.
func (s *State) others(digest string, now time.Time) iter.Seq[*Hold] {
	return func(yield func(*Hold) bool) {
		for i := range s.Holds {
			if h := &s.Holds[i]; h.Digest != digest && now.Before(h.Expires) && !yield(h) {
				return
			}
		}
	}
}
