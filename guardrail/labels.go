package guardrail

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/store"
)

// longestLabelled bounds the files that are recognised by their content. Larger ones are known by path alone.
const longestLabelled = 16 << 20

// A Label says that a file was written from secret or untrusted data. It
// outlives the session, so that an attack cannot be split across two.
type Label struct {
	Path string `json:"path"`
	// Host is the one that [FromHost] named. On any other, the label goes by content alone.
	Host      string    `json:"host,omitempty"`
	Secret    bool      `json:"secret,omitzero"`
	Untrusted bool      `json:"untrusted,omitzero"`
	Written   time.Time `json:"written"`
	// Print and Size identify the content, once it is known.
	Print string `json:"print,omitempty"`
	Size  int64  `json:"size,omitzero"`
}

func (l *Label) id() string { return l.Print + l.Host + l.Path }

// Labels returns the labels of all files.
func (g *Guard) Labels(ctx context.Context) ([]Label, error) {
	db := g.store.View(ctx, "")
	return store.Labels[Label](db, "", 0), db.Err()
}

// ClearLabels removes the labels of a file, and of its content wherever that
// was copied to. It reports whether there were any. Only a person's say-so may lead to this call.
func (g *Guard) ClearLabels(ctx context.Context, path string) (cleared bool, err error) {
	e := event.Event{Cwd: path}
	if err := g.complete(&e); err != nil {
		return false, err
	}
	path = host.Resolve(g.opts.Host, e.Cwd, true)
	err = g.store.Update(ctx, "", func(db *store.Session) error {
		s := g.newSession(db)
		for _, l := range slices.Concat(store.Labels[Label](db, path, -1), s.labelsOn(path)) {
			cleared = true
			db.DeleteLabel(l.id())
		}
		return nil
	})
	return cleared, err
}

// labelsOn returns the labels that apply to a file as it is now.
func (s *session) labelsOn(path string) []Label {
	disk, err := s.host.Lstat(path)
	size := disk.Size
	if err != nil || !disk.Mode.IsRegular() || size == 0 {
		size = -1
	}
	candidates := store.Labels[Label](s.Session, path, size)
	if len(candidates) == 0 {
		return nil
	}
	content, readErr := s.host.ReadFile(path, longestLabelled)
	return slices.DeleteFunc(candidates, func(l Label) bool {
		// Adding to a file does not take out what it held.
		if readErr == nil && l.Print != "" && l.Size <= int64(len(content)) && s.keys.Pseudonym(string(content[:l.Size])) == l.Print {
			return false
		}
		// Until the write is seen to have happened, the path is all there is to go by.
		unseen := l.Print == "" || errors.Is(err, fs.ErrNotExist) || readErr != nil || disk.Modified.Before(l.Written)
		return l.Path != path || l.Host != s.hostName() || !unseen
	})
}

// labelOf joins the labels of a file.
func (s *session) labelOf(path string) Label {
	if s.anyLabels == nil {
		s.anyLabels = new(s.HasLabels())
	}
	joined, known := s.labels[path]
	if *s.anyLabels && !known {
		joined.Path = host.Resolve(s.host, path, true)
		for _, l := range s.labelsOn(joined.Path) {
			joined.Secret, joined.Untrusted = joined.Secret || l.Secret, joined.Untrusted || l.Untrusted
		}
		if s.labels == nil {
			s.labels = map[string]Label{}
		}
		s.labels[path] = joined
	}
	return joined
}

func (s *session) readsUntrusted(found []event.Effect) bool {
	return slices.ContainsFunc(found, func(e event.Effect) bool {
		return e.Kind == event.Path && e.Class == event.Read && s.labelOf(e.Resource).Untrusted
	})
}

// labelsFor returns the labels of the files that an action would write.
func (s *session) labelsFor(found []event.Effect) (labels []Label) {
	downloads := slices.ContainsFunc(found, func(e event.Effect) bool { return e.Class == event.Fetch && e.Kind == event.URL })
	for i := range found {
		e := &found[i]
		if e.Kind != event.Path || e.Vague || e.Machine != "" || e.Class != event.Write && e.Class != event.Persist || strings.HasPrefix(e.Resource, "/dev/") {
			continue
		}
		l := Label{Path: e.Resource, Host: s.hostName(), Written: s.now, Secret: e.Data == event.Secret && len(e.From) > 0, Untrusted: downloads && e.Content == "" && e.Replaces}
		sources := slices.Clone(e.From)
		if !e.Replaces {
			sources = append(sources, e.Resource)
		}
		for _, source := range sources {
			from := s.labelOf(source)
			l.Secret, l.Untrusted = l.Secret || from.Secret, l.Untrusted || from.Untrusted
		}
		if e.Content != "" {
			l.Secret = l.Secret || s.Marks > 0 && s.provenance().HoldsSecret(e.Content)
			l.Untrusted = l.Untrusted || s.Outside > 0 && s.provenance().HoldsPlanted(e.Content)
		}
		if l.Secret || l.Untrusted {
			labels = append(labels, l)
		}
	}
	return labels
}

func (s *session) keepLabels(labels []Label) {
	for _, l := range labels {
		s.SetLabel(l.id(), l.Path, 0, l) // no file is looked up by the size 0
	}
}

// bindLabels ties labels to what was written, so that they follow a copy and fall from a rewrite.
func (s *session) bindLabels(labels []Label) {
	// File times come from a coarser clock than ours.
	const slack = 2 * time.Second
	for _, l := range labels {
		disk, err := s.host.Lstat(l.Path)
		if err != nil || disk.Modified.Before(l.Written.Add(-slack)) {
			continue
		}
		content, err := s.host.ReadFile(l.Path, longestLabelled)
		if err != nil || len(content) == 0 {
			continue
		}
		s.DeleteLabel(l.id())
		l.Print, l.Size, l.Written = s.keys.Pseudonym(string(content)), int64(len(content)), disk.Modified
		s.SetLabel(l.id(), l.Path, l.Size, l)
	}
}
