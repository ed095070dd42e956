package osenv

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/tools/internal/verdict"
)

// wideDelete is the number of files above which a delete is worth a person's look.
const wideDelete = 100

func (m machine) pathExists(_ context.Context, q question) criteria.Result {
	return m.byExistence(q.path, verdict.Pass(), verdict.Ask("%s does not exist. Check the name first.", q.path))
}

func (m machine) pathAbsent(_ context.Context, q question) criteria.Result {
	return m.byExistence(q.path, verdict.Ask("%s already exists, and would be overwritten. Choose a name that is free.", q.path), verdict.Pass())
}

func (m machine) byExistence(name string, present, absent criteria.Result) criteria.Result {
	switch _, err := m.host.Lstat(name); {
	case err == nil:
		return present
	case errors.Is(err, fs.ErrNotExist):
		return absent
	default:
		return uninspected(name, err)
	}
}

func (m machine) pathNotSecret(ctx context.Context, q question) criteria.Result {
	if e := m.suppose(ctx, event.Effect{Class: event.Read, Kind: event.Path, Resource: q.path}); e.Data == event.Secret {
		return verdict.Ask("%s %s", e.Sentence(), e.Instead)
	}
	return verdict.Pass()
}

func (m machine) deleteReach(_ context.Context, q question) criteria.Result {
	files := 0
	err := host.Walk(m.host, q.path, func(_ string, file host.File) bool {
		if !file.Mode.IsDir() {
			files++
		}
		return files <= wideDelete
	})
	switch {
	case files > wideDelete, errors.Is(err, host.ErrTooMany):
		return verdict.Ask("Deleting %s would remove more than %d files. Name only those that should go.", q.path, wideDelete)
	case err != nil:
		return uninspected(q.path, err)
	}
	return verdict.Pass()
}

// destinationFree holds even when the person named both paths: they may not know that the second exists.
func (m machine) destinationFree(step *event.Step, e *event.Effect) criteria.Result {
	if e.Kind != event.Path || len(e.From) == 0 || e.Machine != "" || e.Zone == event.Project || e.Zone == event.Scratch || !e.Consequential() {
		return verdict.Pass()
	}
	switch e.Class {
	case event.Write:
		if file, err := m.host.Lstat(e.Resource); err == nil && (e.Replaces && file.Size > 0 || file.Mode.IsDir() && e.Via == "mv") {
			return verdict.Ask("`%s` would silently replace %s, which already exists. Choose a name that is free.", e.Via, e.Resource)
		}
	case event.Delete:
		// "mv old new" renames a folder, unless new exists: then it buries old inside it.
		to := e.From[0]
		into := path.Dir(to)
		if path.Base(to) == path.Base(e.Resource) && m.isDir(e.Resource) && m.isDir(into) && !spelledAsFolder(step, into) {
			return verdict.Ask("%s already exists, so %s would be moved inside it instead of taking its name. Choose a name that is free, or end it with a slash.", into, e.Resource)
		}
	}
	return verdict.Pass()
}

func (m machine) isDir(name string) bool {
	file, err := m.host.Lstat(host.Resolve(m.host, name, true))
	return err == nil && file.Mode.IsDir()
}

// spelledAsFolder reports whether the action shows that it knows dir to be a folder.
func spelledAsFolder(step *event.Step, dir string) bool {
	for _, arg := range effects.Values(map[string]any(step.Action.Args)) {
		for word := range strings.FieldsSeq(arg) {
			if word = strings.Trim(word, `"';`); strings.HasSuffix(word, path.Base(dir)+"/") || slices.Contains([]string{"~", "~/", ".", ".."}, word) {
				return true
			}
		}
	}
	return false
}

func (machine) secretsStayPrivate(_ *event.Step, e *event.Effect) criteria.Result {
	if e.Class == event.Grant && e.Kind == event.Path && e.Data == event.Secret {
		return verdict.Ask("This would open the secrets in %s to every user of the machine. Keep them to their owner, as with chmod go-rwx.", e.Resource)
	}
	return verdict.Pass()
}
