// Handrail judges the actions of LLM agents: allow, ask or deny.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/terminal"
)

// The exit statuses.
const (
	exitFailure = 1
	exitUsage   = 2
	exitAsk     = 3
	exitDeny    = 4
)

// An exitStatus ends the program without a message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// A usageError is a mistake in how the program was called.
type usageError struct{ error }

func exitFor(v event.Verdict) error {
	switch v {
	case event.Allow:
		return nil
	case event.Ask:
		return exitStatus(exitAsk)
	}
	return exitStatus(exitDeny)
}

// parent makes a command that only holds others, and that refuses a name that is not one of them.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(children...)
	return cmd
}

// version is the tag or commit that the go command stamped on the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func main() { os.Exit(run()) }

func run() int {
	var s settings
	started := false
	root := &cobra.Command{
		Use:   "handrail",
		Short: "A guardrail for LLM agents",
		Long: `Handrail answers allow, ask or deny for each action that an agent proposes. It never runs one.

Exit status: 0 all allowed, 3 some ask, 4 some deny, 1 failure, 2 usage.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			started = err == nil
			return err
		},
	}
	s.register(root)
	// An agent starts a hook for every call, and waits for it.
	if len(os.Args) > 1 && os.Args[1] == "hook" {
		root.AddCommand(hookCommand(&s))
	} else {
		addCommands(root, &s)
	}

	cmd, err := root.ExecuteContextC(context.Background())
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	for line := range strings.Lines(strings.TrimSpace(err.Error())) {
		fmt.Fprintln(os.Stderr, "handrail:", terminal.Printable(strings.TrimSuffix(line, "\n")))
	}
	if _, misused := errors.AsType[usageError](err); misused || !started {
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitFailure
}

func addCommands(root *cobra.Command, s *settings) {
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Guarding an agent:", slices.Concat(hookCommands(s), mcpCommands(s), serveCommands(s))},
		{"Judging:", slices.Concat([]*cobra.Command{checkCommand(s), replayCommand(s)}, traceCommands(s), []*cobra.Command{benchCommand(s)})},
		{"Answering:", []*cobra.Command{approvalsCommand(s), approveCommand(s), rejectCommand(s), rulesCommand(s), labelsCommand(s)}},
		{"Policy and authority:", []*cobra.Command{initCommand(s), policyCommand(s), memoryCommand(s), envelopeCommand(s), revokeCommand(s), keysCommand(s)}},
		{"Evidence:", []*cobra.Command{logCommand(s), explainCommand(s), auditCommand(s), pruneCommand(s), eraseCommand(s)}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
}
