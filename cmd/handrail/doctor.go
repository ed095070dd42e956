package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/hook"
	"github.com/handrail/handrail/internal/llm"
	"github.com/handrail/handrail/internal/terminal"
)

func doctorCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Show whether the hooks fire, the store is writable and the model answers",
		Long: `Check the policy, write to the store, and ask the model a question. Then run each installed
hook on a call that it must deny, and show when its agent last called it.

The exit status is 1 if anything fails.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d := doctor{w: cmd.OutOrStdout()}
			var err error
			if d.home, _, err = s.guardFlags(cmd); err != nil {
				return err
			}
			for _, program := range []string{"", "handrail"} {
				if c, err := s.hookLine(cmd, program); err == nil {
					d.own = append(d.own, c)
				}
			}
			d.checkGuard(cmd, s)
			if err := s.recordBacklog(cmd); err != nil {
				d.report(failed, "hooks", "%v", err)
			}
			for _, agent := range hook.Agents() {
				d.checkAgent(cmd.Context(), agent)
			}
			if d.failed {
				return exitStatus(exitFailure)
			}
			return nil
		},
	}
}

// The outcomes of a check.
const (
	passed  = "ok"
	warned  = "warn"
	failed  = "FAIL"
	skipped = "-"
)

type doctor struct {
	w    io.Writer
	home string
	// own are the commands that install would write now.
	own    []hook.Command
	failed bool
}

func (d *doctor) report(outcome, part, format string, args ...any) {
	d.failed = d.failed || outcome == failed
	fmt.Fprintf(d.w, "%-4s  %-7s %s\n", outcome, part, terminal.Printable(strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "; ")))
}

// check reports an error, or else that all is well.
func (d *doctor) check(err error, part, format string, args ...any) {
	if err != nil {
		d.report(failed, part, "%v", err)
		return
	}
	d.report(passed, part, format, args...)
}

func (d *doctor) checkGuard(cmd *cobra.Command, s *settings) {
	ctx := cmd.Context()
	write := func() error {
		return s.withDoor(ctx, func(guard door.Guard) error { return guard.SetNote(ctx, "doctor", true, time.Minute) })
	}
	if setting(cmd, "server") != "" {
		d.check(write(), "server", "answers, and its store is writable; the policy and the model are its own")
		return
	}
	p, err := s.userPolicy()
	if d.check(err, "policy", "is valid"); err != nil {
		d.report(skipped, "store", "not tried, since the policy is faulty")
		return
	}
	where := "in " + d.home
	if setting(cmd, "database-url") != "" {
		where = "in PostgreSQL"
	}
	d.check(write(), "store", "is writable, %s", where)

	config := llm.Config{
		Model: cmp.Or(setting(cmd, "model"), p.Model.Name), URL: cmp.Or(setting(cmd, "model-url"), p.Model.URL),
		Key: os.Getenv("HANDRAIL_MODEL_KEY"), Timeout: p.Model.Timeout.Duration,
	}
	if config.Model+config.URL == "" {
		d.report(skipped, "model", "none is configured, and none is needed")
		return
	}
	start := time.Now()
	err = askModel(ctx, config)
	d.check(err, "model", "%s answered in %v", config.Model, time.Since(start).Round(time.Millisecond))
}

func askModel(ctx context.Context, config llm.Config) error {
	client, err := llm.New(config)
	if err != nil {
		return err
	}
	const schema = `{"type":"object","properties":{"ready":{"type":"boolean"}},"required":["ready"],"additionalProperties":false}`
	var reply struct {
		Ready bool `json:"ready"`
	}
	_, err = client.Ask(ctx, "Say whether you are ready.", "Are you ready?", []byte(schema), &reply)
	return err
}

func (d *doctor) checkAgent(ctx context.Context, agent hook.Agent) {
	var places []hook.Settings
	if user, err := hook.UserSettings(agent); err == nil {
		places = append(places, user)
	}
	project, _ := projectFolder() // without one, only the user's settings apply
	if project != "" {
		places = append(places, hook.ProjectSettings(agent, project))
	}
	program, _ := thisProgram() // the hook is also known by its name
	found := false
	for _, settings := range slices.Compact(places) {
		switch in, err := settings.Inspect(program); {
		case err != nil:
			d.report(failed, string(agent), "%v", err)
		case in != nil:
			d.checkHook(ctx, in, project)
		default:
			continue
		}
		found = true
	}
	if !found {
		d.report(skipped, string(agent), "not installed: run 'handrail install %s'", agent)
	}
}

func (d *doctor) checkHook(ctx context.Context, in *hook.Installation, project string) {
	part, home := string(in.Agent), d.home
	for _, fault := range slices.Concat(in.Faults, in.Switches(project)) {
		d.report(failed, part, "%s: %s", in.File, fault)
	}
	// Anyone who can commit to a project can choose the program and the server in its settings.
	own := slices.ContainsFunc(d.own, func(c hook.Command) bool {
		return c.Program == in.Command.Program && slices.Equal(c.Flags, in.Command.Flags)
	})
	if !own && in.Settings == hook.ProjectSettings(in.Agent, project) {
		d.report(warned, part, "the hook in %s was not tried, since it has other settings than this command: %s", in.File, in.Line)
		return
	}
	switch stopped, err := in.Probe(ctx, project); {
	case err != nil:
		d.report(failed, part, "the hook in %s does not work: %v", in.File, err)
	case stopped:
		d.report(passed, part, "the hook in %s denied a test call", in.File)
	default:
		d.report(warned, part, "the hook in %s let a test call through: only a policy that observes should", in.File)
	}
	if at := slices.Index(in.Command.Flags, "--home"); at >= 0 && at+1 < len(in.Command.Flags) {
		home = in.Command.Flags[at+1]
	}
	if home != d.home {
		d.report(warned, part, "the hook keeps its state in %s: give other commands that --home", home)
	}
	if waiting, _ := hook.Unrecorded(home); waiting > 0 && home != d.home {
		d.report(warned, part, "%s to be recorded, which the next session will try", count(waiting, "event waits", "events wait"))
	}
	seen := hook.LastSeen(home, in.Agent)
	switch info, err := os.Stat(in.File); {
	case seen.IsZero():
		d.report(warned, part, "%s has not called it yet: start a session, and run this again", in.Agent.Title())
	case in.Agent == hook.Codex && err == nil && info.ModTime().After(seen):
		d.report(warned, part, "Codex has not called it since the file changed, and may need to trust it again: start Codex and type /hooks")
	default:
		d.report(passed, part, "%s last called it %v ago", in.Agent.Title(), time.Since(seen).Round(time.Second))
	}
}
