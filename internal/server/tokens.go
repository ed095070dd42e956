package server

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/handrail/handrail/internal/remote"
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

// Variable returns the environment variable that replaces the role's file.
func (r Role) Variable() string { return "HANDRAIL_" + strings.ToUpper(string(r)) + "_TOKEN" }

// Tokens are the secrets of a server's roles. Each is in the environment or in a file of its own.
type Tokens struct {
	home    string
	current atomic.Pointer[map[Role]string]
	// read is when the files were last read, in Unix seconds.
	read atomic.Int64
}

// LoadTokens returns the tokens of a home, making those that are missing.
func LoadTokens(home string) (*Tokens, error) {
	t := &Tokens{home: home}
	return t, t.reload()
}

func (t *Tokens) reload() error {
	const shortest = 24
	all := map[Role]string{}
	for _, role := range Roles() {
		token, source, err := t.secret(string(role), role.Variable(), newToken(role))
		switch {
		case err != nil:
			return fmt.Errorf("the %s token: %w", role, err)
		case len(token) < shortest || strings.Trim(token, tokenAlphabet) != "":
			return fmt.Errorf("the token in %s must be at least %d letters, digits, dashes or underscores: try `openssl rand -hex 32`", source, shortest)
		case slices.Contains(slices.Collect(maps.Values(all)), token):
			return fmt.Errorf("the token in %s is also another role's, which would give that role its powers", source)
		}
		all[role] = token
	}
	t.current.Store(&all)
	return nil
}

const (
	nameAlphabet  = "abcdefghijklmnopqrstuvwxyz0123456789-"
	tokenAlphabet = nameAlphabet + "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
)

func newToken(role Role) string { return "hr_" + string(role) + "_" + rand.Text() }

func (t *Tokens) path(name string) string { return filepath.Join(t.home, "tokens", name) }

// secret returns a variable's value or else a file's, which it makes with a fresh value if there is none.
func (t *Tokens) secret(name, variable, fresh string) (value, source string, err error) {
	if value = strings.TrimSpace(os.Getenv(variable)); value != "" {
		return value, variable, nil
	}
	source = t.path(name)
	if value, err = remote.ReadToken(source); errors.Is(err, fs.ErrNotExist) {
		// Of several processes that start at once, the first to link its file wins.
		if err = save(source, fresh, os.Link); err == nil || errors.Is(err, fs.ErrExist) {
			value, err = remote.ReadToken(source)
		}
	}
	return value, source, err
}

func save(name, secret string, place func(from, to string) error) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(name), "new-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = fmt.Fprintln(f, secret)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return place(f.Name(), name)
}

// Of returns a role's token.
func (t *Tokens) Of(role Role) string { return (*t.current.Load())[role] }

// Rotate replaces a role's token. A running server stops taking the old one within a second.
func (t *Tokens) Rotate(role Role) error {
	if os.Getenv(role.Variable()) != "" {
		return fmt.Errorf("the %s token comes from %s: change it there, and restart the server", role, role.Variable())
	}
	if err := save(t.path(string(role)), newToken(role), os.Rename); err != nil {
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
	// scope starts the names of a host's sessions and notes. It is empty for other tokens.
	scope string
}

// identify returns a token's holder, who has no role if the token is wrong.
func (t *Tokens) identify(token string) (c caller) {
	if now := time.Now().Unix(); t.read.Load() != now && t.read.Swap(now) != now {
		_ = t.reload() // while a file is faulty, the last good tokens hold
	}
	same := func(known string) bool { return subtle.ConstantTimeCompare([]byte(token), []byte(known)) == 1 }
	for role, known := range *t.current.Load() {
		if same(known) {
			return caller{role: role}
		}
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(token, hostPrefix), "_")
	if known, err := t.ForHost(name); err == nil && same(known) {
		return caller{Agent, name + ":"}
	}
	return caller{}
}
