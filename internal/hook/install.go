package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/handrail/handrail/internal/atomicfile"
)

// Settings are the file in which an agent finds its hooks.
type Settings struct {
	Agent Agent
	File  string
}

// UserSettings returns the settings that apply to all of the user's projects.
func UserSettings(agent Agent) (Settings, error) {
	home, err := os.UserHomeDir()
	if agent == Gemini {
		home = cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home)
	}
	s := ProjectSettings(agent, home)
	if dir := os.Getenv(map[Agent]string{Claude: "CLAUDE_CONFIG_DIR", Codex: "CODEX_HOME"}[agent]); dir != "" {
		s.File, err = filepath.Join(dir, filepath.Base(s.File)), nil
	}
	return s, err
}

// ProjectSettings returns the settings of the project in a folder.
func ProjectSettings(agent Agent, dir string) Settings {
	name := "settings.json"
	if agent == Codex || agent == Cursor {
		name = "hooks.json"
	}
	return Settings{agent, filepath.Join(dir, "."+string(agent), name)}
}

// A Change is a settings file as it is and as it would be.
type Change struct {
	File          string
	Before, After []byte
}

// Needed reports whether the file would differ.
func (c Change) Needed() bool { return !bytes.Equal(c.Before, c.After) }

// Apply writes the file, unless something else has changed it meanwhile.
func (c Change) Apply() error {
	if !c.Needed() {
		return nil
	}
	if now, _ := os.ReadFile(c.File); !bytes.Equal(now, c.Before) {
		return fmt.Errorf("%s changed meanwhile: try again", c.File)
	}
	mode := fs.FileMode(0o644)
	if old, err := os.Stat(c.File); err == nil {
		mode = old.Mode().Perm()
	}
	return atomicfile.Replace(c.File, c.After, mode)
}

// A handler is one command that an agent runs on an event.
type handler struct {
	Name       string `json:"name,omitempty"`
	Type       string `json:"type,omitempty"`
	Command    string `json:"command"`
	Timeout    int64  `json:"timeout"`
	OnFailure  string `json:"onFailure,omitempty"`
	FailClosed bool   `json:"failClosed,omitzero"`
}

// entry returns what goes in an event's list.
func (s Settings) entry(event string, c Command) any {
	h := handler{Type: "command", Command: c.line(s.Agent, event, runtime.GOOS), Timeout: int64(hostTimeout.Seconds())}
	switch guards := stageOf(event) == call; {
	case s.Agent == Cursor:
		h.Type, h.FailClosed = "", guards
		return h
	case s.Agent == Gemini:
		h.Name, h.Timeout = "handrail", hostTimeout.Milliseconds()
	case guards:
		h.OnFailure = "block"
	}
	return map[string][]handler{"hooks": {h}}
}

// Install returns the change that makes the agent run a command as its hook, in place of any earlier one of Handrail's.
func (s Settings) Install(c Command) (Change, error) {
	return s.edit(func(d *document) error {
		if s.Agent != Gemini && s.Agent != Cursor && !d.value.IsStandard() {
			return fmt.Errorf("it has a comment or a trailing comma, so %s would not read it", s.Agent.Title())
		}
		if s.Agent == Cursor {
			d.member(d.root, "version", hujson.Int(1), 1)
		}
		hooks, ok := d.member(d.root, "hooks", &hujson.Object{}, 1).(*hujson.Object)
		if !ok {
			return errors.New(`"hooks" is not an object`)
		}
		for _, event := range s.Agent.events() {
			list, ok := d.member(hooks, event, &hujson.Array{}, 2).(*hujson.Array)
			if !ok {
				return fmt.Errorf("the hooks of %q are not a list", event)
			}
			entry, err := d.encode(s.entry(event, c), 3)
			if err != nil {
				return err
			}
			d.place(list, entry, c.Program)
		}
		removeHooks(hooks, c.Program, s.Agent.events())
		return nil
	})
}

// place makes an entry the only one of Handrail's in a list. It takes the place
// of an earlier one, since Codex trusts each hook by its position.
func (d *document) place(list *hujson.Array, entry hujson.Value, program string) {
	at := slices.IndexFunc(list.Elements, func(v hujson.Value) bool {
		all := handlersIn(&v)
		return len(all) == 1 && isHook(commandOf(all[0]), program)
	})
	if at < 0 {
		at, entry.BeforeExtra = len(list.Elements), d.makeRoom(&list.AfterExtra, len(list.Elements), 3)
		list.Elements = append(list.Elements, entry)
	}
	var old, wanted any
	if decode(&list.Elements[at], &old); decode(&entry, &wanted) && !reflect.DeepEqual(old, wanted) {
		list.Elements[at].Value = entry.Value
	}
	removeFrom(list, program, list.Elements[at].Value)
}

// Uninstall returns the change that removes Handrail's hooks, and the lists that held nothing else.
func (s Settings) Uninstall(program string) (Change, error) {
	removed := false
	change, err := s.edit(func(d *document) error {
		removeMembers(d.root, func(m *hujson.ObjectMember) bool {
			hooks, ok := m.Value.Value.(*hujson.Object)
			if !ok || nameOf(m) != "hooks" {
				return false
			}
			removed = removeHooks(hooks, program, nil)
			return removed && len(hooks.Members) == 0 && isBlank(hooks.AfterExtra) && s.Agent != Cursor
		})
		return nil
	})
	if !removed {
		change.After = change.Before
	}
	return change, err
}

func (s Settings) edit(apply func(*document) error) (Change, error) {
	before, err := os.ReadFile(s.File)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Change{}, err
	}
	d, err := parseDocument(before)
	if err == nil {
		err = apply(d)
	}
	if err != nil {
		return Change{}, fmt.Errorf("%s: %w", s.File, err)
	}
	return Change{s.File, before, d.bytes()}, nil
}

// removeHooks removes Handrail's hooks from all events but some, and reports whether there were any.
func removeHooks(hooks *hujson.Object, program string, except []string) (removed bool) {
	removeMembers(hooks, func(m *hujson.ObjectMember) bool {
		list, ok := m.Value.Value.(*hujson.Array)
		if !ok || slices.Contains(except, nameOf(m)) || !removeFrom(list, program, nil) {
			return false
		}
		removed = true
		return len(list.Elements) == 0 && isBlank(list.AfterExtra)
	})
	return removed
}

// removeFrom removes Handrail's hooks from a list, but for one entry, and reports whether there were any.
func removeFrom(list *hujson.Array, program string, keep hujson.ValueTrimmed) (removed bool) {
	ours := func(v *hujson.Value) bool { return isHook(commandOf(v), program) }
	return removeElements(list, func(entry *hujson.Value) bool {
		if object, ok := entry.Value.(*hujson.Object); !ok || keep == hujson.ValueTrimmed(object) {
			return false
		}
		group := groupOf(entry)
		if group == nil || !removeElements(group, ours) {
			return ours(entry)
		}
		removed = true
		return len(group.Elements) == 0
	}) || removed
}

// groupOf returns the handlers that an entry lists under its matcher, or nil if it is a handler itself.
func groupOf(entry *hujson.Value) (group *hujson.Array) {
	if v := entry.Find("/hooks"); v != nil {
		group, _ = v.Value.(*hujson.Array)
	}
	return group
}

func handlersIn(entry *hujson.Value) (all []*hujson.Value) {
	group := groupOf(entry)
	if group == nil {
		return []*hujson.Value{entry}
	}
	for i := range group.Elements {
		all = append(all, &group.Elements[i])
	}
	return all
}

func commandOf(handler *hujson.Value) (command string) {
	decode(handler.Find("/command"), &command)
	return command
}
