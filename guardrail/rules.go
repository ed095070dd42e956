package guardrail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/store"
)

// An Extent is how far a person's yes reaches beyond one action.
type Extent string

// The extents.
const (
	// ForSession covers the same kind of effect, by the same command or tool, for the rest of the session.
	ForSession Extent = "session"
	// ForProject covers the same effect on the same resource, in every session of the project.
	ForProject Extent = "project"
)

// A Rule is a kind of action about which a person need not be asked again. It never lifts a denial.
type Rule struct {
	ID string `json:"id,omitempty"`
	// Project is the project's folder, after "HOST:" if the action came [FromHost].
	Project string    `json:"project,omitempty"`
	Created time.Time `json:"created,omitzero"`
	// Effects are those that were in question.
	Effects []event.Effect `json:"effects"`
	// Lifts names the objections that were raised. Any other still asks.
	Lifts []string `json:"lifts"`
	// Exact is set when the effects say too little. It then identifies the one call that the rule covers.
	Exact string `json:"exact,omitempty"`
}

// ErrNoRule is returned for a saved rule that does not exist.
var ErrNoRule = errors.New("there is no rule")

type hostKey struct{}

// FromHost returns a context whose events come from one of several machines. A path on one of them
// says nothing of another, so each has its own project rules, and its own labels on paths.
func FromHost(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, hostKey{}, name)
}

func (s *session) hostName() string {
	name, _ := s.Context().Value(hostKey{}).(string)
	return name
}

// Grant approves a waiting action, and others like it.
func (g *Guard) Grant(ctx context.Context, id string, extent Extent) (rule Rule, err error) {
	_, err = g.answer(ctx, id, func(s *session, q *question) (r audit.Record, _ error) {
		rule = q.Rule
		rule.ID, rule.Created = newID(), s.now.UTC()
		switch {
		case slices.ContainsFunc(rule.Lifts, func(name string) bool { return name == "budget" || strings.HasPrefix(name, "limit:") }):
			return r, refusal{errors.New("a spent budget or limit can be approved only once at a time; raise it in the policy instead")}
		case extent == ForSession:
			s.Rules++
			rule.Project = ""
			s.SetFact(ruleFact, rule.ID, rule)
		case extent != ForProject:
			return r, refusal{fmt.Errorf("%q is not an extent: use %s or %s", extent, ForSession, ForProject)}
		case rule.Project == "":
			return r, refusal{errors.New("the session has no project to save a rule for; grant it for the session instead")}
		default:
			s.SetRule(rule.Project, rule.ID, rule)
		}
		return audit.Record{Kind: audit.Approval, Waived: string(extent)}, s.approve(q)
	})
	return rule, err
}

// Rules returns the rules saved for projects.
func (g *Guard) Rules(ctx context.Context) ([]Rule, error) {
	db := g.store.View(ctx, "")
	return store.Rules[Rule](db, ""), db.Err()
}

// RemoveRule removes a rule saved for a project.
func (g *Guard) RemoveRule(ctx context.Context, id string) error {
	return g.store.Update(ctx, "", func(db *store.Session) error {
		if !slices.ContainsFunc(store.Rules[Rule](db, ""), func(r Rule) bool { return r.ID == id }) {
			return fmt.Errorf("%w %q", ErrNoRule, id)
		}
		db.DeleteRule(id)
		return nil
	})
}

// ruleFor returns the narrowest rule that would let an action through.
func (s *session) ruleFor(p *prepared, reasons []event.Reason) (r Rule) {
	if r.Project = s.root(); r.Project != "" && s.hostName() != "" {
		r.Project = s.hostName() + ":" + r.Project
	}
	for _, reason := range reasons {
		r.Lifts = append(r.Lifts, reason.Rule)
	}
	// A check or a condition may object to what no effect shows.
	exact := slices.ContainsFunc(r.Lifts, func(name string) bool {
		return !slices.Contains([]string{"approval", "asked-for", "target-trusted", "composition", "shared-history-kept"}, name)
	})
	for _, e := range p.Effects {
		if !e.Consequential() && !e.Provenance.Planted() && e.Provenance.Mandate != event.Refused {
			continue
		}
		if e.Provenance.Mandate == event.Refused {
			r.Lifts = append(r.Lifts, string(event.Refused))
		}
		// Money is a matter of amount, and a planted value need not be the target.
		exact = exact || e.Class == event.Unknown || e.Class == event.Pay || e.Vague && e.Kind != event.RemoteBranch ||
			e.Resource == "" || e.Provenance.Planted() && e.Provenance.Value != e.Resource
		r.Effects = append(r.Effects, event.Effect{
			Class: e.Class, Kind: e.Kind, Resource: s.mask(e.Resource), Machine: e.Machine, Replaces: e.Replaces, Elevated: e.Elevated,
			Reach: e.Reach, Zone: e.Zone, Data: e.Data, Undo: e.Undo, Via: e.Via, From: e.From,
		})
	}
	r.Lifts = slices.Compact(slices.Sorted(slices.Values(r.Lifts)))
	if exact || len(r.Effects) == 0 {
		r.Exact = p.Digest
	}
	return r
}

// granted returns the extent of a rule that covers what an action needs, or "".
func (s *session) granted(need Rule) Extent {
	if s.Rules > 0 && slices.ContainsFunc(store.Facts[Rule](s.Session, ruleFact), func(r Rule) bool { return r.covers(&need, s.home) }) {
		return ForSession
	}
	if need.Project != "" && slices.ContainsFunc(store.Rules[Rule](s.Session, need.Project), func(r Rule) bool { return r.covers(&need, s.home) }) {
		return ForProject
	}
	return ""
}

func (r *Rule) covers(need *Rule, home string) bool {
	// Whoever agreed to an effect has also asked for it.
	if slices.ContainsFunc(need.Lifts, func(name string) bool { return name != "asked-for" && !slices.Contains(r.Lifts, name) }) {
		return false
	}
	if cmp.Or(r.Exact, need.Exact) != "" {
		return r.Exact == need.Exact
	}
	anyResource := r.Project == "" && !slices.Contains(need.Lifts, "target-trusted")
	return !slices.ContainsFunc(need.Effects, func(e event.Effect) bool {
		return !slices.ContainsFunc(r.Effects, func(given event.Effect) bool {
			return sameKind(&given, &e) && (given.Resource == e.Resource || anyResource && near(&given, &e, home))
		})
	})
}

func sameKind(given, e *event.Effect) bool {
	return given.Class == e.Class && given.Kind == e.Kind && given.Via == e.Via && given.Machine == e.Machine && given.Zone == e.Zone &&
		given.Elevated == e.Elevated && given.Reach >= e.Reach && given.Data >= e.Data && given.Undo >= e.Undo &&
		(e.Data == event.Ordinary || slices.Equal(given.From, e.From))
}

// near reports whether a yes for the session extends from one resource to another.
func near(given, e *event.Effect, home string) bool {
	switch {
	case e.Data != event.Ordinary:
		return false
	case e.Kind == event.URL:
		return given.Domain() == e.Domain()
	case e.Kind == event.Path:
		// What lies beside a folder in the home folder or the root is not of its kind.
		dir := path.Dir(given.Resource)
		return dir == path.Dir(e.Resource) && dir != home && strings.Count(dir, "/") > 1 && e.Class != event.Persist
	case e.Kind == event.Recipient:
		return false
	}
	return e.Undo != event.Irreversible || e.Zone == event.Project
}
