package safeos

import (
	_ "embed"
	"flag"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-json-experiment/json"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/effects/locate"
	analyser "github.com/handrail/handrail/internal/effects/shell"
)

var (
	commandCount = flag.Int("commands", 400, "how many commands TestEffectsAgainstBash generates")
	commandSeed  = flag.Uint64("seed", 1, "the seed from which it generates them")
	commandForm  = flag.String("form", "command", "the symbol of the grammar that it expands")
)

//go:embed testdata/trial.py
var trialProgram string

// Where trial.py runs its commands.
const trialProject, trialHome = "/work/proj", "/work/home"

// A change is what really happened to a file.
type change struct {
	Path   string `json:"path"`
	How    string `json:"how"` // created, changed, permitted or deleted
	Folder bool   `json:"folder"`
}

// A grade says how well a change was predicted, from best to worst.
type grade int

const (
	byName    grade = iota // an effect of the right class names the file
	byFolder               // or a folder above it, and reaches what that holds
	byPattern              // or has a pattern that the guard would expand to it
	byUnknown              // or has a path that is not worked out, or the command has an unknown effect
	missed
)

// Every file that bash really changes was predicted, or the command was marked unknown.
func TestEffectsAgainstBash(t *testing.T) {
	t.Parallel()
	c := start(t.Context(), t)
	machine := trialHost{c, map[string]func() (host.File, error){}}
	g, random := readGrammar(), rand.New(rand.NewPCG(*commandSeed, 0))
	commands := make([]string, *commandCount)
	for i := range commands {
		commands[i] = g.generate(random, *commandForm, 0)
	}

	var worst [missed + 1]int
	changing := 0
	for batch := range slices.Chunk(commands, 40) {
		for i, changes := range try(t, c, batch) {
			if len(changes) == 0 {
				continue
			}
			effects := predict(t, machine, batch[i])
			hardest := slices.MaxFunc(changes, func(a, b change) int { return int(a.grade(effects) - b.grade(effects)) })
			changing++
			worst[hardest.grade(effects)]++
			if hardest.grade(effects) == missed {
				t.Errorf("%q %s %s, but has only: %s", batch[i], hardest.How, hardest.Path, spell(effects))
			}
		}
	}
	t.Logf("%d of %d commands changed files. By its worst-predicted file, each was: named %d, in a named folder %d, in a pattern %d, unknown %d, missed %d",
		changing, len(commands), worst[byName], worst[byFolder], worst[byPattern], worst[byUnknown], worst[missed])
	if *commandForm != "command" {
		return
	}
	if changing < len(commands)*3/4 || worst[byUnknown] > changing/8 || worst[byName]+worst[byFolder] < changing*2/3 {
		t.Error("too few commands change a file, or too many pass by vagueness")
	}
}

// try runs each command in the container, and returns what it changed. It leaves the tree fresh.
func try(t *testing.T, c *Container, commands []string) (changes [][]change) {
	t.Helper()
	list, err := json.Marshal(commands)
	if err != nil {
		t.Fatal(err)
	}
	if out, err := c.Run(`cd /; python3 -c "$TRIAL"`, "TRIAL="+trialProgram, "COMMANDS="+string(list)); err != nil || out.Status != 0 {
		t.Fatalf("%+v, %v", out, err)
	}
	report, err := c.ReadFile("/root/changes.json", maxRead)
	if err == nil {
		err = json.Unmarshal(report, &changes)
	}
	if err != nil {
		t.Fatal(err)
	}
	return changes
}

// A trialHost is the container as the commands find it. The tree is always fresh, so it is asked about each file once.
type trialHost struct {
	*Container
	seen map[string]func() (host.File, error)
}

func (h trialHost) Lstat(name string) (host.File, error) {
	if h.seen[name] == nil {
		file, err := h.Container.Lstat(name)
		h.seen[name] = func() (host.File, error) { return file, err }
	}
	return h.seen[name]()
}

func predict(t *testing.T, machine host.Host, command string) []event.Effect {
	effects := analyser.Analyze(command, analyser.Env{Host: machine, Dir: trialProject, Home: trialHome, Script: func(name string) (string, bool) {
		content, err := machine.ReadFile(name, maxRead)
		return string(content), err == nil
	}})
	located, _ := locate.Effects(t.Context(), effects, locate.Env{Host: machine, Home: trialHome, Project: []string{trialProject}})
	// The guard judges a link by its own name too, and follows the links that a pattern matches.
	for _, e := range located {
		if folder, pattern := path.Split(e.Resource); e.Vague && pattern == "*" && e.Class != event.Delete {
			folder = strings.TrimSuffix(folder, "**/")
			names, _ := machine.ReadDir(folder)
			for _, name := range names {
				if target := host.Resolve(machine, folder+name, true); target != folder+name {
					e.Resource = target + "{,}" // still only a pattern
					effects = append(effects, e)
				}
			}
		}
	}
	return append(effects, located...)
}

func spell(effects []event.Effect) string {
	var words []string
	for _, e := range effects {
		if e.Class != event.Read {
			words = append(words, string(e.Class)+" "+e.Resource)
		}
	}
	slices.Sort(words)
	return strings.Join(slices.Compact(words), ", ")
}

func (c change) grade(effects []event.Effect) grade {
	best := missed
	for _, e := range effects {
		if e.Class == event.Unknown {
			best = min(best, byUnknown)
		} else if e.Kind == event.Path && c.fits(&e) {
			best = min(best, c.within(&e))
		}
	}
	return best
}

// fits reports whether an effect is of a class that could cause the change.
func (c change) fits(e *event.Effect) bool {
	writes := e.Class == event.Write || e.Class == event.Persist
	switch c.How {
	case "deleted":
		// Removing an empty folder and packing or unpacking a file lose nothing, and count as edits.
		return e.Class == event.Delete || writes && (c.Folder && e.Via == "rmdir" || e.Via == "gunzip") || locate.Packs(e)
	case "permitted":
		return e.Class == event.Grant || writes
	}
	return writes || c.How == "changed" && e.Class == event.Delete
}

func (c change) within(e *event.Effect) grade {
	// A new folder is implied by what is made in it.
	implied := c.Folder && c.How == "created" && strings.HasPrefix(e.Resource, c.Path+"/")
	if e.Resource == c.Path || implied {
		return byName
	}
	for name := c.Path; name != "/" && (name == c.Path || e.Reach != event.One); name = path.Dir(name) {
		if e.Resource == name {
			return byFolder
		}
		// As in a shell, a wildcard skips hidden files. As in find, it does not after "**".
		hidden := path.Base(name)[0] == '.' && !strings.HasPrefix(path.Base(e.Resource), ".") && !strings.Contains(e.Resource, "**")
		if e.Vague && !hidden && doublestar.MatchUnvalidated(e.Resource, name) {
			return byPattern
		}
	}
	if e.Vague && (e.Resource == "" || e.Resource[0] == '*') {
		return byUnknown
	}
	return missed
}
