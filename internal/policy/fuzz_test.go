package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/handrail/handrail/gate"
)

// A policy is accepted or refused by name, and a project's never loosens the user's.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"preset: strict\nsecrets: ['**/*.key']\nbudget: {cost: 500, blast: 1.5, sensitivity: personal}\n",
		"scope:\n  classes: [read, write]\n  forbid: [{resources: [/etc/**]}]\n  pairs: [{of: [read:personal, send]}]\n  sequences: [[read, send]]\n",
		"roles:\n  a: &a {classes: [read], handoffs: [b]}\n  b: {<<: *a, budget: {depth: 1}}\n",
		"conditions:\n- {name: c, tools: [pay*], require: 'args.n < 5 && user.role == \"x\"', otherwise: ask}\n",
		"limits:\n- {name: l, sum: args.n, by: tool, max: '10', per: user, window: 7d}\n",
		"prohibited:\n- {name: o, steps: [{effect: send}]}\nlifetime: {session: 8h}\n",
		"tools: [{name: t, class: read}]\ncommands: [{name: x y, effects: [{class: delete, kind: path, target: operands}]}]\n",
		"\ufeff---\r\nscope: &s {<<: *s}\r\n---\r\n",
	} {
		f.Add([]byte(seed))
	}
	user, err := Parse("user.yaml", nil)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		p, err := Parse("p.yaml", text)
		if err == nil {
			p.Gate()
		} else if !strings.HasPrefix(err.Error(), "p.yaml: ") {
			t.Errorf("the error does not name the file: %v", err)
		}
		both, err := user.Tighten("p.yaml", text)
		if err != nil {
			return
		}
		if both.Preset != user.Preset || both.Budget.Meet(user.Budget) != both.Budget || !(both.Budget.Blast <= gate.Unlimited.Blast) {
			t.Errorf("the project loosened the policy to %+v", both)
		}
	})
}

func repeated(n int, format string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.NewReplacer("#", fmt.Sprint(i+1), "@", fmt.Sprint(i)).Replace(format))
	}
	return text.String()
}

func TestHostilePoliciesAreRefused(t *testing.T) {
	for name, tt := range map[string]struct{ text, want string }{
		"size":         {strings.Repeat("#\n", MaxSize), "larger than"},
		"alias bomb":   {"secrets:\n- &a0 [x, x]\n" + repeated(80, "- &a# [*a@, *a@]\n"), "aliases"},
		"merge bomb":   {"conditions:\n- &a0 {name: x}\n" + repeated(12, "- &a# {<<: [*a@, *a@, *a@, *a@, *a@, *a@]}\n"), "aliases"},
		"long alias":   {"conditions:\n- &a {require: '" + strings.Repeat("1+", 4000) + "1>0'}\n" + strings.Repeat("- *a\n", 1500), "aliases"},
		"cycle":        {"scope: &s {<<: *s}", "nested"},
		"nesting":      {"scope: " + strings.Repeat("{<<: ", 5000) + "{}" + strings.Repeat("}", 5000), "nested"},
		"brackets":     {"scope: " + strings.Repeat("[", 500_000), "depth"},
		"many keys":    {"scope:\n" + repeated(50_000, " k#: 1\n"), "keys"},
		"many faults":  {"conditions:\n" + strings.Repeat("- {}\n", 2000), "and 3980 more"},
		"long key":     {"? " + strings.Repeat("k", 500_000) + "\n: 1", "unknown key"},
		"expression":   {"conditions: [{name: c, require: '" + strings.Repeat("(", 900_000) + "'}]", "longer than"},
		"glob nesting": {"secrets: ['" + strings.Repeat("{a,b}", 40) + "']", "alternatives"},
	} {
		t.Run(name, func(t *testing.T) {
			_, parsed := Parse("p.yaml", []byte(tt.text))
			_, tightened := new(Policy).Tighten("p.yaml", []byte(tt.text))
			for _, err := range []error{parsed, tightened} {
				if err == nil || !strings.Contains(err.Error(), tt.want) || len(err.Error()) > 8<<10 {
					t.Errorf("got %.300v, want a short error with %q", err, tt.want)
				}
			}
		})
	}
}
