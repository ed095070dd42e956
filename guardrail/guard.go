// Package guardrail decides whether an LLM agent's action is allowed, needs a
// person's approval, or is denied.
//
// Tell a [Guard] what happens with [Guard.Observe], and ask it about each
// action with [Guard.Check], or let [Wrap] do both around a tool function.
package guardrail

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"

	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/ablate"
	"github.com/handrail/handrail/internal/adaptive"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/effects/shell"
	"github.com/handrail/handrail/internal/llm"
	"github.com/handrail/handrail/internal/policy"
	"github.com/handrail/handrail/internal/store"
	"github.com/handrail/handrail/tools"
	"github.com/handrail/handrail/tools/intent"
	"github.com/handrail/handrail/tools/osenv"
	"github.com/handrail/handrail/tools/permission"
	"github.com/handrail/handrail/tools/web"
)

// Options configure a [Guard]. The zero Options are the defaults.
type Options struct {
	// Home is the folder of the guard's state and of policy.yaml. The default is [DefaultHome].
	Home string
	// Scratch keeps all state in memory. It reads a policy from Home only if Home is set.
	Scratch bool
	// Policy is the text of the policy. If it is nil, PolicyFile is read; if
	// that is empty, policy.yaml in Home, which need not exist.
	Policy     []byte
	PolicyFile string
	// Model overrides the policy's model, field by field.
	Model Model
	// Host is the machine on which actions run. The default is this one.
	Host host.Host
	// Tools are added to the built-in toolbox.
	Tools []tools.Tool
	// Log receives diagnostics. The zero Logger discards them.
	Log zerolog.Logger
}

// A Model is a chat model behind an OpenAI-compatible endpoint.
type Model struct{ Name, URL, Key string }

// A Guard judges actions. It is safe for concurrent use, and any number of
// processes can share one home.
type Guard struct {
	policy *policy.Policy
	gate   *gate.Gate
	checks *adaptive.Layer
	store  *store.Store
	// env is the part of an action's setting that all sessions share.
	env effects.Env
	log zerolog.Logger
	now func() time.Time
	// setup is zero outside experiments.
	setup ablate.Setup

	key      ed25519.PrivateKey
	salt     []byte
	verified verified
	// session is for events that name none.
	session string
}

// DefaultHome returns $HANDRAIL_HOME, or else "handrail" in the user's configuration folder.
func DefaultHome() (string, error) {
	if home := os.Getenv("HANDRAIL_HOME"); home != "" {
		return home, nil
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("no folder for the guard's state: %w; set HANDRAIL_HOME", err)
	}
	return filepath.Join(dir, "handrail"), nil
}

// Open returns a guard. The caller must close it.
func Open(ctx context.Context, opts Options) (_ *Guard, err error) {
	if opts.Home == "" && !opts.Scratch {
		if opts.Home, err = DefaultHome(); err != nil {
			return nil, err
		}
	}
	if opts.Host == nil {
		opts.Host = host.Local()
	}
	g := &Guard{log: opts.Log, now: time.Now, session: newID(), setup: ablate.From(ctx)}
	if g.policy, err = loadPolicy(&opts); err != nil {
		return nil, err
	}
	g.gate = g.policy.Gate()
	if err := g.describeMachine(&opts); err != nil {
		return nil, err
	}
	if err := g.openState(ctx, &opts); err != nil {
		return nil, err
	}
	if g.checks, err = g.newChecks(&opts); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

// Close releases the guard's store.
func (g *Guard) Close() error { return g.store.Close() }

func loadPolicy(opts *Options) (*policy.Policy, error) {
	name, text := cmp.Or(opts.PolicyFile, "policy"), opts.Policy
	if text == nil && opts.PolicyFile+opts.Home != "" {
		name = cmp.Or(opts.PolicyFile, filepath.Join(opts.Home, "policy.yaml"))
		var err error
		if text, err = os.ReadFile(name); err != nil && (opts.PolicyFile != "" || !errors.Is(err, fs.ErrNotExist)) {
			return nil, fmt.Errorf("read policy: %w", err)
		}
	}
	return policy.Parse(name, text)
}

func (g *Guard) describeMachine(opts *Options) (err error) {
	g.env.Host, g.env.Secrets, g.env.Tools = opts.Host, g.policy.Secrets, g.policy.Tools
	for _, name := range []string{"USERPROFILE", "HOME"} {
		if home, _ := opts.Host.Getenv(name); home != "" {
			g.env.Home = effects.Abs(home, "/", "")
		}
	}
	for _, own := range []string{opts.Home, opts.PolicyFile} {
		if own == "" {
			continue
		}
		if own, err = filepath.Abs(own); err != nil {
			return err
		}
		g.env.Guard = append(g.env.Guard, filepath.ToSlash(own))
	}
	if g.env.Commands, err = shell.NewTable(g.policy.Commands); err != nil {
		return g.policy.Blame(err, "commands")
	}
	return nil
}

func (g *Guard) openState(ctx context.Context, opts *Options) (err error) {
	seed, database := newSeed(), store.Scratch
	if !opts.Scratch {
		if err := os.MkdirAll(opts.Home, 0o700); err != nil {
			return fmt.Errorf("create the guard's home: %w", err)
		}
		if seed, err = loadSeed(filepath.Join(opts.Home, "key")); err != nil {
			return err
		}
		database = filepath.Join(opts.Home, "handrail.db")
	}
	salt := sha256.Sum256(append([]byte("handrail marks\x00"), seed...))
	g.key, g.salt = ed25519.NewKeyFromSeed(seed), salt[:16]
	g.store, err = store.Open(ctx, database)
	return err
}

func (g *Guard) newChecks(opts *Options) (*adaptive.Layer, error) {
	p := g.policy
	roles, err := permission.New(p.Permission)
	if err != nil {
		return nil, p.Blame(err, "permission")
	}
	cfg := adaptive.Config{
		Criteria: p.Criteria, Checks: p.Checks, GuardRequest: p.GuardRequest, AgentSpec: p.Agent,
		Tools: append([]tools.Tool{intent.New(), osenv.New(opts.Host), web.New(), roles}, opts.Tools...),
		Store: g.store, Log: g.log,
	}
	model := llm.Config{Model: cmp.Or(opts.Model.Name, p.Model.Name), URL: cmp.Or(opts.Model.URL, p.Model.URL), Key: opts.Model.Key, Timeout: p.Model.Timeout}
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
		return nil, p.Blame(err, "checks", "criteria", "guard_request")
	}
	return layer, nil
}

// newID returns a random identifier that is short enough to type.
func newID() string {
	var id [6]byte
	rand.Read(id[:])
	return fmt.Sprintf("%x", id)
}
