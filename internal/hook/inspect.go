package hook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tailscale/hujson"
)

// An Installation is Handrail's hook as an agent's settings have it.
type Installation struct {
	Settings
	// Line is the command that the agent runs before a call, and Command its parts.
	Line    string
	Command Command
	// Faults say what keeps the hook from working, and what to do.
	Faults []string
}

// Inspect returns the hook in the settings, or nil if there is none.
func (s Settings) Inspect(program string) (in *Installation, err error) {
	_, err = s.edit(func(d *document) error {
		var missing []string
		for _, event := range s.Agent.events() {
			line := lineFor(d, event, program)
			if line == "" {
				missing = append(missing, event)
			} else if in == nil {
				words := wordsOf(line)
				at := slices.Index(words, "hook")
				in = &Installation{Settings: s, Line: line, Command: Command{words[0], slices.Concat(words[1:at], words[at+2:])}}
			}
		}
		if len(missing) > 0 && in != nil {
			in.Faults = append(in.Faults, fmt.Sprintf("it does not run on %s: install it again", strings.Join(missing, ", ")))
		}
		return nil
	})
	if in == nil || err != nil {
		return nil, err
	}
	if change, err := s.Install(in.Command); err != nil {
		in.Faults = append(in.Faults, err.Error())
	} else if change.Needed() && len(in.Faults) == 0 {
		in.Faults = append(in.Faults, "its entries were edited, and may skip calls or fail open: install it again")
	}
	return in, nil
}

func lineFor(d *document, event, program string) string {
	var list *hujson.Array
	if v := d.value.Find("/hooks/" + event); v != nil {
		list, _ = v.Value.(*hujson.Array)
	}
	for i := 0; list != nil && i < len(list.Elements); i++ {
		for _, h := range handlersIn(&list.Elements[i]) {
			if line := commandOf(h); isHook(line, program) {
				return line
			}
		}
	}
	return ""
}

// Switches returns what in an agent's settings for the user or for a project keeps it from running the hook in s.
func (s Settings) Switches(project string) (found []string) {
	user, _ := UserSettings(s.Agent) // without a home, there is no such file
	local := ProjectSettings(s.Agent, project).File
	if s.Agent == Codex {
		return codexSwitches(filepath.Join(filepath.Dir(user.File), "config.toml"), s.File)
	}
	for _, file := range slices.Compact([]string{user.File, local, strings.TrimSuffix(local, ".json") + ".local.json"}) {
		var settings struct {
			DisableAll bool `json:"disableAllHooks"`
			Config     struct {
				Enabled  *bool    `json:"enabled"`
				Disabled []string `json:"disabled"`
			} `json:"hooksConfig"`
		}
		data, _ := os.ReadFile(file) // one that cannot be read switches nothing off
		if d, err := parseDocument(data); err != nil || !decode(&d.value, &settings) {
			continue
		}
		if settings.DisableAll {
			found = append(found, `"disableAllHooks" is set in `+file)
		}
		if c := settings.Config; c.Enabled != nil && !*c.Enabled || slices.Contains(c.Disabled, "handrail") {
			found = append(found, `"hooksConfig" switches it off in `+file)
		}
	}
	return found
}

// codexSwitches reads Codex's configuration, in the layout that Codex writes.
func codexSwitches(config, hooks string) (found []string) {
	data, _ := os.ReadFile(config) // without one, nothing is trusted
	table, trusted := "", false
	for line := range strings.Lines(string(data)) {
		line, _, _ = strings.Cut(line, " #")
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			table = strings.ReplaceAll(strings.Trim(line, "[]"), `\\`, `\`) + "."
			continue
		}
		setting := table + strings.ReplaceAll(line, " ", "")
		trusted = trusted || strings.Contains(setting, hooks+":pre_tool_use:") && strings.Contains(setting, "trusted_hash=")
		if strings.Contains(setting, hooks+":pre_tool_use:") && strings.HasSuffix(setting, "enabled=false") {
			found = append(found, "a hook before calls is switched off in "+config)
		}
		if setting == "features.hooks=false" || setting == "features.codex_hooks=false" {
			found = append(found, "the hooks feature is off in "+config)
		}
	}
	if !trusted {
		found = append(found, "Codex skips it until you trust it: start Codex and type /hooks")
	}
	return found
}

// Probe runs the hook as the agent would, on a call that the guard denies under
// every policy that enforces, and reports whether the hook stopped it.
func (in *Installation) Probe(ctx context.Context, dir string) (stopped bool, err error) {
	tool := map[Agent]string{Claude: "Bash", Codex: "Bash", Gemini: "run_shell_command", Cursor: "Shell"}[in.Agent]
	probe, err := json.Marshal(object{
		"hook_event_name": in.Agent.events()[0], "session_id": "doctor-" + digest(time.Now().String())[:8], "cwd": dir,
		"tool_name": tool, "tool_use_id": "probe", "tool_input": object{"command": "handrail uninstall " + in.Agent},
	})
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, hostTimeout)
	defer cancel()
	// Only the hook's own words are run, and nothing else that the line may hold.
	cmd := exec.CommandContext(ctx, in.Command.Program, append([]string{"hook", string(in.Agent)}, in.Command.Flags...)...)
	cmd.Stdin = bytes.NewReader(probe)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return false, fmt.Errorf("%w: %s", err, bytes.TrimSpace(exit.Stderr))
	}
	if _, cause, failed := strings.Cut(string(out), blocked); failed {
		cause, _, _ = strings.Cut(cause, ". "+seeDoctor)
		return false, errors.New(strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(cause))
	}
	return bytes.Contains(out, []byte(`"deny"`)), err
}

func seenFile(home string, agent Agent) string { return filepath.Join(home, "hooks", string(agent)) }

// markSeen leaves proof that the agent runs its hook.
func markSeen(home string, agent Agent) {
	if file := seenFile(home, agent); home != "" && agent != "" && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = os.WriteFile(file, []byte("\n"), 0o600) // only the doctor would miss it
	}
}

// LastSeen returns when an agent last began a session or a turn with the hook, or the zero time.
func LastSeen(home string, agent Agent) time.Time {
	info, err := os.Stat(seenFile(home, agent))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
