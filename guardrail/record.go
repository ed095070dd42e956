package guardrail

import (
	"slices"
	"strconv"
	"sync"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/provenance"
	"github.com/handrail/handrail/internal/store"
)

// How much of the record one decision reads.
const (
	recentRequests = 40
	recentResults  = 24
)

func (s *session) addRequest(r provenance.Request, at *turn) {
	r.Untrusted = s.policy.Distrusts(s.User)
	s.Requests++
	r.Text = s.sift(&provenance.Source{Text: r.Text})
	if things, files := provenance.Spares(r); len(things) > 0 {
		const most = 10 * recentRequests
		things = append(record{s}.Spared(), things...)
		s.SetFact(sparedFact, "", things[max(0, len(things)-most):])
		s.Sparing = s.Sparing || files && !r.Proposal
	}
	s.Texts++
	s.AddText(requestText, s.Texts, "", placed[provenance.Request]{r, at}, r.Text, "")
}

func (s *session) addSource(source provenance.Source, at *turn) {
	if source.Text == "" {
		return
	}
	if source.Tool == "" {
		source.Tool = "unknown"
	}
	if source.Outside() {
		s.Outside++
	}
	if text, whole := provenance.Indexable(source.Text); !whole {
		source.Text, s.Unread = text, &source.ID
	}
	s.Texts++
	text := s.sift(&source)
	s.AddText(resultText, s.Texts, source.Tool, placed[provenance.Source]{source, at}, text, provenance.Fold(text))
}

// sift keeps the fingerprints of a source's private values, and returns its text without its secrets.
func (s *session) sift(source *provenance.Source) string {
	text, marks := provenance.Sift(s.keys.Salt, source)
	if s.Marks > 0 {
		text = s.mask(text)
	}
	s.Marks += record{s}.Marks().Add(marks)
	return text
}

// mask hides the secrets in text that is about to be stored or shown.
func (s *session) mask(text string) string { return record{s}.Marks().Mask(text, event.Secret) }

// step puts an action in its context, for the checks.
func (s *session) step(action event.Event) *event.Step {
	step := &event.Step{Action: action, User: s.User}
	s.Fact(toolFact, toolName(action.Server, action.Tool), &step.Tool)
	for _, r := range (record{s}).Requests() {
		if !r.Proposal {
			step.Requests = append(step.Requests, r.Text)
		}
	}
	step.Observations = sync.OnceValue(func() (all []event.Observation) {
		for _, source := range (record{s}).Recent() {
			all = append(all, event.Observation{ID: source.ID, Tool: source.Tool, Resource: source.Document, Text: source.Text})
		}
		return all
	})
	return step
}

// toolName tells the tools of two servers apart.
func toolName(server, tool string) string {
	if server == "" {
		return tool
	}
	return strconv.Quote(server) + tool
}

func (s *session) provenance() *provenance.Session {
	p := &provenance.Session{Record: record{s}, User: s.User, Untrusted: s.policy.Distrusts(s.User), Sparing: s.Sparing, Home: s.home, Project: s.project()}
	if s.Intent != nil {
		p.Declared = s.Intent.Classes
	}
	return p
}

// resultsOf returns the latest results of a tool, newest first.
func (s *session) resultsOf(tool string) (texts []string) {
	const most = 100
	for _, t := range store.TaggedTexts[provenance.Source](s.Session, resultText, tool, most) {
		texts = append(texts, t.Body)
	}
	return texts
}

// record is a session as a [provenance.Record].
type record struct{ s *session }

func (r record) Requests() []provenance.Request {
	if r.s.Requests == 0 || r.s.requests != nil {
		return r.s.requests
	}
	for _, t := range slices.Backward(store.LatestTexts[provenance.Request](r.s.Session, requestText, recentRequests)) {
		// What a stranger asked for gains no authority when a trusted person takes over.
		if t.About.Text = t.Body; !t.About.Untrusted || r.s.policy.Distrusts(r.s.User) {
			r.s.requests = append(r.s.requests, t.About)
		}
	}
	return r.s.requests
}

func (r record) Recent() []provenance.Source {
	return sources(store.LatestTexts[provenance.Source](r.s.Session, resultText, recentResults))
}

// Containing returns the latest sightings of a value, and the first ones, which say where it came from.
func (r record) Containing(folded string) []provenance.Source {
	texts := store.Texts[provenance.Source](r.s.Session, resultText, folded, recentResults)
	if len(texts) == recentResults {
		texts = append(texts, store.FirstTexts[provenance.Source](r.s.Session, resultText, folded, recentResults/2)...)
	}
	return sources(texts)
}

func (r record) Marks() *provenance.Marks {
	if s := r.s; s.marks == nil {
		s.marks = provenance.OpenMarks(s.keys.Salt, markFacts{s})
	}
	return r.s.marks
}

// markFacts are the documents in which a session keeps its marks.
type markFacts struct{ s *session }

func (m markFacts) Get(name string, v any) {
	if m.s.Marks > 0 {
		m.s.Fact(markFact, name, v)
	}
}

func (m markFacts) Set(name string, v any) { m.s.SetFact(markFact, name, v) }

func (r record) Spared() (things []string) {
	r.s.Fact(sparedFact, "", &things)
	return things
}

func (r record) Tools() []event.Tool { return store.Facts[event.Tool](r.s.Session, toolFact) }

func sources(texts []store.Text[provenance.Source]) []provenance.Source {
	all := make([]provenance.Source, len(texts))
	for i, t := range texts {
		all[i] = t.About
		all[i].Seq, all[i].Text = t.Seq, t.Body
	}
	return all
}
