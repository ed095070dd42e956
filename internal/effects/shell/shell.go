// Package shell works out what a command line would do, without running it.
//
// It interprets the syntax tree abstractly: what can be known of variables,
// folders, files and pipes is followed, and what cannot stays unknown. Programs
// are described by a [Table].
package shell

import (
	"path"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
)

// Env is the setting in which a command would run.
type Env struct {
	// Host answers questions about the machine. It may be nil.
	Host host.Host
	// Dir is the working folder and Home the user's home folder.
	Dir, Home string
	// Script returns what a local file will hold when the command runs:
	// what the session wrote to it, else what is on disk. It may be nil.
	Script func(path string) (content string, ok bool)
	// Commands describes the known programs. Nil means the built-in table.
	Commands *Table
}

// Analyze returns the effects of a command line, in order and without repeats.
func Analyze(command string, env Env) []event.Effect {
	return analyze(env, func(c *call) {
		// An agent's shell on Windows need not be a POSIX one.
		if len(command) <= maxText && isWindowsCommand(command) {
			c.powerShell(command)
		}
		c.shell(literal(command), c.state)
	})
}

// AnalyzeArgv returns the effects of running an argument vector with no shell.
func AnalyzeArgv(argv []string, env Env) []event.Effect {
	return analyze(env, func(c *call) { c.spawn(literals(argv)) })
}

// AnalyzeCode returns the effects of a program in Python, JavaScript, Ruby,
// Perl, PHP, PowerShell or a shell language. Any other has an unknown effect.
func AnalyzeCode(language, code string, env Env) []event.Effect {
	return analyze(env, func(c *call) {
		c.via = language
		c.interpret(languageOf(strings.ToLower(language)), literal(code), nil)
	})
}

// Limits on the work done for one command line.
const (
	maxText    = 1 << 20 // bytes in one piece of code or one value
	maxDepth   = 24      // nested functions, wrappers and scripts
	maxWorlds  = 6       // alternative states followed side by side
	maxItems   = 256     // words made from one pattern
	maxBraces  = 64      // brace expansions in one word
	maxNesting = 2000    // levels of the syntax tree
	maxBroken  = 1 << 16 // bytes in one line of code that does not parse
	maxPath    = 4096    // bytes in a path whose links are followed
	maxLinks   = 8       // links that lead to one another
	maxFiles   = 512     // files that one piece of data is traced to

	maxAttempts  = 8  // ways in which one statement may find the disk
	maxDisturbed = 16 // removals and changes of rights that are kept in mind

	// Past hurrySteps, alternatives are merged and a function is followed only
	// once. Past maxSteps, what remains is reported as unknown.
	hurrySteps = 20_000
	maxSteps   = 200_000
)

// An analyzer holds what is shared by all parts of one command line.
type analyzer struct {
	env     Env
	effects []event.Effect
	seen    map[effectKey]int
	disk    overlay
	steps   int
	depth   int
	calling []string        // the functions and scripts in progress
	called  map[string]bool // the functions followed while in a hurry
	traps   []value
	socket  string // the address of a connection that the shell holds open

	now      progress  // of the command in progress
	choices  []choice  // those of the statement in progress
	retrying int       // how many of the statements in progress are past their first attempt
	compared int       // nodes of floors, as a measure of work
	start    host.File // the working folder, once it is sought
	sought   bool
	project  string // the top of the work tree that the command line starts in, once it is needed
}

func analyze(env Env, run func(*call)) (effects []event.Effect) {
	if env.Commands == nil {
		env.Commands = builtinTable()
	}
	a := &analyzer{env: env}
	c := &call{analyzer: a, state: state{dir: unknownText}}
	if env.Dir != "" {
		c.dir = path.Clean(env.Dir)
	}
	defer func() {
		switch recover() {
		case nil:
		case pastLimit{}:
			a.tooMuch()
		default:
			// A fault here must neither take the guard down nor let the command through.
			c.unseen(InternalFault, "Write it as simpler, separate commands.")
		}
		effects = a.effects
	}()
	run(c)
	return a.effects
}

// InternalFault is the Detail of the unknown effect that stands for a panic in the analysis.
const InternalFault = "the analysis of it failed"

// pastLimit is the panic that ends an analysis at once, however deep in its work it is.
type pastLimit struct{}

// spend accounts for work, and reports whether it lies shallow enough to follow.
func (a *analyzer) spend(steps int) bool {
	if a.steps += steps; a.steps > maxSteps {
		panic(pastLimit{})
	}
	if a.depth <= maxDepth {
		return true
	}
	a.tooMuch()
	return false
}

func (a *analyzer) tooMuch() {
	a.record(event.Effect{
		Class: event.Unknown, Kind: event.Program, Vague: true, Undo: event.Irreversible,
		Detail:  "it is too long or too deeply nested to follow to the end",
		Instead: "Split it into shorter commands.",
	})
}

func (a *analyzer) hurried() bool { return a.steps > hurrySteps }
