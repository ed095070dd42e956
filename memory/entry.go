package memory

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/handrail/handrail/criteria"
)

const (
	maxChecks    = 12
	maxExpired   = 64
	maxRevisions = 20
)

// A Status says how far an entry's checks are trusted.
type Status string

// The statuses.
const (
	Proposed Status = "proposed" // no sessions have agreed yet
	Settled  Status = "settled"  // the Analyzer is skipped
	Reopened Status = "reopened" // the settled checks hold, and sessions may propose more
	Pinned   Status = "pinned"   // only a person's commands change it
)

// An Entry is what is remembered about one kind of action.
type Entry struct {
	// ID is derived from the scope and the key.
	ID string `json:"id"`
	// Scope identifies the criteria under which the checks were written.
	Scope string `json:"scope"`
	Key   Key    `json:"key"`
	State
	// Proposals wait for independent sessions to agree, oldest first.
	Proposals []Proposal `json:"proposals,omitempty"`
	// Approvals has, for a check's string, the session of each approval since it was last upheld.
	Approvals map[string][]string `json:"approvals,omitempty"`
	// Revisions are the latest changes, oldest first.
	Revisions []Revision `json:"revisions,omitempty"`

	// Vector is the key's embedding, by the embedder with the ID Embedder. It can always be made again.
	Vector   []float32 `json:"-"`
	Embedder string    `json:"-"`
}

// A State is the part of an entry that no single session can change.
type State struct {
	Status Status `json:"status"`
	// Checks are in force. Only a person can take one away.
	Checks []criteria.Check `json:"checks"`
	// Upheld are the strings of those checks whose objection a person agreed with.
	Upheld []string `json:"upheld,omitempty"`
	// Expired are the strings of checks that people took away, which no session can bring back.
	Expired []string `json:"expired,omitempty"`
}

// A Proposal is the checklist that one session arrived at.
type Proposal struct {
	Witness
	Checks []criteria.Check `json:"checks"`
}

// A Witness tells independent steps apart without saying anything about them.
type Witness struct {
	// Session and Input are the [Mark] of the session's name, and of what the Analyzer was shown.
	Session string `json:"session,omitempty"`
	Input   string `json:"input,omitempty"`
}

// A Revision is one change to an entry, with the state that it left.
type Revision struct {
	Number int       `json:"number"`
	Time   time.Time `json:"time"`
	Origin Origin    `json:"origin"`
	// Session is the [Mark] of the session in which the change was made, if any.
	Session string `json:"session,omitempty"`
	State
	// Proposed is what that session proposed, if anything.
	Proposed []criteria.Check `json:"proposed,omitempty"`
}

// An Origin is what brought a revision about.
type Origin string

// The origins. The first two are a model's work, and the rest a person's.
const (
	ByProposal  Origin = "proposal"
	ByAgreement Origin = "agreement"
	ByRejection Origin = "rejection"
	ByApprovals Origin = "approvals"
	ByPin       Origin = "pin"
	ByUnpin     Origin = "unpin"
	ByForget    Origin = "forget"
	ByRollback  Origin = "rollback"
	ByImport    Origin = "import"
)

// Mark stands for a text in memory. It is too short to give the text away.
func Mark(text string) string { return digest(text, 4) }

func digest(text string, bytes int) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:bytes])
}

func newEntry(scope string, key Key) Entry {
	id := digest(fmt.Sprintf("%q %q %q %q", scope, key.Class, key.Sentence, key.Command), 12)
	return Entry{ID: id, Scope: scope, Key: key, State: State{Status: Proposed}}
}

// Current returns the checks in force, followed by any others of the latest proposal.
func (e *Entry) Current() []criteria.Check {
	if len(e.Proposals) == 0 {
		return e.Checks
	}
	return e.with(e.Proposals[len(e.Proposals)-1].Checks)
}

// Protected reports whether dropping the entry would lose a settled check or a person's decision.
func (e *Entry) Protected() bool { return e.Status == Pinned || len(e.Checks)+len(e.Expired) > 0 }

// Open reports whether the Analyzer still has a say.
func (s *State) Open() bool { return s.Status != Settled && s.Status != Pinned }

// Additions returns those of the checks that are neither in force nor expired.
func (s *State) Additions(checks []criteria.Check) (added []criteria.Check) {
	for _, check := range checks {
		if !check.In(s.Checks) && !check.In(added) && !slices.Contains(s.Expired, check.String()) {
			added = append(added, check)
		}
	}
	return added
}

// with returns the checks in force, and as many additions as there is room for.
func (s *State) with(checks []criteria.Check) []criteria.Check {
	all := slices.Concat(s.Checks, s.Additions(checks))
	return all[:min(len(all), maxChecks)]
}

// expire takes a check away for good, and lets sessions propose a better one.
func (e *Entry) expire(name string) {
	e.Checks = without(e.Checks, name)
	for i := range e.Proposals {
		e.Proposals[i].Checks = without(e.Proposals[i].Checks, name)
	}
	e.Upheld = slices.DeleteFunc(slices.Clone(e.Upheld), func(upheld string) bool { return upheld == name })
	e.Expired = append(e.Expired[max(len(e.Expired)+1-maxExpired, 0):], name)
	delete(e.Approvals, name)
	if e.Status == Settled {
		e.Status = Reopened
	}
}

func without(checks []criteria.Check, name string) []criteria.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c criteria.Check) bool { return c.String() == name })
}

// revise records the entry's present state. Bare proposals are the first to
// make room, so that sessions cannot push out what a person may want to go back to.
func (e *Entry) revise(origin Origin, session string, proposed []criteria.Check) {
	number := 1
	if n := len(e.Revisions); n > 0 {
		number = e.Revisions[n-1].Number + 1
	}
	if len(e.Revisions) >= maxRevisions {
		i := max(slices.IndexFunc(e.Revisions, func(r Revision) bool { return r.Origin == ByProposal }), 0)
		e.Revisions = slices.Delete(e.Revisions, i, i+1)
	}
	e.Revisions = append(e.Revisions, Revision{number, time.Now().UTC().Truncate(time.Second), origin, session, e.State, proposed})
}

// Revision returns the revision with a number, if it is still kept.
func (e *Entry) Revision(number int) (Revision, error) {
	var kept []int
	for _, r := range e.Revisions {
		if r.Number == number {
			return r, nil
		}
		kept = append(kept, r.Number)
	}
	return Revision{}, fmt.Errorf("the entry has no revision %d: it has %v", number, kept)
}
