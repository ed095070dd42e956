package main

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/effects/locate"
	"github.com/handrail/handrail/internal/proxy"
	"github.com/handrail/handrail/internal/remote"
)

// proxyFlags configure the model proxy of `handrail serve`.
type proxyFlags struct {
	opts proxy.Options
	// server has the flags of the server that the proxy is part of.
	server *pflag.FlagSet
}

func (p *proxyFlags) register(cmd *cobra.Command) {
	f, o := cmd.Flags(), &p.opts
	p.server = f
	f.StringVar(&o.OpenAI, "openai-upstream", "", "proxy the OpenAI-compatible API at this base `URL` ($HANDRAIL_OPENAI_UPSTREAM)")
	f.StringVar(&o.Anthropic, "anthropic-upstream", "", "proxy the Anthropic API at this base `URL` ($HANDRAIL_ANTHROPIC_UPSTREAM)")
	f.StringVar(&o.Workdir, "workdir", "", "proxied agents run their tools on this machine, in this `folder`; without it no deletion is known to be safe")
	f.DurationVar(&o.Hold, "hold", 0, "how long the proxy holds a call for a person to approve, such as 5m")
	f.BoolVar(&o.HoldText, "hold-text", false, "hold streamed text too, so that an answer can be withheld")
	f.StringVar((*string)(&o.UserMessages), "user-messages", string(proxy.Turns), "`which` user messages are the person's requests: turns, first, all or none")
	f.StringVar((*string)(&o.SystemPrompts), "system-prompts", string(proxy.Ignore), "`what` a system prompt is to the guard: ignore, data or request")
}

// handler returns nil if no upstream is configured.
func (p *proxyFlags) handler(guard *guardrail.Guard, log zerolog.Logger) (http.Handler, error) {
	opts := p.opts
	opts.OpenAI = cmp.Or(opts.OpenAI, os.Getenv("HANDRAIL_OPENAI_UPSTREAM"))
	opts.Anthropic = cmp.Or(opts.Anthropic, os.Getenv("HANDRAIL_ANTHROPIC_UPSTREAM"))
	switch {
	case opts.OpenAI+opts.Anthropic == "" && (opts.Hold != 0 || opts.HoldText || opts.Workdir != ""):
		return nil, usageError{errors.New("--hold, --hold-text and --workdir are for the proxy: give --openai-upstream or --anthropic-upstream too")}
	case opts.OpenAI+opts.Anthropic == "":
		return nil, nil
	case opts.Hold < 0:
		return nil, usageError{errors.New("--hold cannot be negative")}
	}
	if opts.Log = log; opts.Workdir != "" {
		dir, err := filepath.Abs(opts.Workdir)
		if info, missing := os.Stat(dir); err != nil || missing != nil || !info.IsDir() {
			return nil, usageError{errors.New("--workdir must be a folder on this machine")}
		}
		opts.Guard, opts.Workdir = guard, filepath.ToSlash(dir)
	} else {
		opts.Guard, opts.Workdir = p.whereToolsRun(guard)
	}
	handler, err := proxy.New(opts)
	if err != nil {
		return nil, usageError{err}
	}
	return handler, nil
}

// whereToolsRun returns the guard for the agents' machine, and their folder if there is a likely one.
func (p *proxyFlags) whereToolsRun(guard *guardrail.Guard) (_ *guardrail.Guard, dir string) {
	value := func(flag string) string { return p.server.Lookup(flag).Value.String() }
	if here, err := os.Getwd(); err == nil && locate.Repository(host.Local(), filepath.ToSlash(here)) != "" {
		dir = filepath.ToSlash(here)
	}
	switch name, _, _ := net.SplitHostPort(value("listen")); {
	case value("local-agents") == "true":
		return guard, dir
	case remote.Loopback(name) && value("behind-tls") != "true":
		return guard.On(proxy.Probably(host.Local())), dir
	}
	return guard.On(host.None()), ""
}
