package server

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/handrail/handrail/internal/store"
)

// A Role says what a token may do.
type Role string

// The roles.
const (
	Agent    Role = "agent"    // reports events and gets decisions
	Approver Role = "approver" // reads the record and answers approvals
	Admin    Role = "admin"    // does both, corrects memory and reloads
)

// Roles lists the roles.
func Roles() []Role { return []Role{Agent, Approver, Admin} }

// variable returns the environment variable that replaces the role's stored token.
func (r Role) variable() string { return "HANDRAIL_" + strings.ToUpper(string(r)) + "_TOKEN" }

// Tokens are the secrets of a server's roles. Each is in the environment or in a vault.
type Tokens struct {
	vault   vault
	current atomic.Pointer[map[Role]string]
	// read is when the vault was last read, in Unix seconds.
	read atomic.Int64
}

// LoadTokens returns the tokens of a home, making those that are missing.
func LoadTokens(home string) (*Tokens, error) { return loadTokens(folderIn(home)) }

func folderIn(home string) folder { return folder(filepath.Join(home, "tokens")) }

// GatewayToken returns the token of a home's listening MCP gateways, making it if it is missing.
// It opens nothing of the server, since it stands in a client's settings, which an agent may read.
func GatewayToken(home string) (string, error) {
	token, _, err := (&Tokens{vault: folderIn(home)}).token("mcp")
	return token, err
}

// SharedTokens is like [LoadTokens] for the database of several replicas, which must stay open.
func SharedTokens(db *store.Store) (*Tokens, error) { return loadTokens(database{db}) }

func loadTokens(v vault) (*Tokens, error) {
	t := &Tokens{vault: v}
	return t, t.reload()
}

func (t *Tokens) reload() error {
	all := map[Role]string{}
	for _, role := range Roles() {
		token, source, err := t.token(role)
		if err != nil {
			return err
		}
		if slices.Contains(slices.Collect(maps.Values(all)), token) {
			return fmt.Errorf("the token in %s is also another role's, which would give that role its powers", source)
		}
		all[role] = token
	}
	t.current.Store(&all)
	return nil
}

// token returns a role's token, and where it is kept.
func (t *Tokens) token(role Role) (token, source string, err error) {
	const shortest = 24
	if token, source, err = t.secret(string(role), role.variable(), newToken(role)); err != nil {
		return "", "", fmt.Errorf("the %s token: %w", role, err)
	}
	if len(token) < shortest || strings.Trim(token, tokenAlphabet) != "" {
		return "", "", fmt.Errorf("the token in %s must be at least %d letters, digits, dashes or underscores: try `openssl rand -hex 32`", source, shortest)
	}
	return token, source, nil
}

const (
	nameAlphabet  = "abcdefghijklmnopqrstuvwxyz0123456789-"
	tokenAlphabet = nameAlphabet + "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
)

func newToken(role Role) string { return "hr_" + string(role) + "_" + rand.Text() }

// secret returns a variable's value or else the vault's, where it puts a fresh one if there is none.
func (t *Tokens) secret(name, variable, fresh string) (value, source string, err error) {
	if value = strings.TrimSpace(os.Getenv(variable)); value != "" {
		return value, variable, nil
	}
	if value, err = t.vault.get(name); value == "" && err == nil {
		// Of several processes that start at once, the first wins.
		if err = t.vault.put(name, fresh, false); err == nil {
			value, err = t.vault.get(name)
		}
	}
	return value, t.vault.place(name), err
}

// Of returns a role's token.
func (t *Tokens) Of(role Role) string { return (*t.current.Load())[role] }

// Rotate replaces a role's token. A running server stops taking the old one within a second.
func (t *Tokens) Rotate(role Role) error {
	if os.Getenv(role.variable()) != "" {
		return fmt.Errorf("the %s token comes from %s: change it there, and restart the server", role, role.variable())
	}
	if err := t.vault.put(string(role), newToken(role), true); err != nil {
		return err
	}
	return t.reload()
}

const hostPrefix = "hr_host_"

// ForHost returns an agent token that reaches only the sessions and notes of one
// name. It is derived from the agent token, so replicas need not be told of it.
func (t *Tokens) ForHost(name string) (string, error) {
	const longest = 63
	if name == "" || len(name) > longest || strings.Trim(name, nameAlphabet) != "" {
		return "", fmt.Errorf("a host's name has 1 to %d lower-case letters, digits and dashes", longest)
	}
	mac := hmac.New(sha256.New, []byte(t.Of(Agent)))
	mac.Write([]byte(name))
	return fmt.Sprintf("%s%s_%x", hostPrefix, name, mac.Sum(nil)[:20]), nil
}

// A caller is the holder of a token.
type caller struct {
	role Role
	// host is empty for the tokens that are no host's own.
	host string
}

// scope starts the names of a host's sessions.
func (c caller) scope() string {
	if c.host == "" {
		return ""
	}
	return c.host + ":"
}

// identify returns a token's holder, who has no role if the token is wrong.
func (t *Tokens) identify(token string) (c caller) {
	if now := time.Now().Unix(); t.read.Load() != now && t.read.Swap(now) != now {
		_ = t.reload() // while the vault is faulty, the last good tokens hold
	}
	same := func(known string) bool { return subtle.ConstantTimeCompare([]byte(token), []byte(known)) == 1 }
	for role, known := range *t.current.Load() {
		if same(known) {
			return caller{role: role}
		}
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(token, hostPrefix), "_")
	if known, err := t.ForHost(name); err == nil && same(known) {
		return caller{Agent, name}
	}
	return caller{}
}
