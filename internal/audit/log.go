package audit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/store"
)

// page is how many entries are read at once, so that no query holds the store for long.
const page = 1000

// An Entry is a record with its place in the chain.
type Entry struct {
	Record
	Seq  int64  `json:"seq"`
	Hash string `json:"hash"`
	// N orders the entries of all sessions.
	N int64 `json:"-"`
}

// Outcome is the verdict that was reached, whether or not it was enforced. It is nil for what is no decision.
func (e *Entry) Outcome() *event.Verdict { return cmp.Or(e.Would, e.Verdict) }

// A Filter selects entries. An empty field selects all.
type Filter struct {
	Session, Agent, User, Kind string
	// Tool is a glob.
	Tool     string
	Rule     string
	Verdicts []event.Verdict
	Since    time.Time
	// ID is an action's, an approval's, or the start of an entry's hash.
	ID string
}

func (f *Filter) matches(e *Entry, user string) bool {
	const shortestHash = 8
	tool, _ := path.Match(f.Tool, e.Tool)
	return (f.Session == "" || f.Session == e.Session) && (f.Agent == "" || f.Agent == e.Agent) && (user == "" || user == e.User) &&
		(f.Kind == "" || f.Kind == e.Kind) && (f.Tool == "" || tool) && !e.Time.Before(f.Since) &&
		(f.Verdicts == nil || e.Outcome() != nil && slices.Contains(f.Verdicts, *e.Outcome())) &&
		(f.Rule == "" || slices.ContainsFunc(slices.Concat(e.Reasons, e.Warnings), func(r event.Reason) bool { return r.Rule == f.Rule })) &&
		(f.ID == "" || f.ID == e.ID || f.ID == e.Approval || len(f.ID) >= shortestHash && strings.HasPrefix(e.Hash, f.ID))
}

// search lets the store skip most of the entries that do not match.
func (f *Filter) search(user string) store.Search {
	text := cmp.Or(f.ID, user, f.Agent, f.Rule, f.Kind)
	if text == "" && len(f.Verdicts) == 1 {
		text = f.Verdicts[0].String()
	}
	const longest = 1024 // SQLite refuses a very long pattern
	if len(text) > longest || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		text = "" // JSON may spell it otherwise
	}
	return store.Search{Session: f.Session, Text: text, Objections: f.Verdicts != nil && !slices.Contains(f.Verdicts, event.Allow)}
}

// Latest returns the last entries that match, oldest first, and the N to follow on from.
func (t Trail) Latest(ctx context.Context, f Filter, limit int) (entries []Entry, end int64, err error) {
	db, user := t.Store.View(ctx, ""), UserOf(t.Keys, f.User)
	for _, newest := range db.EvidenceBefore(math.MaxInt64, store.Search{}, 1) {
		end = newest.N
	}
	for before := end + 1; len(entries) < limit; {
		rows := db.EvidenceBefore(before, f.search(user), min(page, 2*(limit-len(entries))))
		if len(rows) == 0 {
			break
		}
		before = rows[len(rows)-1].N
		if entries, err = f.collect(entries, rows, user); err != nil {
			return nil, 0, err
		}
	}
	entries = entries[:min(len(entries), limit)]
	slices.Reverse(entries)
	return entries, end, db.Err()
}

// After returns the entries after n that match, and the N to follow on from.
func (t Trail) After(ctx context.Context, f Filter, n int64) ([]Entry, int64, error) {
	db := t.Store.View(ctx, "")
	rows := settled(db.EvidenceAfter(n, page), n)
	if len(rows) == 0 {
		return nil, n, db.Err()
	}
	entries, err := f.collect(nil, rows, UserOf(t.Keys, f.User))
	return entries, rows[len(rows)-1].N, err
}

// settled cuts rows at a fresh gap in their numbers. Replicas commit out of
// order, so the missing entry may be on its way, and a follower would skip it.
func settled(rows []store.Entry, n int64) []store.Entry {
	const longestCommit = 2 * time.Second
	for i, row := range rows {
		var r struct {
			Time time.Time `json:"time"`
		}
		if row.N != n+1 && json.Unmarshal([]byte(row.Body), &r) == nil && time.Since(r.Time).Abs() < longestCommit {
			return rows[:i]
		}
		n = row.N
	}
	return rows
}

// Chain returns all the entries of a session.
func Chain(db *store.Session) (entries []Entry, err error) {
	for rows := db.Chain(-1, page); len(rows) > 0 && err == nil; rows = db.Chain(rows[len(rows)-1].Seq, page) {
		entries, err = new(Filter).collect(entries, rows, "")
	}
	return entries, cmp.Or(err, db.Err())
}

func (f *Filter) collect(entries []Entry, rows []store.Entry, user string) ([]Entry, error) {
	for _, row := range rows {
		e := Entry{Seq: row.Seq, Hash: row.Hash, N: row.N}
		if err := json.Unmarshal([]byte(row.Body), &e.Record); err != nil {
			return nil, fmt.Errorf("entry %d of session %s cannot be read; run handrail audit verify", row.Seq, row.Session)
		}
		if f.matches(&e, user) {
			entries = append(entries, e)
		}
	}
	return entries, nil
}
