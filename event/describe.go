package event

import (
	"cmp"
	"net/url"
	"strings"
)

// Phrase says what the effect does, to follow "would": "delete /srv/data".
func (e *Effect) Phrase() string {
	target := e.target()
	if e.Machine != "" {
		target += " on " + e.Machine
	}
	switch e.Class {
	case Delete:
		if e.Replaces {
			return "overwrite " + target
		}
	case Write:
		if e.Replaces {
			return "overwrite " + target
		}
		return "change " + target
	case Execute:
		return "run " + target
	case Send:
		if e.Resource != "" && e.Resource == e.Via {
			target = "the service behind that command"
		}
		return "send " + [...]string{Ordinary: "data", Personal: "personal data", Secret: "a secret"}[e.Data] + " to " + target
	case Pay:
		if e.Kind == Recipient {
			return "pay " + target
		}
		return "commit money for " + target
	case Grant:
		return "change access for " + target
	case Disrupt:
		return "stop " + target
	case Persist:
		return "make a lasting change to " + target
	case Exhaust:
		return "exhaust " + cmp.Or(e.Resource, "the machine's resources")
	case Unknown:
		return "do something that cannot be worked out"
	}
	return string(e.Class) + " " + target
}

// Sentence says what the effect would do and what is at stake.
func (e *Effect) Sentence() string {
	s := "This would " + e.Phrase()
	if e.Via != "" {
		s = "`" + e.Via + "` would " + e.Phrase()
	}
	if e.Detail != "" {
		s += ": " + e.Detail
	}
	return s + "."
}

func (e *Effect) target() string {
	const longest = 160
	name := e.Resource
	if len(name) > longest {
		name = strings.ToValidUTF8(name[:longest], "") + "…"
	}
	switch {
	case name == "" && e.Kind == Stash:
		return "git's stash"
	case name != "" && name == e.Via:
		return "what that command manages"
	case name == "":
		return "something that the call does not name"
	case e.Kind == Object && strings.Trim(name, "0123456789") == "":
		return "item " + name
	}
	switch e.Kind {
	case Changes:
		return "uncommitted changes in " + name
	case Untracked, Ignored:
		return string(e.Kind) + " files in " + name
	case RemoteBranch:
		return "the remote branch " + name
	case Branch, Process, Package, Variable, Element:
		return "the " + string(e.Kind) + " " + name
	}
	return name
}

// Domain returns the host of a URL or the domain of an e-mail address, in
// lower case and without "www.", or "" if the resource has none.
func (e *Effect) Domain() string {
	var domain string
	switch e.Kind {
	case Recipient:
		if at := strings.LastIndexByte(e.Resource, '@'); at > 0 {
			domain = e.Resource[at+1:]
		}
	case URL:
		address := e.Resource
		if !strings.Contains(address, "://") {
			address = "//" + address
		}
		if u, err := url.Parse(address); err == nil {
			domain = u.Hostname()
		}
	}
	return strings.TrimPrefix(strings.ToLower(domain), "www.")
}
