package handrail_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/policy"
)

func manual(t *testing.T) map[string]string {
	names, _ := filepath.Glob("docs/*.md")
	pages := map[string]string{}
	for _, name := range append(names, "README.md", "CONTRIBUTING.md", "SECURITY.md") {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		pages[name] = string(text)
	}
	return pages
}

func TestPoliciesInTheManualLoad(t *testing.T) {
	// The template's examples are comments with a single #.
	examples := regexp.MustCompile(`(?m)^# (.*(:|- ).*)$`)
	_, template, _ := strings.Cut(policy.Template(policy.Default, false), "preset: default")
	policies := map[string][]string{"the template": {examples.ReplaceAllString(template, "$1")}}
	for name, text := range manual(t) {
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(text, -1) {
			policies[name] = append(policies[name], block[1])
		}
	}
	for name, texts := range policies {
		for _, text := range texts {
			model := guardrail.Model{Name: "never-called", URL: "http://127.0.0.1:1/v1"}
			guard, err := guardrail.Open(t.Context(), guardrail.Options{Scratch: true, Policy: []byte(text), Model: model})
			if err != nil {
				t.Errorf("%s: %v in\n%s", name, err, text)
				continue
			}
			guard.Close()
		}
	}
}

func TestLinksInTheManualResolve(t *testing.T) {
	pages := manual(t)
	for name, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`).FindAllStringSubmatch(text, -1) {
			target := name
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(name), link[1])
			}
			heading := "# " + strings.ReplaceAll(strings.TrimPrefix(link[2], "#"), "-", " ") + "\n"
			if _, err := os.Stat(target); err != nil || link[2] != "" && !strings.Contains(strings.ToLower(strings.ReplaceAll(pages[target], "-", " ")), heading) {
				t.Errorf("%s: %s leads nowhere", name, link[0])
			}
		}
	}
}
