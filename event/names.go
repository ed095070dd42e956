package event

import (
	"fmt"
	"slices"
	"strings"
)

var (
	types = []Type{Request, Tools, Action, Result, Answer, Delegate, Message, Memory}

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
func (v *Verdict) UnmarshalText(text []byte) error { return parseRank(v, verdictNames, text) }

// UnmarshalText accepts a reach's name in any letter case.
func (r *Reach) UnmarshalText(text []byte) error { return parseRank(r, reachNames, text) }

// UnmarshalText accepts a data class's name in any letter case.
func (d *Data) UnmarshalText(text []byte) error { return parseRank(d, dataNames, text) }

// UnmarshalText accepts a degree's name in any letter case.
func (u *Undo) UnmarshalText(text []byte) error { return parseRank(u, undoNames, text) }

// UnmarshalText accepts a class's name in any letter case.
func (c *Class) UnmarshalText(text []byte) error { return parseName(c, Classes(), text) }

// UnmarshalText accepts a kind's name in any letter case.
func (k *Kind) UnmarshalText(text []byte) error {
	return parseName(k, []Kind{
		Path, Changes, Untracked, Ignored, Stash, Branch, RemoteBranch, URL, Recipient,
		Table, Process, Service, Account, Package, Program, Variable, Element, Object,
	}, text)
}

// UnmarshalText accepts a type's name in any letter case.
func (t *Type) UnmarshalText(text []byte) error { return parseName(t, types, text) }

func parseRank[T ~uint8](dst *T, names []string, text []byte) error {
	var name string
	if err := parseName(&name, names, text); err != nil {
		return err
	}
	*dst = T(slices.Index(names, name))
	return nil
}

func parseName[T ~string](dst *T, names []T, text []byte) error {
	name := T(strings.ToLower(strings.TrimSpace(string(text))))
	if !slices.Contains(names, name) {
		return fmt.Errorf("%.40q is not one of %v", text, names)
	}
	*dst = name
	return nil
}
