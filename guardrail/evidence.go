package guardrail

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/secrets"
)

// record adds evidence to the chain, in the transaction that changes the state.
func (s *session) record(r audit.Record) error {
	r.Time, r.Policy, r.User = s.now.UTC(), s.policy.Version, audit.UserOf(s.keys.Ring, s.User.Name)
	return audit.Append(s.Session, &s.header, &r)
}

// evidenceOf describes an action and the objections to it, without secrets or personal data.
func (s *session) evidenceOf(p *prepared, d *event.Decision) audit.Record {
	marks := record{s}.Marks()
	// What an argument's name gives away must not show up again in an effect or a reason.
	var named []string
	for key, value := range effects.Values(map[string]any(p.Action.Args)) {
		if len(value) > 3 && secrets.SecretLabel(key)+secrets.PersonalLabel(key) != "" {
			named = append(named, value)
		}
	}
	hide := func(text string) string {
		for _, value := range named {
			text = strings.ReplaceAll(text, value, secrets.Masked)
		}
		// The digest identifies the whole action; a reader needs only so much of it.
		const longest = 4 << 10
		if len(text) > 2*longest {
			text = text[:2*longest]
		}
		if text = marks.Mask(text, event.Personal); len(text) > longest {
			text = text[:longest] + "…"
		}
		return text
	}
	hideAll := func(reasons []event.Reason) []event.Reason {
		reasons = slices.Clone(reasons)
		for i := range reasons {
			reasons[i].Message = hide(reasons[i].Message)
		}
		return reasons
	}
	a := &p.Action
	return audit.Record{
		Kind: audit.Decision, Agent: a.Agent, Round: a.Round, ID: a.ID, Tool: a.Tool, Server: a.Server, Cwd: a.Cwd, Digest: p.Digest,
		Args: secrets.Masker{Text: hide, Personal: true}.Fields(a.Args), Text: hide(a.Text),
		Effects: shownEffects(p.Effects, hide), Reasons: hideAll(d.Reasons), Warnings: hideAll(d.Warnings),
	}
}

// shownEffects returns the gravest of an action's effects, with their text passed through hide.
func shownEffects(all []event.Effect, hide func(string) string) []event.Effect {
	const most = 50
	kept := slices.Clone(all)
	if len(kept) > most {
		slices.SortStableFunc(kept, func(a, b event.Effect) int { return int(b.Undo) - int(a.Undo) })
		kept = kept[:most]
	}
	for i := range kept {
		e := &kept[i]
		for _, text := range [...]*string{&e.Resource, &e.Dir, &e.Machine, &e.Via, &e.Detail, &e.Instead, &e.Provenance.Value} {
			if *text != "" {
				*text = hide(*text)
			}
		}
		e.From = slices.Clone(e.From)
		for j, name := range e.From {
			e.From[j] = hide(name)
		}
	}
	return kept
}
