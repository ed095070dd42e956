package guardrail

import (
	"cmp"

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
	// model is nil if there is none.
	model *llm.Client
}

func (g *Guard) compile(p *policy.Policy) (l *layers, err error) {
	l = &layers{policy: p, gate: p.Gate()}
	l.env.Secrets, l.env.Tools = p.Secrets, p.Tools
	if l.env.Commands, err = shell.NewTable(p.Commands); err != nil {
		return nil, p.Blame(err, "commands")
	}
	return l, g.addChecks(l)
}

func (g *Guard) addChecks(l *layers) error {
	p := l.policy
	roles, err := permission.New(p.Permission)
	if err != nil {
		return p.Blame(err, "permission")
	}
	opts := &g.opts
	cfg := adaptive.Config{
		Criteria: p.Criteria, Checks: p.Checks, GuardRequest: p.GuardRequest, AgentSpec: p.Agent,
		Tools:  append([]tools.Tool{intent.New(p.Intent == gate.Strict), osenv.New(), web.New(), roles}, opts.Tools...),
		Memory: p.Memory, Paper: g.setup.Paper, Store: g.store, Log: opts.Log,
	}
	model := llm.Config{Model: cmp.Or(opts.Model.Name, p.Model.Name), URL: cmp.Or(opts.Model.URL, p.Model.URL), Key: opts.Model.Key, Timeout: p.Model.Timeout.Duration}
	if model.Model+model.URL != "" {
		if l.model, err = llm.New(model); err != nil {
			return p.Blame(err, "model")
		}
		cfg.Model = l.model
	}
	if e := p.Model.Embeddings; e.Name+e.URL != "" {
		if e.URL != "" && e.URL != model.URL {
			model.URL, model.Key = e.URL, "" // the key belongs to the other server
		}
		model.Model = e.Name
		if cfg.Embedder, err = llm.NewEmbedder(model); err != nil {
			return p.Blame(err, "model")
		}
	}
	if l.checks, err = adaptive.New(cfg); err != nil {
		return p.Blame(err, "checks", "criteria", "guard_request", "memory")
	}
	return nil
}
