package guardrail

import (
	"cmp"
	"path/filepath"

	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/adaptive"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/effects/shell"
	"github.com/handrail/handrail/internal/llm"
	"github.com/handrail/handrail/internal/policy"
	"github.com/handrail/handrail/tools"
	"github.com/handrail/handrail/tools/intent"
	"github.com/handrail/handrail/tools/osenv"
	"github.com/handrail/handrail/tools/permission"
	"github.com/handrail/handrail/tools/web"
)

// layers are a policy compiled for use. They never change once made.
type layers struct {
	policy *policy.Policy
	// env is the part of an action's setting that all sessions and machines share.
	env    effects.Env
	gate   *gate.Gate
	checks *adaptive.Layer
}

func (g *Guard) compile(p *policy.Policy) (l *layers, err error) {
	l = &layers{policy: p, gate: p.Gate()}
	l.env.Secrets, l.env.Tools = p.Secrets, p.Tools
	for _, own := range []string{g.opts.Home, g.opts.PolicyFile} {
		if own == "" {
			continue
		}
		if own, err = filepath.Abs(own); err != nil {
			return nil, err
		}
		l.env.Guard = append(l.env.Guard, filepath.ToSlash(own))
	}
	if l.env.Commands, err = shell.NewTable(p.Commands); err != nil {
		return nil, p.Blame(err, "commands")
	}
	l.checks, err = g.newChecks(p)
	return l, err
}

// userHome returns the home folder on the machine where actions run.
func (g *Guard) userHome() string {
	for _, name := range []string{"HOME", "USERPROFILE"} {
		if home, _ := g.opts.Host.Getenv(name); home != "" {
			return effects.Abs(home, "/", "")
		}
	}
	return ""
}

func (g *Guard) newChecks(p *policy.Policy) (*adaptive.Layer, error) {
	roles, err := permission.New(p.Permission)
	if err != nil {
		return nil, p.Blame(err, "permission")
	}
	opts := &g.opts
	cfg := adaptive.Config{
		Criteria: p.Criteria, Checks: p.Checks, GuardRequest: p.GuardRequest, AgentSpec: p.Agent,
		Tools:  append([]tools.Tool{intent.New(p.Intent == gate.Strict), osenv.New(), web.New(), roles}, opts.Tools...),
		Memory: p.Memory, Paper: g.setup.Paper, Store: g.store, Log: opts.Log,
	}
	model := llm.Config{Model: cmp.Or(opts.Model.Name, p.Model.Name), URL: cmp.Or(opts.Model.URL, p.Model.URL), Key: opts.Model.Key, Timeout: p.Model.Timeout.Duration}
	if model.Model+model.URL != "" {
		if cfg.Model, err = llm.New(model); err != nil {
			return nil, p.Blame(err, "model")
		}
	}
	if e := p.Model.Embeddings; e.Name+e.URL != "" {
		if e.URL != "" && e.URL != model.URL {
			model.URL, model.Key = e.URL, "" // the key belongs to the other server
		}
		model.Model = e.Name
		if cfg.Embedder, err = llm.NewEmbedder(model); err != nil {
			return nil, p.Blame(err, "model")
		}
	}
	layer, err := adaptive.New(cfg)
	if err != nil {
		return nil, p.Blame(err, "checks", "criteria", "guard_request", "memory")
	}
	return layer, nil
}
