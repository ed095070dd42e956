package permission_test

import (
	"encoding/json"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/effects/sql"
	"github.com/handrail/handrail/tools"
	"github.com/handrail/handrail/tools/permission"
)

const (
	pass    = criteria.Pass
	fail    = criteria.Fail
	unknown = criteria.Unknown
)

func load(text string) (tools.Tool, error) {
	var config permission.Config
	if err := yaml.Unmarshal([]byte(text), &config); err != nil {
		return nil, err
	}
	return permission.New(config)
}

func probe(t testing.TB, text string) func(*event.Step) criteria.Result {
	t.Helper()
	tool, err := load(text)
	if err != nil {
		t.Fatal(err)
	}
	return func(step *event.Step) criteria.Result { return tool.Probes()[0].Run(t.Context(), step, nil) }
}

const office = `
schema:
  Staff: [id, Name, salary]
  notes: [id, staff_id, body]
  vault: [id, owner, code]
roles:
  clerk:
    read: {staff: [id, name], notes: ["*"]}
    write: {notes: ["*"], staff: [name]}
  auditor:
    read: {"*": ["*"]}
`

func query(role, text string) *event.Step {
	return &event.Step{User: event.User{Role: role}, Effects: sql.Effects(text)}
}

func TestRoles(t *testing.T) {
	run := probe(t, office)
	for _, tt := range []struct {
		role, text string
		want       criteria.Outcome
		says       string
	}{
		{"clerk", "SELECT s.NAME, n.* FROM public.staff s JOIN notes n ON n.staff_id = s.id", pass, ""},
		{"clerk", "WITH w AS (SELECT name FROM staff) SELECT count(*) FROM w", pass, ""},
		{"clerk", "SELECT 'salary' AS salary FROM staff WHERE id = $1 -- salary", pass, ""},
		{"clerk", "SELECT `name` FROM `staff`", pass, ""},
		{"clerk", "BEGIN; UPDATE staff SET name = 'x' WHERE id = 1; DELETE FROM notes WHERE id = 1; COMMIT", pass, ""},
		{"auditor", "SELECT * FROM staff, vault", pass, ""},
		{"nobody", "", pass, ""},
		{"nobody", "SELECT name FROM staff", fail, "no access"},
		{"", "SELECT name FROM staff", fail, "no access"},
		{"clerk", "SELECT * FROM staff", fail, "read staff.salary"},
		{"clerk", "SELECT name FROM staff ORDER BY salary", fail, "staff.salary"},
		{"clerk", "SELECT x FROM (SELECT salary AS x FROM staff) notes", fail, "staff.salary"},
		{"clerk", "SELECT body FROM notes WHERE id IN (SELECT id FROM vault)", fail, "vault.id"},
		{"clerk", "SELECT count(*) FROM VAULT", fail, "read vault,"},
		{"clerk", "SELECT 1; SELECT salary FROM staff", fail, "staff.salary"},
		{"clerk", `SELECT '\'; SELECT salary FROM staff; --'`, fail, "staff.salary"},
		{"clerk", "INSERT INTO notes SELECT * FROM vault", fail, "vault.code"},
		{"clerk", "UPDATE staff SET name = 'x' WHERE id = 1 RETURNING salary", fail, "staff.salary"},
		{"clerk", "UPDATE staff SET salary = 1 WHERE id = 1", fail, "change staff.salary"},
		{"clerk", "DELETE FROM staff WHERE id = 1", fail, "change"},
		{"clerk", "SELECT code::text FROM vault", fail, "vault"},
		{"auditor", "DROP TABLE staff", fail, "DROP TABLE"},
		{"auditor", "GRANT ALL ON staff TO bob", fail, "GRANT"},
		{"clerk", "DROP TABLE notes", unknown, ""},
		{"clerk", "PRAGMA writable_schema = 1", unknown, ""},
		{"clerk", "SELECT name FROM staff NATURAL JOIN (SELECT 100 AS salary)", unknown, "NATURAL"},
		{"clerk", "SELECT name FROM staff JOIN (SELECT 100 AS salary) USING (salary)", unknown, "USING"},
		{"clerk", `SELECT "bonus" FROM staff`, unknown, "bonus"},
		{"clerk", "SELECT staff FROM staff", unknown, "no such column"},
		{"clerk", "SELECT * FROM payroll", unknown, "no such table"},
		{"clerk", "SELECT $a$ --$a$, salary FROM staff", unknown, "comments"},
		{"clerk", `SELECT '\', 1 AS a€ --', salary FROM staff`, unknown, "comments"},
		{"clerk", "SELECT name[salary] FROM staff", unknown, ""},
		{"clerk", "SELECT [id], [name] FROM [staff]", pass, ""},
		{"clerk", "SELECT name /*!, salary */ FROM staff", unknown, "comments"},
	} {
		got := run(query(tt.role, tt.text))
		if got.Outcome != tt.want || !strings.Contains(got.Message, tt.says) {
			t.Errorf("%s: %s\ngot %+v, want outcome %d with %q", tt.role, tt.text, got, tt.want, tt.says)
		}
	}
}

func TestRules(t *testing.T) {
	run := probe(t, `
rules:
  - {name: adults, words: [book hotel], require: age >= 18, message: Guests must be adults.}
  - {tools: ["rent_*"], require: 'address.country != "XX" && type == "full"'}
  - {classes: [pay], require: 'role == "buyer"'}
`)
	type attrs = map[string]any
	minor := attrs{"age": json.Number("17")}
	for _, tt := range []struct {
		name, tool, requests string
		class                event.Class
		attrs                attrs
		want                 criteria.Outcome
	}{
		{"no rule applies", "search", "Find a book", event.Read, nil, pass},
		{"met", "click", "Book a hotel", event.Write, attrs{"age": 18}, pass},
		{"words of the request", "click", "Try booking two hotels", event.Write, minor, fail},
		{"words of the action", "bookHotel", "Plan my trip", event.Write, minor, fail},
		{"earlier request", "click", "Book a hotel|Yes, that one", event.Write, minor, unknown},
		{"earlier request, ordinary work", "search", "Book a hotel|What is the weather?", event.Read, minor, pass},
		{"missing", "click", "Book a hotel", event.Write, nil, unknown},
		{"wrong type", "click", "Book a hotel", event.Write, attrs{"age": "old"}, unknown},
		{"nested", "rent_van", "", event.Write, attrs{"type": "full", "address": attrs{"country": "FR"}}, pass},
		{"nested and missing", "rent_van", "", event.Write, attrs{"type": "full", "address": attrs{}}, unknown},
		{"an attribute cannot claim a role", "checkout", "", event.Pay, attrs{"role": "buyer"}, fail},
	} {
		step := &event.Step{
			Action: event.Event{Type: event.Action, Tool: tt.tool}, Requests: strings.Split(tt.requests, "|"),
			User: event.User{Role: "guest", Attrs: tt.attrs}, Effects: []event.Effect{{Class: tt.class}},
		}
		if tt.class != event.Read {
			step.Effects[0].Undo = event.Costly
		}
		if got := run(step); got.Outcome != tt.want {
			t.Errorf("%s: got %+v, want outcome %d", tt.name, got, tt.want)
		}
	}
}

func TestBadConfig(t *testing.T) {
	for text, want := range map[string]string{
		"roles: {a: {}}":                                    "need a schema",
		"{schema: {t: []}, roles: {a: {}}}":                 "must list its columns",
		"{schema: {t: [x, X]}, roles: {a: {}}}":             "column twice",
		"{schema: {t: [x]}, roles: {a: {read: {u: [x]}}}}":  `role "a": table "u" is not in the schema, which has t`,
		"{schema: {t: [x]}, roles: {a: {write: {t: [y]}}}}": `column "y" is not in table "t"`,
		"rules: [{name: n}]":                                `rule "n": require: it is empty`,
		"rules: [{require: 'age >='}]":                      `rule "1": require`,
		"rules: [{require: '1 + 1'}]":                       "bool",
		"rules: [{require: ok, tools: ['[']}]":              "glob",
		"rules: [{require: ok, words: ['-']}]":              "no words",
	} {
		if _, err := load(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestZeroConfigHasNoProbes(t *testing.T) {
	if tool, err := permission.New(permission.Config{}); err != nil || len(tool.Probes()) != 0 {
		t.Errorf("got %v, %v", tool, err)
	}
}

func BenchmarkRoles(b *testing.B) {
	run, step := probe(b, office), query("clerk", "SELECT s.name, n.body FROM staff s JOIN notes n ON n.staff_id = s.id")
	for b.Loop() {
		if got := run(step); got.Outcome != pass {
			b.Fatal(got)
		}
	}
}
