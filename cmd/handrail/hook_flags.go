package main

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/internal/hook"
)

// hookLine returns the command line that runs a hook with the present settings.
func (s *settings) hookLine(cmd *cobra.Command, program string) (c hook.Command, err error) {
	home, flags, err := s.guardFlags(cmd)
	if err != nil {
		return c, err
	}
	for _, name := range []string{"database-url", "server", "model-url"} {
		if holdsSecret(setting(cmd, name)) {
			return c, fmt.Errorf("--%s holds a password, which must not go in an agent's settings: use the variable for its key or token, or PGPASSWORD", name)
		}
	}
	for _, name := range []string{"model", "model-url"} {
		if value := setting(cmd, name); value != "" {
			flags = append(flags, "--"+name, value)
		}
	}
	// These name files, which hold a token and a certificate.
	for _, name := range []string{"token-file", "server-ca"} {
		if file := setting(cmd, name); file != "" {
			if file, err = filepath.Abs(file); err != nil {
				return c, err
			}
			flags = append(flags, "--"+name, file)
		}
	}
	// The default home depends on the environment too, but a shared file must leave it open.
	if program == "" && !slices.Contains(flags, "--home") {
		flags = append([]string{"--home", home}, flags...)
	}
	if c = (hook.Command{Program: program, Flags: append(flags, "--no-env")}); program == "" {
		c.Program, err = thisProgram()
	}
	return c, err
}

// guardFlags returns the guard's home, and the flags that lead another process to the same guard.
func (s *settings) guardFlags(cmd *cobra.Command) (home string, flags []string, err error) {
	opts, err := s.options()
	if err != nil {
		return "", nil, err
	}
	if home, err = filepath.Abs(opts.Home); err != nil {
		return "", nil, err
	}
	if dir, _ := os.UserConfigDir(); home != filepath.Join(dir, "handrail") {
		flags = append(flags, "--home", home)
	}
	if opts.PolicyFile != "" {
		policy, err := filepath.Abs(opts.PolicyFile)
		if err != nil {
			return "", nil, err
		}
		flags = append(flags, "--policy", policy)
	}
	for _, name := range []string{"database-url", "server"} {
		if value := setting(cmd, name); value != "" && !holdsSecret(value) {
			flags = append(flags, "--"+name, value)
		}
	}
	return home, flags, nil
}

func holdsSecret(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return true
	}
	_, hasPassword := u.User.Password()
	return hasPassword || strings.Contains(strings.ToLower(address), "password") || strings.HasPrefix(u.Scheme, "http") && (u.User != nil || u.RawQuery != "")
}

// thisProgram returns the running program's path. It prefers the one on the PATH, since a package manager keeps that across upgrades.
func thisProgram() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	if strings.Contains(filepath.ToSlash(program), "/go-build") {
		return "", errors.New("this program is a temporary build, which the agent would not find: run 'go install' first")
	}
	onPath, _ := exec.LookPath("handrail")
	own, _ := os.Stat(program)
	if other, err := os.Stat(onPath); err == nil && os.SameFile(own, other) && filepath.IsAbs(onPath) {
		return onPath, nil
	}
	return program, nil
}
