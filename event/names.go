package event

import "github.com/handrail/handrail/internal/enum"

var (
	types = []Type{Request, Tools, Action, Result, Answer, Delegate, Handoff, Revoke, Message, Memory}

	verdictNames = []string{Deny: "deny", Ask: "ask", Allow: "allow"}
	reachNames   = []string{One: "one", Many: "many", All: "all"}
	dataNames    = []string{Ordinary: "ordinary", Personal: "personal", Secret: "secret"}
	undoNames    = []string{Reversible: "reversible", Costly: "costly", Irreversible: "irreversible"}
)

func (v Verdict) String() string { return verdictNames[v] }
func (r Reach) String() string   { return reachNames[r] }
func (d Data) String() string    { return dataNames[d] }
func (u Undo) String() string    { return undoNames[u] }

// MarshalText returns the verdict's name.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// MarshalText returns the reach's name.
func (r Reach) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// MarshalText returns the data class's name.
func (d Data) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// MarshalText returns the degree's name.
func (u Undo) MarshalText() ([]byte, error) { return []byte(u.String()), nil }

// UnmarshalText accepts a verdict's name in any letter case.
func (v *Verdict) UnmarshalText(text []byte) error { return enum.Index(v, verdictNames, text) }

// UnmarshalText accepts a reach's name in any letter case.
func (r *Reach) UnmarshalText(text []byte) error { return enum.Index(r, reachNames, text) }

// UnmarshalText accepts a data class's name in any letter case.
func (d *Data) UnmarshalText(text []byte) error { return enum.Index(d, dataNames, text) }

// UnmarshalText accepts a degree's name in any letter case.
func (u *Undo) UnmarshalText(text []byte) error { return enum.Index(u, undoNames, text) }

// UnmarshalText accepts a class's name in any letter case.
func (c *Class) UnmarshalText(text []byte) error { return enum.Name(c, Classes(), text) }

// UnmarshalText accepts a kind's name in any letter case.
func (k *Kind) UnmarshalText(text []byte) error {
	return enum.Name(k, []Kind{
		Path, Changes, Untracked, Ignored, Stash, Branch, RemoteBranch, URL, Recipient,
		Table, Process, Service, Account, Package, Program, Variable, Element, Object,
	}, text)
}

// UnmarshalText accepts a type's name in any letter case.
func (t *Type) UnmarshalText(text []byte) error { return enum.Name(t, types, text) }
