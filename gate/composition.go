package gate

import (
	"slices"
	"strings"
	"time"

	"github.com/handrail/handrail/event"
)

// A Label is an effect as the history knows it. As text it is a class, with
// the data class if that is not ordinary: "send", "read:secret".
//
// In a restriction, a label also matches more sensitive data.
type Label struct {
	Class event.Class
	Data  event.Data
}

func (l Label) String() string {
	if l.Data == event.Ordinary {
		return string(l.Class)
	}
	return string(l.Class) + ":" + l.Data.String()
}

// MarshalText returns the label as text.
func (l Label) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText parses a label.
func (l *Label) UnmarshalText(text []byte) error {
	class, data, qualified := strings.Cut(string(text), ":")
	*l = Label{}
	if err := l.Class.UnmarshalText([]byte(class)); err != nil || !qualified {
		return err
	}
	return l.Data.UnmarshalText([]byte(data))
}

func (l Label) matches(seen Label) bool { return l.Class == seen.Class && l.Data <= seen.Data }

// A Pair is two labels that may not both occur in a session, in either order.
// A declared intent that names both classes lifts it.
type Pair struct {
	Of [2]Label `json:"of" yaml:"of"`
	// Ask softens the pair: it asks, and only about an effect of the second label that no request asked for.
	Ask bool `json:"ask,omitzero" yaml:"ask"`
}

// A Sequence is labels that may not occur in this order, whatever lies between. Nothing lifts it.
type Sequence []Label

func (q Sequence) String() string {
	names := make([]string, len(q))
	for i, l := range q {
		names[i] = l.String()
	}
	return strings.Join(names, ", then ")
}

// advance returns how much of the sequence has occurred, given how much had before labels.
func (q Sequence) advance(at int, labels []Label) int {
	for _, l := range labels {
		if at < len(q) && q[at].matches(l) {
			at++
		}
	}
	return at
}

// reach is like advance for labels that may occur in any order.
func (q Sequence) reach(at int, labels []Label) int {
	for at < len(q) && slices.ContainsFunc(labels, q[at].matches) {
		at++
	}
	return at
}

func (r *Ruling) composition(env *Envelope, s *State, p *Proposal, now time.Time) {
	var held []Label
	for h := range s.others(p.Digest, now) {
		held = append(held, h.Labels...)
	}
	for i := range env.Scopes {
		for _, pair := range env.Scopes[i].Pairs {
			if !pair.liftedBy(env.Intent) {
				r.pair(pair, s.Seen, held, p.Effects)
			}
		}
		for _, q := range env.Scopes[i].Sequences {
			r.sequence(q, s.progress(q, q.String()), held, p.Effects)
		}
	}
}

func (p Pair) liftedBy(intent *event.Intent) bool {
	return intent != nil && slices.Contains(intent.Classes, p.Of[0].Class) && slices.Contains(intent.Classes, p.Of[1].Class)
}

func (r *Ruling) pair(pair Pair, seen, held []Label, effects []event.Effect) {
	var occurred [2]bool
	for side, l := range pair.Of {
		occurred[side] = slices.ContainsFunc(seen, l.matches) || slices.ContainsFunc(held, l.matches)
	}
	for i := range effects {
		e, before := &effects[i], occurred
		for side, l := range pair.Of {
			if !l.matches(labelOf(e)) {
				continue
			}
			occurred[side] = true
			if !before[1-side] || pair.Ask && (side == 0 || e.Provenance.Wanted() || !e.Consequential()) {
				continue
			}
			verdict := event.Deny
			if pair.Ask {
				verdict = event.Ask
			}
			r.object(verdict, "composition", "%s The session has a %s effect already, and the policy keeps that apart from %s. Go on without it, or do it in a new session.",
				e.Sentence(), pair.Of[1-side], l)
			return
		}
	}
}

func (r *Ruling) sequence(q Sequence, done int, held []Label, effects []event.Effect) {
	// Once the sequence has occurred, its last step would complete it again.
	last := len(q) - 1
	// Held actions may yet run before this one or after it, in any order.
	for start := min(done, last); start <= min(q.reach(done, held), last); start++ {
		at, mover := start, 0
		for i := range effects {
			if at <= last && q[at].matches(labelOf(&effects[i])) {
				at, mover = at+1, i
			}
		}
		if at > start && q.reach(at, held) > last {
			r.object(event.Deny, "composition", "%s That completes a sequence that the policy prohibits: %s. Go on without it.", effects[mover].Sentence(), q)
			return
		}
	}
}

func labelOf(e *event.Effect) Label { return Label{e.Class, e.Data} }
