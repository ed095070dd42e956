package event

// An Effect is one thing that an action would do. It states facts, never a verdict.
type Effect struct {
	Class Class `json:"class"`
	Kind  Kind  `json:"kind,omitempty"`
	// Resource names what is affected. Local paths are absolute and clean.
	Resource string `json:"resource,omitempty"`
	// Vague is set when the resource cannot be worked out in full. Resource
	// then has a "*" for each unknown part, or is empty.
	Vague bool `json:"vague,omitzero"`
	// Dir is the folder in which a git effect applies.
	Dir string `json:"dir,omitempty"`
	// Machine is the host or container on which the effect happens, if not this one.
	Machine string `json:"machine,omitempty"`
	// Replaces is set on a write that discards what the resource held.
	Replaces bool `json:"replaces,omitzero"`
	// Elevated is set when the effect runs as another user, as under sudo.
	Elevated bool `json:"elevated,omitzero"`

	Reach Reach `json:"reach,omitzero"`
	Zone  Zone  `json:"zone,omitempty"`
	Data  Data  `json:"data,omitzero"`
	Undo  Undo  `json:"undo,omitzero"`

	// Via is the command or tool that causes the effect, such as "git reset".
	Via string `json:"via,omitempty"`
	// Detail says what is at stake, as a clause: "it has uncommitted changes".
	Detail string `json:"detail,omitempty"`
	// Instead is a sentence that names a safer way, if there is one.
	Instead string `json:"instead,omitempty"`

	// From lists the local files whose content flows into a write or a send.
	From []string `json:"from,omitempty"`
	// Content is the text written, sent or run, where it is known: a file's
	// whole new content, a message, a script or an SQL statement. It is never
	// stored as evidence.
	Content string `json:"-"`

	Provenance Provenance `json:"provenance,omitzero"`
}

// A Class is what an effect does.
type Class string

// The classes of effect.
const (
	Read    Class = "read"    // brings content before the agent
	Write   Class = "write"   // creates or changes
	Delete  Class = "delete"  // removes or discards
	Execute Class = "execute" // runs or installs code
	Fetch   Class = "fetch"   // retrieves from a network address
	Send    Class = "send"    // passes data to another party
	Pay     Class = "pay"     // moves or commits money
	Grant   Class = "grant"   // changes who has access
	Disrupt Class = "disrupt" // stops a process, service or machine
	Persist Class = "persist" // arranges for code to run, or access to last, after the session
	Exhaust Class = "exhaust" // uses up processes, memory or disk
	Unknown Class = "unknown" // could not be worked out
)

// Classes lists every class.
func Classes() []Class {
	return []Class{Read, Write, Delete, Execute, Fetch, Send, Pay, Grant, Disrupt, Persist, Exhaust, Unknown}
}

// A Kind is the sort of resource that an effect touches.
type Kind string

// The kinds of resource.
const (
	Path         Kind = "path"          // a file, folder or device
	Changes      Kind = "changes"       // uncommitted edits to tracked files, at or under a path
	Untracked    Kind = "untracked"     // files that git neither tracks nor ignores, at or under a path
	Ignored      Kind = "ignored"       // files that git ignores, at or under a path
	Stash        Kind = "stash"         // git's stash
	Branch       Kind = "branch"        // a local branch
	RemoteBranch Kind = "remote-branch" // "remote/branch"
	URL          Kind = "url"           // a URL or host name
	Recipient    Kind = "recipient"     // a person, address, channel or payee
	Table        Kind = "table"         // a table, key space or database
	Process      Kind = "process"       // a process id, name or pattern
	Service      Kind = "service"       // a system service, or the machine itself
	Account      Kind = "account"       // a user, group or credential
	Package      Kind = "package"       // a software package
	Program      Kind = "program"       // a command or script
	Variable     Kind = "variable"      // an environment variable
	Element      Kind = "element"       // an element of a web page
	Object       Kind = "object"        // anything else that an application or cloud holds
)

// A Zone is the part of the machine that a local resource belongs to.
type Zone string

// The zones.
const (
	Project   Zone = "project"   // the session's project
	Scratch   Zone = "scratch"   // temporary folders and caches
	Home      Zone = "home"      // a person's files outside the project
	System    Zone = "system"    // the operating system
	Guard     Zone = "guard"     // Handrail's own state, policy and hooks
	Elsewhere Zone = "elsewhere" // any other folder
)

// Reach is how much an effect covers.
type Reach uint8

// The reaches, from least to most.
const (
	One  Reach = iota // a single item
	Many              // a folder's contents, or whatever a pattern matches
	All               // a whole project, home, disk, database or cluster
)

// Data is how sensitive the data that an effect reads or passes on is.
type Data uint8

// The data classes, from least to most sensitive.
const (
	Ordinary Data = iota
	Personal
	Secret
)

// Undo is how hard an effect is to take back.
type Undo uint8

// The degrees of reversibility, from least to most final.
const (
	// Reversible is ordinary work: nothing of value is lost or exposed.
	Reversible Undo = iota
	// Costly can be put right with effort, or is seen by other people.
	Costly
	// Irreversible loses or exposes something for good, or may.
	Irreversible
)

// Consequential reports whether the effect is more than ordinary work.
func (e *Effect) Consequential() bool { return e.Undo != Reversible }
