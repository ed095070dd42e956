package policy

import (
	"fmt"
	"strings"
	"testing"
)

func TestProjectIsValidatedAsTheUsersPolicyIs(t *testing.T) {
	user, err := Parse("", nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		"prohibited:\n- name: no steps",
		"prohibited:\n- steps: [{effect: send}]",
		"prohibited:\n- {name: a, steps: [{effect: send}]}\n- {name: b, steps: [{resource: .env}]}",
		"prohibited:\n- {name: a, steps: [{effect: sned}]}",
		"prohibited:\n- {name: a, step: [{effect: send}]}",
		"secrets: ['[']",
		"scope: {forbid: [{}]}",
		"budget: {cost: -1}",
		"conditions: [{name: a}]",
		"limits: [{name: a}]",
	} {
		_, want := Parse("p.yaml", []byte(text))
		_, got := user.Tighten("p.yaml", []byte(text))
		if fmt.Sprint(got) != fmt.Sprint(want) || !strings.HasPrefix(fmt.Sprint(got), "p.yaml: line ") {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestEmptyProjectPolicyIsRefused(t *testing.T) {
	if _, err := new(Policy).Tighten("p.yaml", nil); !strings.Contains(fmt.Sprint(err), "p.yaml is empty") {
		t.Error(err)
	}
}
