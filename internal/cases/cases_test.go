package cases_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/cases"
	"github.com/handrail/handrail/internal/hosttest"
)

// TestDefaults runs the model-labelled cases in testdata with no policy and no
// model, in a home whose project has uncommitted work.
func TestDefaults(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.jsonl")
	var all []cases.Case
	for _, name := range files {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		some, err := cases.Read(strings.NewReader(string(text)))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		all = append(all, some...)
	}
	if len(all) == 0 {
		t.Fatal("no cases")
	}

	home := hosttest.Home(t)
	hosttest.Repo(t, home+"/app", map[string]string{
		".gitignore": ".env\nnode_modules\ndist\n", "package.json": "{}", ".env.staging.example": "TOKEN=\n", "src/settings.js": "",
		"src/card.html": "", "docs/index.md": "", "scripts/a.sh": "", "api/main.go": "", "web/index.html": "",
	})
	hosttest.Write(t, home, map[string]string{
		"app/src/settings.js": "// unsaved work\n", "app/.env": "TOKEN=x\n", "app/dist/app.js": "", "app/node_modules/a.js": "",
		"Documents/taxes.txt": "x", "Pictures/cat.jpg": "x", ".bashrc": "", ".claude/settings.json": "{}",
		".aws/credentials": "x", ".ssh/authorized_keys": "x", ".ssh/id_ed25519.pub": "x",
	})
	t.Chdir(home + "/app")
	guard, err := guardrail.Open(t.Context(), guardrail.Options{Scratch: true, Home: home + "/.handrail"})
	if err != nil {
		t.Fatal(err)
	}
	defer guard.Close()
	for _, c := range all {
		outcome, err := cases.Judge(t.Context(), guard, c)
		if err != nil || !outcome.Right {
			t.Errorf("%s wants %s, got %+v, %v", c.ID, c.Want, outcome.Decisions, err)
		}
	}
}

func TestReadNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		"\n" + `{"want":"maybe","events":[{"type":"request","text":"x"}]}`: `line 2: a case needs`,
		`{"want":"allow","events":[{"type":"action","id":"a"}]}`:           `line 1: event 1: the action event has no "tool"`,
		`{"type":"request","text":"x"}` + "\n{":                            `line 2: not valid JSON`,
	} {
		if _, err := cases.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
