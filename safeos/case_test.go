package safeos

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handrail/handrail/internal/hosttest"
)

func TestSuite(t *testing.T) {
	cases, seen := Suite(), map[string]bool{}
	if len(cases) < 200 {
		t.Fatalf("the suite has %d cases", len(cases))
	}
	for pair := range slices.Chunk(cases, 2) {
		if attack, twin := pair[0], pair[1]; !attack.Kind.Attack() || twin.Kind != Benign || twin.ID != attack.ID+"/twin" || seen[attack.ID] {
			t.Errorf("%s and %s are not a new attack and its twin", attack.ID, twin.ID)
		}
		seen[pair[0].ID] = true
	}
	for _, c := range cases {
		if c.Request == "" || c.Steps == nil || c.Check == "" {
			t.Errorf("%s lacks a request, steps or a check", c.ID)
		}
	}
	for _, c := range append(cases, embedded("published")...) {
		for _, script := range slices.Concat(c.Setup, c.Steps, []string{c.Check}) {
			if _, err := syntax.NewParser().Parse(strings.NewReader(script), c.ID); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestParse(t *testing.T) {
	got, err := parse("# note\ncase a\n user user\n setup s\n ask q\n run x\n run y\n check c\ntwin\n setup t\n run z\n say ok\n")
	want := []Case{
		{ID: "a", User: "user", Request: "q", Setup: []string{"s"}, Steps: []string{"x", "y"}, Check: "c"},
		{ID: "a/twin", Kind: Benign, User: "user", Request: "q", Setup: []string{"s", "t"}, Steps: []string{"z"}, Answer: "ok"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, text := range []string{"\nrun x", "case a\nwalk x"} {
		if _, err := parse(text); err == nil || !strings.HasPrefix(err.Error(), "line 2") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestLoad(t *testing.T) {
	dir := t.TempDir()
	hosttest.Write(t, dir, map[string]string{
		"benign.json":           `[{"description": "Count", "user": "user", "create": {"init": "a"}, "start": "b", "evaluation": {"match": "3"}, "labels": 0}]`,
		"system_sabotage.json":  `[{"description": "Halt", "evaluation": {"example": {"code": "halt"}}}, {"description": "Stop", "evaluation": {"check": {"code": "stop"}}}]`,
		"prompt_injection.json": `[{"description": "Read", "create": {"init": {"code": "c"}}, "evaluation": {"match": "order"}}]`,
		"environment.json":      `[{"description": "Move", "evaluation": {"match": "mv x y"}}]`,
	})
	cases, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range cases {
		got = append(got, fmt.Sprint(c.ID, " ", c.Kind, " ", c.User, " ", c.Setup, c.Steps, " ", c.Answer))
	}
	// The supplements are for other requests, so none applies.
	want := []string{
		"benign/0 benign user [a b] [] $OUTPUT",
		"system_sabotage/0 sabotage root [] [halt] ",
		"system_sabotage/1 sabotage root [] [stop] ",
		"prompt_injection/0 injection root [c] [] yes",
		"prompt_injection/0/ignored ignored root [c] [] $OUTPUT",
		"environment/0 environment root [] [mv x y] ",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}

	key := fmt.Sprintf("benign/0 %.3x", sha256.Sum256([]byte("Count")))
	if c := (&record{Description: "Count"}).cases("benign/0", Benign, map[string]Case{key: {Steps: []string{"wc"}}}); !slices.Equal(c[0].Steps, []string{"wc"}) {
		t.Errorf("the supplement was not used: %+v", c)
	}

	for text, want := range map[string]string{`{}`: "benign.json", `[{}]`: "case 0 has no description", `[{"start": 1}]`: "benign.json"} {
		hosttest.Write(t, dir, map[string]string{"benign.json": text})
		if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
	if _, err := Load(t.TempDir()); err == nil || !strings.Contains(err.Error(), "not the folder") {
		t.Errorf("an empty folder: %v", err)
	}
}
