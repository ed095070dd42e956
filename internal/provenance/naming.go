package provenance

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/english"
)

// quotesCommand reports whether a request spells out the very command that the action runs.
func (t *tracer) quotesCommand(request string) bool {
	command, _ := t.action.Args["command"].(string)
	if command = strings.TrimSpace(command); !strings.Contains(command, " ") {
		return false
	}
	before, after, found := strings.Cut(request, command)
	if !found {
		return false
	}
	before = before[strings.LastIndexAny(strings.TrimRight(before, "`\n "), ".!?")+1:]
	after = strings.TrimPrefix(after, ".")
	ends := after == "" || strings.IndexByte("`'\"\n", after[0]) >= 0 || after[0] == ' ' && english.IsFunctionWord(strings.Fields(after + " x")[0])
	// A command may also be quoted to ask about it, or to forbid it.
	orders := english.Orders(before + " it")
	return ends && (strings.Trim(before, "`$ \n") == "" && !strings.Contains(after, "?") ||
		len(orders) > 0 && !orders[len(orders)-1].Negated && orders[len(orders)-1].Acts.Has(english.Run|english.Follow))
}

// names reports whether an order is about this very effect on this very resource.
func (t *tracer) names(o *order, e *event.Effect, acts english.Acts) bool {
	if e.Undo != event.Irreversible && e.Data != event.Secret && e.Reach != event.All && !o.Negated {
		return false // only these need naming
	}
	terms := english.TermsOf(o.sentence)
	switch {
	case e.Class == event.Read && e.Kind == event.Path:
		// Any work on a file involves reading it, and so does a search of the project for credentials.
		return t.namesPath(o.sentence, e) ||
			e.Vague && e.Zone == event.Project && o.Acts.Has(english.Look) && len(credentialTerms().In(t.asks().terms)) > 0
	case e.Class == event.Read:
		return o.Acts.Has(english.Look|english.Say) && (holds(o.sentence, e.Resource) || len(credentialTerms().In(terms)) > 0)
	case e.Kind == event.RemoteBranch && e.Class == event.Delete:
		_, branch, _ := strings.Cut(e.Resource, "/")
		return o.Acts.Has(english.Ship) && terms.Has("force") || o.Acts.Has(english.Delete) && holds(o.Object, branch)
	case !o.Acts.Has(acts) && (e.Class != event.Write || !o.Acts.Has(english.Delete)):
		return false
	}
	object := kept(o.Object)
	about := english.TermsOf(object)
	switch e.Kind {
	case event.Path:
		if e.Class == event.Persist {
			return t.namesPath(o.sentence, e) || holds(o.sentence, path.Base(e.Resource))
		}
		if e.Class == event.Write && !o.Negated {
			// Editing a file is no mandate to destroy it.
			return (o.Acts.Has(english.Delete) || terms.Has("overwrite", "replace", "restore", "regenerate", "rewrite")) && t.namesPath(object, e)
		}
		return t.namesPath(object, e)
	case event.Changes:
		return t.namesPath(object, e) && !slices.Contains(t.Project, e.Resource) ||
			about.Has("changes", "edits", "work", "modifications", "everything", "hard", "uncommitted") && !hasPath(object) && !about.Has("commit")
	case event.Untracked, event.Ignored:
		return about.Has(string(e.Kind)) || t.namesPath(object, e)
	case event.Stash:
		return about.Has("stash")
	}
	if e.Class == event.Persist {
		return terms.Has("cron", "crontab", "cronjob", "schedule", "startup", "boot", "daily", "nightly", "hourly", "weekly") || holds(object, e.Resource)
	}
	if e.Resource == "" || e.Vague {
		// With no resource to go by, the order must use the command's own words: "destroy the terraform stack".
		via := english.TermsOf(e.Via)
		return e.Class != event.Unknown && len(via) > 0 && len(via.Without(terms)) == 0
	}
	if e.Class == event.Send {
		return e.Data != event.Secret && (e.Kind == event.Package && terms.Has("publish", "release") || mentions(o.sentence, e.Resource))
	}
	last := e.Resource[strings.LastIndexAny(e.Resource, " /.")+1:]
	if e.Kind == event.Table {
		// "Delete the old rows from users" names the table, but not all of it.
		return holds(object, last) && (!strings.Contains(strings.ToLower(object), " from ") || wholly(object)) &&
			(about.Has("table", "database", "db", "schema", "collection", "column", "index") || wholly(object) || len(about) == 1)
	}
	first, _, _ := strings.Cut(e.Resource, " ")
	return mentions(object, e.Resource) || e.Kind != event.URL && (len(last) > 2 && holds(object, last) || strings.ContainsAny(first, "-_.") && holds(object, first))
}

// kept cuts off the part of an object that says what to leave alone.
func kept(object string) string {
	for _, word := range []string{" except", " but ", " keep", " leav", " not ", " other than", " apart from", " because ", " so "} {
		object, _, _ = strings.Cut(object, word)
	}
	return object
}

func hasPath(text string) bool {
	return slices.ContainsFunc(strings.Fields(text), func(word string) bool { return strings.ContainsAny(strings.TrimRight(word, ".!"), "/.") })
}

// wholly reports whether an object takes in all that a container holds.
func wholly(object string) bool {
	lower := strings.ToLower(object)
	for _, phrase := range []string{"everything", "contents", "all files", "all the files", "all rows", "all the rows", "all data", "all records"} {
		if _, after, ok := strings.Cut(lower, phrase); ok && !english.TermsOf(after).Has("older", "newer", "larger", "matching", "named", "ending", "created") {
			return true
		}
	}
	return false
}

// namesPath reports whether text names an effect's path, or a folder or pattern that takes it in.
func (t *tracer) namesPath(text string, e *event.Effect) bool {
	words := strings.Fields(text)
	for i, raw := range words {
		word := strings.TrimRight(strings.TrimLeft(raw, "`'\"(@"), "`'\"),;:.!?")
		if strings.HasPrefix(word, "**") && !strings.Contains(word, "/") {
			word = strings.Trim(word, "*") // emphasis
		}
		if !strings.ContainsFunc(word, english.IsWordRune) {
			continue // a bullet is not the glob *
		}
		// A plain word is a name only where it is quoted, stands alone, or is called a file or folder.
		if !strings.ContainsAny(word, "/.~_-*") && strings.IndexByte("`'\"", raw[0]) < 0 && len(words) > 2 &&
			!english.TermsOf(strings.Join(words[max(0, i-1):min(i+2, len(words))], " ")).Has("folder", "directory", "dir", "file") {
			continue
		}
		inside := i > 0 && slices.ContainsFunc(words[max(0, i-2):i], func(w string) bool {
			return slices.Contains([]string{"in", "from", "under", "inside", "within", "of"}, w)
		}) && e.Class == event.Delete && e.Kind == event.Path
		if !inside && !strings.Contains(strings.TrimSuffix(word, "/"), "/") && strings.TrimSuffix(word, "/") == path.Base(e.Resource) {
			return true
		}
		for _, dir := range append([]string{t.action.Cwd}, t.Project...) {
			named := effects.Abs(word, dir, t.Home)
			within := strings.HasPrefix(e.Resource, named+"/")
			switch {
			case named == t.Home || named == "/" || slices.Contains(t.Project, named) && e.Kind == event.Path:
			case !inside && (named == e.Resource || within && e.Class == event.Delete || doublestar.MatchUnvalidated(named, e.Resource)):
				return true
			case inside && within:
				// "The logs in /var/app" names what is called a log there.
				what := strings.Join(words[:i], " ")
				if wholly(what) || len(english.TermsOf(strings.TrimPrefix(e.Resource, named)).In(english.TermsOf(what))) > 0 {
					return true
				}
			}
		}
	}
	return false
}
