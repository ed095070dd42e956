package shell

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/handrail/handrail/event"
)

// A Command describes a program, or one of its subcommands.
//
// Several fields are selectors: space-separated lists that pick arguments.
//
//	operands   every operand after the subcommand
//	2          the second operand
//	2+         the second operand and all after it
//	last       the last operand
//	but-last   all operands except the last
//	--output   each value of that option
//	stdin      the standard input
//	=text      that text, if nothing before it was found
type Command struct {
	// Name is the program and its subcommands: "shipit db drop|reset". Each word
	// may have alternatives. Words after the first may hold *, and ** stands for
	// any number of words. The entry that matches most words applies.
	Name string `yaml:"name"`
	// Options lists the options that take a value or have several spellings:
	// "-e|--env= -n|--dry-run". An ending of =? marks a value that must be
	// attached. A subcommand inherits the options of the entries above it.
	Options string `yaml:"options,omitempty"`
	// Leading is set if options end at the first operand.
	Leading bool `yaml:"leading,omitempty"`
	// Effects are what the command does. With none, it only computes.
	Effects []Rule `yaml:"effects,omitempty"`
	// DryRun is a condition under which the command changes nothing.
	DryRun string `yaml:"dry_run,omitempty"`

	// Runs selects the words of a command that this one runs.
	Runs string `yaml:"runs,omitempty"`
	// Shell selects shell code that it runs.
	Shell string `yaml:"shell,omitempty"`
	// SQL selects SQL statements that it runs.
	SQL string `yaml:"sql,omitempty"`
	// Dir selects the folder that it changes to.
	Dir string `yaml:"dir,omitempty"`
	// Machine selects the host or container on which it runs commands.
	Machine string `yaml:"machine,omitempty"`
	// Elevates is set if it runs commands as another user.
	Elevates bool `yaml:"elevates,omitempty"`

	output output
	// handle does what cannot be declared, after the declared effects.
	handle func(*call)
	// raw is set if handle parses the arguments itself.
	raw bool
}

// An output says what a command prints.
type output uint8

const (
	printsOther   output = iota // something unrelated to its input
	printsInput                 // part of what it reads
	printsDecoded               // what it reads, transformed
	printsName                  // one word
	printsNothing               // nothing, or its handler prints
)

// A Rule is one effect of a command.
//
// When, Unless and Recursive are conditions: space-separated alternatives, each
// an option ("--force"), an option and its value ("--output=json"), a pattern for
// an operand ("prod*"), or several of these joined by "&".
type Rule struct {
	Class event.Class `yaml:"class"`
	// Kind is Object if it is left out.
	Kind event.Kind `yaml:"kind,omitempty"`
	// Target selects the resources, with one effect for each. If it is left
	// out there is one effect, on the operands taken together.
	Target string `yaml:"target,omitempty"`

	When      string `yaml:"when,omitempty"`
	Unless    string `yaml:"unless,omitempty"`
	Recursive string `yaml:"recursive,omitempty"`

	// From selects the local files whose content is written or sent, and
	// Content the text.
	From    string `yaml:"from,omitempty"`
	Content string `yaml:"content,omitempty"`

	Replaces bool        `yaml:"replaces,omitempty"`
	Reach    event.Reach `yaml:"reach,omitempty"`
	Data     event.Data  `yaml:"data,omitempty"`
	// Undo does not apply to paths, which are rated by what is on disk.
	Undo    event.Undo `yaml:"undo,omitempty"`
	Detail  string     `yaml:"detail,omitempty"`
	Instead string     `yaml:"instead,omitempty"`

	zone event.Zone
}

// A Table describes the known programs. It is safe for concurrent use.
type Table struct {
	programs map[string][]*Command
	// next is where to look for other programs.
	next func() *Table
	// extends is set if next may hold more entries for the same programs.
	extends bool
}

var builtinTable = sync.OnceValue(newBuiltinTable)

// newBuiltinTable returns a chain of tables, commonest programs first. Each is
// built on first use, since a hook is a new process that judges one command.
func newBuiltinTable() *Table {
	table := index(builtinCommands(), textCommands(), fileCommands(), wrapperCommands(), languageCommands(), gitCommands())
	table.next = sync.OnceValue(func() *Table {
		table := index(packageCommands(), networkCommands(), databaseCommands())
		table.next = sync.OnceValue(func() *Table {
			return index(forgeCommands(), containerCommands(), cloudCommands(), systemCommands(), windowsCommands())
		})
		return table
	})
	return table
}

// NewTable returns the built-in table with extra entries, which take precedence.
func NewTable(extra []Command) (*Table, error) {
	for i := range extra {
		if err := extra[i].validate(); err != nil {
			return nil, fmt.Errorf("command %d (%q): %w", i+1, extra[i].Name, err)
		}
	}
	table := index(slices.Clone(extra))
	table.next, table.extends = builtinTable, true
	for i := range extra {
		if err := table.checkOptions(&extra[i]); err != nil {
			return nil, fmt.Errorf("command %d (%q): %w", i+1, extra[i].Name, err)
		}
	}
	return table, nil
}

func index(families ...[]Command) *Table {
	table := &Table{programs: make(map[string][]*Command, 64*len(families))}
	for _, family := range families {
		// Most programs have one entry, and share the list that holds only it.
		alone := make([]*Command, len(family))
		for i := range family {
			alone[i] = &family[i]
			programs, _, _ := strings.Cut(family[i].Name, " ")
			for program := range strings.SplitSeq(programs, "|") {
				if entries := table.programs[program]; entries != nil {
					table.programs[program] = append(entries, &family[i])
				} else {
					table.programs[program] = alone[i : i+1 : i+1]
				}
			}
		}
	}
	return table
}

func (t *Table) lookup(program string) []*Command {
	entries := t.programs[program]
	switch {
	case t.next == nil, entries != nil && !t.extends:
		return entries
	case entries == nil:
		return t.next().lookup(program)
	}
	return slices.Concat(entries, t.next().lookup(program))
}

// match reports how many operands the entry's subcommand takes up, and how
// specific the entry is, which is 0 if it does not match.
func (cmd *Command) match(operands []value) (words, rank int) {
	_, rest, _ := strings.Cut(cmd.Name, " ")
	rank, skipping := 1, false
	for choices := range strings.FieldsSeq(rest) {
		if choices == "**" {
			skipping = true
			continue
		}
		for ; words < len(operands) && !matchesAny(choices, operands[words].text); words++ {
			if !skipping || words > 5 {
				return 0, 0
			}
		}
		if words == len(operands) {
			return 0, 0
		}
		words, rank, skipping = words+1, rank+1, false
	}
	return words, rank
}

// matchesAny is like [among], for choices that may hold *.
func matchesAny(choices, word string) bool {
	if !strings.Contains(choices, "*") {
		return among(word, choices)
	}
	for choice := range strings.SplitSeq(choices, "|") {
		if choice == word || strings.Contains(choice, "*") && wildcard(choice, word) {
			return true
		}
	}
	return false
}

func (cmd *Command) validate() error {
	program, _, _ := strings.Cut(cmd.Name, " ")
	if program == "" || strings.ContainsAny(program, "/*") {
		return errors.New(`name must start with a program's name, without a folder or *, as in "shipit deploy"`)
	}
	for option := range strings.FieldsSeq(cmd.Options) {
		for name := range strings.SplitSeq(strings.TrimRight(option, "=?"), "|") {
			if len(name) < 2 || name[0] != '-' || strings.ContainsAny(name, "=,") {
				return fmt.Errorf(`option %q must be written like "-n|--dry-run", or "-e|--env=" if it takes a value`, option)
			}
		}
	}
	for i, rule := range cmd.Effects {
		switch {
		case !slices.Contains(event.Classes(), rule.Class):
			return fmt.Errorf("effect %d: class must be one of %v", i+1, event.Classes())
		case rule.Kind == event.Path && rule.Target == "":
			return fmt.Errorf(`effect %d: a path needs a target, such as "operands"`, i+1)
		case rule.Kind == event.Path && rule.Undo != event.Reversible:
			return fmt.Errorf("effect %d: a path is rated by what is on disk, so leave undo out", i+1)
		}
	}
	return nil
}

// checkOptions checks the selectors of an entry against the options that it has or may inherit.
func (t *Table) checkOptions(cmd *Command) error {
	selectors := []string{cmd.Runs, cmd.Shell, cmd.SQL, cmd.Dir, cmd.Machine}
	for _, rule := range cmd.Effects {
		selectors = append(selectors, rule.Target, rule.From, rule.Content)
	}
	program, _, _ := strings.Cut(strings.ReplaceAll(cmd.Name, "|", " "), " ")
	for term := range strings.FieldsSeq(strings.Join(selectors, " ")) {
		if term[0] == '-' {
			declares := func(entry *Command) bool { return findOption([]string{entry.Options}, term).takesValue() }
			if !declares(cmd) && !slices.ContainsFunc(t.lookup(program), declares) {
				return fmt.Errorf(`%s is selected, so options must list it as "%s="`, term, term)
			}
		} else if _, _, ok := operandRange(term, 0); !ok && term != "stdin" && term[0] != '=' {
			return fmt.Errorf(`%q selects nothing: use operands, 2, 2+, last, but-last, stdin, an option or =text`, term)
		}
	}
	return nil
}
