package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/secrets"
)

const maxText = 1000 // bytes in any one text of a record

// A Record is an entry as it travels between memories: without history, sessions or vector.
type Record struct {
	Scope string `json:"scope,omitempty"`
	Key   Key    `json:"key"`
	State
	// Proposed are checks that are not yet in force.
	Proposed []criteria.Check `json:"proposed,omitempty"`
}

// Record returns the entry in the form for export.
func (e *Entry) Record() Record { return Record{e.Scope, e.Key, e.State, e.Current()[len(e.Checks):]} }

// Import stores all the records or none, at a person's word, and returns how many changed an entry. Each becomes a new
// revision of the entry with its scope and key. An empty scope means this memory's, and an empty status [Settled].
func (m *Memory) Import(ctx context.Context, records []Record) (changed int, err error) {
	blanks := make([]Entry, len(records))
	for i, r := range records {
		if err := m.vet(&r); err != nil {
			return 0, fmt.Errorf("entry %d: %w", i+1, err)
		}
		blanks[i] = newEntry(cmp.Or(r.Scope, m.cfg.Scope), r.Key)
	}
	err = m.store.UpdateEntries(ctx, blanks, m.cfg.Limit, func(i int, e *Entry) (bool, error) {
		r := records[i]
		r.Scope, r.Status = e.Scope, cmp.Or(r.Status, Settled)
		if len(e.Revisions) > 0 && r.equal(e.Record()) {
			return false, nil
		}
		if e.Status == Pinned {
			return false, fmt.Errorf("entry %d would replace one that is pinned: leave it out, or undo the pin first", i+1)
		}
		e.State, e.Proposals, e.Approvals = r.State, nil, nil
		if len(r.Proposed) > 0 {
			e.Proposals = []Proposal{{Checks: r.Proposed}}
		}
		e.revise(ByImport, "", r.Proposed)
		changed++
		return true, nil
	})
	if err != nil {
		return 0, err
	}
	return changed, nil
}

func (r *Record) equal(other Record) bool {
	same := func(a, b criteria.Check) bool {
		return a.Criterion == b.Criterion && a.Sentence == b.Sentence && a.String() == b.String()
	}
	return r.Status == other.Status && slices.EqualFunc(r.Checks, other.Checks, same) && slices.EqualFunc(r.Proposed, other.Proposed, same) &&
		slices.Equal(r.Upheld, other.Upheld) && slices.Equal(r.Expired, other.Expired)
}

// vet holds a record to what is true of everything that memory learns by itself.
func (m *Memory) vet(r *Record) error {
	checks := slices.Concat(r.Checks, r.Proposed)
	switch {
	case !slices.Contains(event.Classes(), r.Key.Class) || r.Key.Sentence == "" && !r.Key.Worded:
		return errors.New("its key needs a class and a sentence, as `handrail memory export` writes them")
	case !slices.Contains([]Status{"", Proposed, Settled, Reopened, Pinned}, r.Status):
		return fmt.Errorf("its status is %.40q: use proposed, settled, reopened or pinned", r.Status)
	case len(checks) > maxChecks || len(r.Upheld) > maxChecks || len(r.Expired) > maxExpired:
		return fmt.Errorf("it has more than %d checks, or more than %d expired ones", maxChecks, maxExpired)
	case len(r.Proposed) > 0 && r.Status != Proposed && r.Status != Reopened:
		return errors.New("it has proposed checks, so its status must be proposed or reopened")
	}
	texts := slices.Concat([]string{r.Scope, r.Key.Sentence, r.Key.Command}, r.Upheld, r.Expired)
	for _, check := range checks {
		texts = slices.AppendSeq(append(texts, check.Criterion, check.Sentence, check.String()), maps.Keys(check.Args))
	}
	for _, text := range texts {
		if len(text) > maxText || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
			return fmt.Errorf("each of its texts must be one printable line of at most %d bytes", maxText)
		}
		if found := append(secrets.Find(text), secrets.FindPersonal(text)...); len(found) > 0 {
			return fmt.Errorf("it holds a secret or personal data (%s): take that out", found[0].Kind)
		}
	}
	for _, check := range checks {
		if !check.Bound() && strings.TrimSpace(check.Sentence) == "" {
			return errors.New("each of its checks needs a probe or a sentence")
		}
		if check.Bound() && m.cfg.Runnable != nil {
			if err := m.cfg.Runnable(check); err != nil {
				return err
			}
		}
	}
	return nil
}
