package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const gitDeadline = 3 * time.Second

// A GitRunner runs git with the given arguments and added variables, and returns its output. Its error for
// a failed run has the method ExitCode() int. It passes on none of its own variables that start with GIT_.
type GitRunner func(ctx context.Context, args, env []string) ([]byte, error)

// Git implements [Host.Git]. It runs status, ls-files, rev-list or for-each-ref, and refuses every
// other command. A repository's configuration can name programs, and none of them runs.
func (run GitRunner) Git(ctx context.Context, dir string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, gitDeadline)
	defer cancel()

	if len(args) == 0 || !slices.Contains([]string{"status", "ls-files", "rev-list", "for-each-ref"}, args[0]) {
		return nil, fmt.Errorf("git %.1q is not a supported query", args)
	}
	off := []string{"core.fsmonitor"}
	if args[0] == "status" || args[0] == "ls-files" {
		// Comparing a file with the index pipes it through its filter.
		filters, err := run.without(ctx, dir, off, "config", "-z", "--name-only", "--get-regexp", `^filter\.`)
		if exit, ok := errors.AsType[exitError](err); err != nil && (!ok || exit.ExitCode() != 1) { // 1: there are none
			return nil, err
		}
		off = append(off, strings.FieldsFunc(string(filters), func(r rune) bool { return r == 0 })...)
	}
	if args[0] == "status" {
		// A submodule has filters of its own.
		args = slices.Insert(slices.Clone(args), 1, "--ignore-submodules=dirty")
	}
	return run.without(ctx, dir, off, args...)
}

type exitError interface {
	error
	ExitCode() int
}

// without runs git with the settings in off emptied.
func (run GitRunner) without(ctx context.Context, dir string, off []string, args ...string) ([]byte, error) {
	env := []string{
		"GIT_OPTIONAL_LOCKS=0",
		"GIT_LITERAL_PATHSPECS=1",
		"GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=none", // stops a partial clone's fetch in versions that lack the above
		fmt.Sprint("GIT_CONFIG_COUNT=", len(off)),
	}
	// Unlike -c, the environment can carry a key that contains "=".
	for i, key := range off {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", i))
	}
	out, err := run(ctx, append([]string{"--no-pager", "-c", "core.hooksPath=/dev/null", "-C", dir}, args...), env)
	if err != nil {
		return nil, fmt.Errorf("git %s in %s: %w", args[0], dir, err)
	}
	return out, nil
}

func (local) Git(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return GitRunner(localGit).Git(ctx, dir, args...)
}

func localGit(ctx context.Context, args, env []string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.WaitDelay = gitDeadline // a shorter one fails a good answer when the machine stalls
	// An inherited GIT_DIR or GIT_INDEX_FILE would make git answer about another repository.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") }), env...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %.200s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}
