package shell

import (
	"errors"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

func tableOf(t *testing.T, text string) (*Table, error) {
	t.Helper()
	var commands []Command
	if err := yaml.Unmarshal([]byte(text), &commands); err != nil {
		t.Fatal(err)
	}
	return NewTable(commands)
}

func TestBuiltinEntriesAreValid(t *testing.T) {
	for table := builtinTable(); ; table = table.next() {
		for program, entries := range table.programs {
			if table.next != nil && table.next().lookup(program) != nil {
				t.Errorf("%s has entries further down the chain, which are never reached", program)
			}
			for _, entry := range entries {
				if err := errors.Join(entry.validate(), table.checkOptions(entry)); err != nil {
					t.Errorf("%s: %v", entry.Name, err)
				}
			}
		}
		if table.next == nil {
			return
		}
	}
}

func TestPolicyCommands(t *testing.T) {
	table, err := tableOf(t, `
- name: shipit
  options: -e|--env= -n|--dry-run
  dry_run: --dry-run
- name: shipit db drop|reset
  effects:
    - {class: delete, kind: table, target: --env =staging, undo: irreversible, unless: --env=dev}
- name: shipit purge
  options: -r|--recursive
  effects:
    - {class: delete, kind: path, target: operands, recursive: -r}
- name: shipit exec
  leading: true
  machine: "1"
  runs: 2+
- name: git nuke
  effects: [{class: delete, kind: changes, target: =.}]
`)
	if err != nil {
		t.Fatal(err)
	}
	env := nowhere
	env.Commands = table
	for command, want := range map[string]string{
		"shipit status":              "",
		"shipit db reset":            "delete table staging (irreversible)",
		"shipit --en prod db drop":   "delete table prod (irreversible)",
		"shipit db drop -edev":       "",
		"shipit -ne prod db drop":    "",
		"sudo shipit purge -r a":     "delete path /proj/a (elevated) (many)",
		"shipit exec web rm -r /srv": "delete path /srv (many) (irreversible) on web",
		"git -C /a nuke":             "delete changes /a",
		"git clean -f":               "delete untracked /proj (many)",
	} {
		if got := strings.TrimSpace(describe(Analyze(command, env))); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestBadPolicyCommands(t *testing.T) {
	for entry, want := range map[string]string{
		`{name: ""}`:                                      "name must start with a program's name",
		`{name: /bin/x}`:                                  "without a folder",
		`{name: x, options: env=}`:                        `option "env=" must be written like`,
		`{name: x, effects: [{kind: path}]}`:              "class must be one of",
		`{name: x, runs: rest}`:                           `"rest" selects nothing`,
		`{name: x, dir: --cwd}`:                           `options must list it as "--cwd="`,
		`{name: x, effects: [{class: read, kind: path}]}`: "a path needs a target",
		`{name: x, effects: [{class: delete, kind: path, target: last, undo: costly}]}`: "leave undo out",
	} {
		if _, err := tableOf(t, "["+entry+"]"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", entry, err, want)
		}
	}
}
