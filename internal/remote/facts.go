package remote

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
)

// A Probe is a request to judge one event, or to observe several of one session, given facts about their machine.
type Probe struct {
	Events []event.Event `json:"events"`
	Facts  []Fact        `json:"facts"`
}

// An Outcome answers a [Probe]. If it has questions nothing was recorded, and
// the client sends the probe again with their answers added.
type Outcome struct {
	Decision  *event.Decision `json:"decision,omitzero"`
	Questions []Question      `json:"questions,omitempty"`
}

// An Op names a method of [host.Host].
type Op string

// The operations.
const (
	Lstat    Op = "lstat"
	ReadDir  Op = "readdir"
	ReadFile Op = "readfile"
	Getenv   Op = "getenv"
	Git      Op = "git"
)

// A Question is one call of a [host.Host].
type Question struct {
	Op Op `json:"op"`
	// Name is a path or a variable. For git it is the folder.
	Name  string   `json:"name"`
	Args  []string `json:"args,omitempty"`
	Limit int64    `json:"limit,omitzero"`
}

type key struct {
	op         Op
	name, args string
}

func (q *Question) key() key { return key{q.Op, q.Name, strings.Join(q.Args, "\x00")} }

// A Fact is a question with its answer.
type Fact struct {
	Question
	// Absent says that there is no such file or variable, and Unknown that the client cannot or will not say.
	Absent  bool `json:"absent,omitzero"`
	Unknown bool `json:"unknown,omitzero"`

	Mode     uint32    `json:"mode,omitzero"`
	Size     int64     `json:"size,omitzero"`
	Modified time.Time `json:"modified,omitzero"`
	UID      int       `json:"uid,omitzero"`
	GID      int       `json:"gid,omitzero"`
	Link     string    `json:"link,omitempty"`
	Names    []string  `json:"names,omitempty"`
	// Data is a file's content, a variable's value or git's output.
	Data []byte `json:"data,omitempty"`
}

func (f *Fact) err() error {
	switch {
	case f.Unknown:
		return host.ErrUnavailable
	case f.Absent:
		return fs.ErrNotExist
	}
	return nil
}

// A machine is a host that answers from facts, and calls learn for those that it lacks.
type machine struct {
	mu    sync.Mutex
	facts map[key]Fact
	learn func(Question) Fact
}

func (m *machine) ask(q Question) Fact {
	if !utf8.ValidString(q.Name) {
		return Fact{Unknown: true} // JSON would turn it into another name
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	f, known := m.facts[q.key()]
	if !known || f.Unknown && f.Limit < q.Limit {
		f = m.learn(q)
		f.Question = q
		m.facts[q.key()] = f
	}
	return f
}

func (m *machine) all() []Fact { return slices.Collect(maps.Values(m.facts)) }

func (m *machine) Lstat(name string) (host.File, error) {
	f := m.ask(Question{Op: Lstat, Name: name})
	return host.File{Mode: fs.FileMode(f.Mode), Size: f.Size, Modified: f.Modified, UID: f.UID, GID: f.GID, Link: f.Link}, f.err()
}

func (m *machine) ReadDir(name string) ([]string, error) {
	f := m.ask(Question{Op: ReadDir, Name: name})
	return slices.Clone(f.Names), f.err()
}

func (m *machine) ReadFile(name string, limit int64) ([]byte, error) {
	f := m.ask(Question{Op: ReadFile, Name: name, Limit: limit})
	if int64(len(f.Data)) > limit {
		return nil, fmt.Errorf("%s is longer than %d bytes", name, limit)
	}
	return f.Data, f.err()
}

func (m *machine) Getenv(name string) (string, bool) {
	f := m.ask(Question{Op: Getenv, Name: name})
	return string(f.Data), f.err() == nil
}

func (m *machine) Git(_ context.Context, dir string, args ...string) ([]byte, error) {
	f := m.ask(Question{Op: Git, Name: dir, Args: args})
	return f.Data, f.err()
}

// Try runs judge against the machine that the facts describe. If that takes a
// fact which is missing, judge's context is cancelled so that it commits
// nothing, and Try returns the questions instead of its error.
func Try(ctx context.Context, facts []Fact, judge func(context.Context, host.Host) error) (missing []Question, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := &machine{facts: make(map[key]Fact, len(facts)), learn: func(q Question) Fact {
		cancel()
		missing = append(missing, q)
		// An error would end a walk. An empty answer lets this attempt find the other questions too.
		return Fact{Absent: q.Op == Lstat || q.Op == Getenv}
	}}
	for _, f := range facts {
		m.facts[f.key()] = f
	}
	if err = judge(ctx, m); len(missing) > 0 {
		return missing, nil
	}
	return nil, err
}
