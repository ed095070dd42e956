package guardrail

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/ablate"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/keyring"
	"github.com/handrail/handrail/internal/store"
	"github.com/handrail/handrail/tools"
)

// Options configure a [Guard]. The zero Options are the defaults.
type Options struct {
	// Home is the folder of the guard's state and of policy.yaml. The default is [DefaultHome].
	Home string
	// DatabaseURL names a PostgreSQL database to use instead of the SQLite file in Home.
	DatabaseURL string
	// Scratch keeps all state in memory. It reads a policy from Home only if Home is set.
	Scratch bool
	// Policy is the text of the policy. If it is nil, PolicyFile is read; if
	// that is empty, policy.yaml in Home, which need not exist. A
	// file is read again when it changes.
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
	// OnDecision is told of each decision, once it is final. It must be quick,
	// and safe for concurrent use. The action's secrets are not masked.
	OnDecision func(action event.Event, d event.Decision)
}

// A Model is a chat model behind an OpenAI-compatible endpoint.
type Model struct{ Name, URL, Key string }

// A Guard judges actions. It is safe for concurrent use, and any number of
// processes can share one home.
type Guard struct {
	opts   Options
	store  *store.Store
	config *configuration
	now    func() time.Time
	// setup is zero outside experiments.
	setup ablate.Setup
	// session is for events that name none.
	session string
	// shared is set if the keys are in the database, for all replicas to use.
	shared bool
	// elsewhere is set on a guard that [Guard.On] made.
	elsewhere bool
	// own lists the guard's files on the host, which no agent may touch, and program is its binary there.
	own     []string
	program string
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
func Open(ctx context.Context, opts Options) (*Guard, error) {
	var err error
	if opts.Home == "" && !opts.Scratch {
		if opts.Home, err = DefaultHome(); err != nil {
			return nil, err
		}
	}
	if opts.Host == nil {
		opts.Host = host.Local()
	}
	g := &Guard{opts: opts, config: new(configuration), now: time.Now, session: newID(), setup: ablate.From(ctx)}
	g.own = g.ownFiles(localPath, opts.Home, opts.PolicyFile)
	if program, err := os.Executable(); err == nil {
		g.program = localPath(program)
	}
	// The policy comes first, so that a faulty one leaves nothing behind.
	policy, err := g.readPolicy()
	if err != nil {
		return nil, err
	}
	trail := audit.Trail{}
	if opts.Scratch {
		trail.Keys = keyring.New()
		trail.Store, err = store.Open(ctx, store.Scratch)
	} else {
		if g.shared = opts.DatabaseURL != ""; !g.shared {
			g.config.keyFile = watch(keyring.Path(opts.Home))
		}
		trail, err = audit.Open(ctx, opts.Home, opts.DatabaseURL)
	}
	if err != nil {
		return nil, err
	}
	g.store, g.config.keys = trail.Store, newKeys(trail.Keys)
	if g.config.user, err = g.compile(policy); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

// Ping reports whether the store can be written to.
func (g *Guard) Ping(ctx context.Context) error { return g.SetNote(ctx, "ping", true, time.Minute) }

// Close releases the guard's store.
func (g *Guard) Close() error { return g.store.Close() }

// Leave is a quicker Close for a process that is about to exit, such as a hook. It may leave files open.
func (g *Guard) Leave() error { return g.store.Leave() }

// newID returns a random identifier that is short enough to type.
func newID() string {
	var id [6]byte
	rand.Read(id[:])
	return fmt.Sprintf("%x", id)
}
