package guardrail

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"sync"

	"github.com/handrail/handrail/internal/keyring"
	"github.com/handrail/handrail/internal/policy"
	"github.com/handrail/handrail/internal/store"
)

// configuration is what a guard has read from files. Each event looks whether
// they have changed, so that a long-lived process and a fresh one agree.
type configuration struct {
	mu                  sync.Mutex
	policyFile, keyFile watched
	user                *layers
	keys                *keys
	// ring is the text that keys came from, if they are shared.
	ring string
	// tightened caches the user's policy with a project's laid over it, by the latter's name and text.
	tightened map[[2]string]*layers
}

// A watched file notices changes by its size and time. The zero value watches nothing.
type watched struct {
	name string
	seen [2]int64
}

func watch(name string) watched {
	w := watched{name: name}
	w.changed()
	return w
}

// changed reports whether the file is new or different since the last call. One
// that is missing or empty is not: an editor is probably saving it.
func (w *watched) changed() bool {
	if w.name == "" {
		return false
	}
	info, err := os.Stat(w.name)
	if err != nil || info.Size() == 0 {
		return false
	}
	before := w.seen
	w.seen = [2]int64{info.Size(), info.ModTime().UnixNano()}
	return w.seen != before
}

func (g *Guard) readPolicy() (*policy.Policy, error) {
	opts := &g.opts
	if opts.Policy != nil || opts.PolicyFile+opts.Home == "" {
		return policy.Parse(cmp.Or(opts.PolicyFile, "policy"), opts.Policy)
	}
	g.config.policyFile = watch(policy.Path(opts.PolicyFile, opts.Home))
	return policy.Load(opts.PolicyFile, opts.Home)
}

// Reload reads the policy again. If it is faulty, the last good one stays in force.
// A guard also reloads by itself when it sees that the file has changed.
func (g *Guard) Reload() error {
	g.config.mu.Lock()
	defer g.config.mu.Unlock()
	return g.reload()
}

func (g *Guard) reload() error {
	p, err := g.readPolicy()
	if err != nil {
		return err
	}
	next, err := g.compile(p)
	if err == nil {
		g.config.user, g.config.tightened = next, nil
	}
	return err
}

// current returns the user's policy and the keys as their files now have them.
func (g *Guard) current() (*layers, *keys) {
	c := g.config
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.policyFile.changed() {
		if err := g.reload(); err != nil {
			g.opts.Log.Warn().Err(err).Msg("the changed policy is faulty, so the last good one stays in force")
		}
	}
	if c.keyFile.changed() {
		if ring, err := keyring.Load(g.opts.Home); err != nil {
			g.opts.Log.Warn().Err(err).Msg("the signing keys changed and cannot be read")
		} else {
			c.keys = newKeys(ring)
		}
	}
	return c.user, c.keys
}

// sharedKeys returns the keys as the database now has them: another replica may have rotated them.
func (g *Guard) sharedKeys(db *store.Session) *keys {
	text, c := db.Keys(), g.config
	c.mu.Lock()
	defer c.mu.Unlock()
	if text != c.ring {
		if ring, err := keyring.Parse([]byte(text)); err == nil {
			c.ring, c.keys = text, newKeys(ring)
		}
	}
	return c.keys
}

// inProject returns the layers with the policy of a project's root laid over them, if it has one.
func (g *Guard) inProject(user *layers, root string) (*layers, error) {
	name := path.Join(root, policy.ProjectFile)
	if _, err := g.opts.Host.Lstat(name); err != nil {
		return user, nil //nolint:nilerr // a folder that cannot be seen into has no policy
	}
	text, err := g.opts.Host.ReadFile(name, policy.MaxSize)
	if err != nil {
		return nil, fmt.Errorf("read the project's policy: %w", err)
	}
	const most = 256
	c, key := g.config, [2]string{user.policy.Version + name, string(text)}
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.tightened[key]; known != nil {
		return known, nil
	}
	both := *user
	if both.policy, err = user.policy.Tighten(name, text); err != nil {
		return nil, err
	}
	both.gate, both.env.Secrets = both.policy.Gate(), both.policy.Secrets
	if c.tightened == nil || len(c.tightened) >= most {
		c.tightened = map[[2]string]*layers{}
	}
	c.tightened[key] = &both
	return &both, nil
}
