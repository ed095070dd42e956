package policy

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestErrorsGiveLineAndFix(t *testing.T) {
	for text, want := range map[string]string{
		"budget: {}\nscop: {}":                        `line 2: unknown key "scop" in the policy; did you mean "scope"?`,
		"budget:\n  Cost: 1":                          `line 2: unknown key "Cost" in "budget"; did you mean "cost"?`,
		"model:\n  key: x":                            `line 2: unknown key "key" in "model", which takes: embeddings, name,`,
		"budget:\n  cost: lots":                       `line 2: "cost" takes a whole number`,
		"budget:\n  cost: 1.5":                        `line 2: "cost" takes a whole number`,
		"\nbudget: {cost: -1}":                        `line 2: a budget cannot be negative`,
		"scope:\n  classes: read":                     `line 2: "classes" takes a list`,
		"scope:\n  classes: []":                       `line 2: "classes" is empty`,
		"scope:\n  classes: [raed]":                   `line 2: an item of "classes": "raed" is not one of [read write`,
		"scope:\n  pairs:\n  - of: [read]":            `line 3: "of" takes exactly 2 items`,
		"roles:\n  a: {}\n  b: {resources: ['[']}":    `line 3: "[" is not a valid glob`,
		"lifetime: {session: 8}":                      `line 1: "session": "8" is not a positive duration`,
		"tools:\n- {name: a, class: read}\n- name: b": `line 3: a tool needs a "class"`,
		"roles: {q: {<<: {clases: [read]}}}":          `unknown key "clases"`,
		"budget: &b {cost: 1}\nscope: *b":             `unknown key "cost"`,
		"budget: {}\nbudget: {}":                      `line 2`,
		"budget: {}\n---\nscope: {}":                  `a second document`,
		"scope:\n\tclasses: [read]":                   `line 2 is indented with a tab`,
		"preset:\u00a0strict\nbudget: {}":             `line 1 has a no-break space`,
		"```yaml\nbudget: {}\n```":                    `Markdown fence on line 1`,
	} {
		if _, err := Parse("p.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "p.yaml: ") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestPolicyAsPeopleSaveIt(t *testing.T) {
	const clean = "scope:\n  classes: [read]\nbudget:\n  cost: 3\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want, err := Parse("", []byte(clean))
	if err != nil || want.Budget.Cost != 3 || want.Budget.Depth != 12 {
		t.Fatalf("got %+v, %v", want, err)
	}
	for _, text := range []string{
		"\ufeff" + clean, utf16, strings.ReplaceAll(clean, "\n", "\r\n"), "# mine\n---\n" + clean + "\n\n---\n", strings.Replace(clean, "read", "READ", 1),
	} {
		got, err := Parse("", []byte(text))
		if err != nil || !reflect.DeepEqual(got.Scope, want.Scope) || got.Budget != want.Budget {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}
