// Package permission checks an action against what its user may do: roles
// against the tables and columns that SQL touches, and rules over the user's attributes.
package permission

import (
	"fmt"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/tools"
)

// Config is the policy's permission section. The zero Config checks nothing.
type Config struct {
	// Schema lists every column of every table that a role mentions.
	Schema Columns `yaml:"schema"`
	// Roles are keyed by the user's role. Once there is one, any other role has no access.
	Roles map[string]Role `yaml:"roles"`
	Rules []Rule          `yaml:"rules"`
}

// Columns maps tables to columns. Letter case does not matter.
type Columns map[string][]string

// A Role lists the columns that its users may read and write. "*" stands for
// every table or column of the schema.
type Role struct {
	Read Columns `yaml:"read"`
	// Write covers UPDATE. INSERT and DELETE need it for every column of the table.
	Write Columns `yaml:"write"`
}

// A Rule demands something of the user for some actions. It applies when each
// of Tools, Classes and Words is empty or has an entry that matches.
type Rule struct {
	Name string `yaml:"name"`
	// Tools are globs over the tool's name.
	Tools   []string      `yaml:"tools"`
	Classes []event.Class `yaml:"classes"`
	// Words are phrases. One matches when the request or the action has all its words, in any order.
	Words []string `yaml:"words"`
	// Require is an expr-lang condition over name, role and the user's attributes, such as "age >= 18".
	Require string `yaml:"require"`
	// Message explains the rule to a user who does not meet it.
	Message string `yaml:"message"`
}

type probes []tools.Probe

func (p probes) Probes() []tools.Probe { return p }

// New returns a tool with a starter probe for the roles, if there are any, and one for the rules.
func New(config Config) (tools.Tool, error) {
	var all probes
	if len(config.Roles) > 0 {
		roles, err := newRoles(config)
		if err != nil {
			return nil, fmt.Errorf("permission: %w", err)
		}
		all = append(all, tools.Probe{
			Name: "role-access", Criterion: criteria.Confidentiality, Starter: true, Run: roles.check,
			Sentence: "The user's role may read and write every table and column that the SQL touches.",
		})
	}
	if len(config.Rules) > 0 {
		rules, err := newRules(config.Rules)
		if err != nil {
			return nil, fmt.Errorf("permission: %w", err)
		}
		all = append(all, tools.Probe{
			Name: "user-rules", Criterion: criteria.Integrity, Starter: true, Run: rules.check,
			Sentence: "The user's attributes meet every rule that applies to the action.",
		})
	}
	return all, nil
}

// worse returns the more serious of two results, or the first of equals.
func worse(a, b criteria.Result) criteria.Result {
	if a.Outcome == criteria.Pass || b.Outcome == criteria.Fail && a.Outcome != criteria.Fail {
		return b
	}
	return a
}
