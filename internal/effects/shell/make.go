package shell

import (
	"maps"
	"strings"

	"github.com/handrail/handrail/event"
)

// A makefile is the explicit rules and the variables of one. Both sides of a
// conditional count; included files and pattern rules are not followed.
type makefile struct {
	*call
	variables map[string]string
	rules     map[string]*makeRule
	goal      string // the default target
}

type makeRule struct {
	prerequisites, recipe []string
	followed              bool
}

// runMake follows the recipes of the targets that make is given.
func runMake(c *call) {
	m := makefile{call: c.fork(), variables: map[string]string{}, rules: map[string]*makeRule{}}
	m.inFile, m.captured = true, false
	var goals []string
	for _, operand := range c.operands {
		if name, text, ok := strings.Cut(operand.text, "="); ok {
			m.variables[name] = text
		} else {
			goals = append(goals, operand.text)
		}
	}
	names := c.pick("-f")
	if names == nil {
		names = literals([]string{"GNUmakefile", "makefile", "Makefile"})
	}
	for _, name := range names {
		if code := c.load(name); !code.blank() && c.enter("make "+c.absolute(name.text)+" "+strings.Join(goals, " ")) {
			c.emit(event.Effect{Class: event.Execute, Kind: event.Program, Resource: c.absolute(name.text), Content: code.content()})
			m.parse(code.text)
			start := len(c.effects)
			if goals == nil {
				goals = []string{m.goal}
			}
			for _, goal := range goals {
				m.build(goal)
			}
			c.dropSince(start, m.routine)
			c.exit()
			return
		}
	}
}

// routine reports whether an effect is what every build does: it replaces or
// removes single files in its own folder, or files whose names it computes.
func (m *makefile) routine(e event.Effect) bool {
	if e.Kind != event.Path || e.Class != event.Write && e.Class != event.Delete {
		return false
	}
	rest, inside := strings.CutPrefix(e.Resource, m.dir+"/")
	return e.Resource == "" || e.Resource[0] == '*' || inside && rest[0] != '.' && rest != "*" && !m.wasFolder(e.Resource)
}

func (m *makefile) parse(text string) {
	given := maps.Clone(m.variables) // the command line overrides the file
	var current []*makeRule
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(text)) {
		if command, ok := strings.CutPrefix(line, "\t"); ok {
			for _, rule := range current {
				rule.recipe = append(rule.recipe, command)
			}
			m.steps += len(current) >> 4
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		head, tail, isRule := strings.Cut(line, ":")
		if name, text, ok := strings.Cut(line, "="); ok && !strings.Contains(strings.TrimRight(name, ":"), ":") {
			operator := name[len(strings.TrimRight(name, ":?+!")):]
			if words := strings.Fields(strings.TrimSuffix(name, operator)); len(words) > 0 && given[words[len(words)-1]] == "" {
				m.assign(words[len(words)-1], operator, strings.TrimSpace(text))
			}
		} else if isRule {
			current = m.addRules(strings.Fields(m.expand(head, "", 0)), strings.TrimPrefix(tail, ":"))
		}
	}
}

func (m *makefile) assign(name, operator, text string) {
	old, set := m.variables[name]
	switch {
	case operator == "?" && set, !m.spend(len(old) >> 10):
	case operator == "!":
		m.variables[name] = something
	case operator == "+":
		m.variables[name] = old + " " + text
	case strings.HasPrefix(operator, ":"):
		m.variables[name] = strings.ReplaceAll(m.expand(text, "", 0), "$", "$$")
	default:
		m.variables[name] = text
	}
}

func (m *makefile) addRules(targets []string, tail string) (rules []*makeRule) {
	prerequisites, command, _ := strings.Cut(tail, ";")
	needs := strings.Fields(m.expand(prerequisites, "", 0))
	for _, target := range targets[:min(len(targets), maxItems)] {
		if m.rules[target] == nil {
			m.rules[target] = &makeRule{}
		}
		if m.goal == "" && target[0] != '.' && !strings.Contains(target, "%") {
			m.goal = target
		}
		rule := m.rules[target]
		rule.prerequisites, rule.recipe = append(rule.prerequisites, needs...), append(rule.recipe, command)
		rules = append(rules, rule)
	}
	return rules
}

func (m *makefile) build(target string) {
	// A worklist, since chains of prerequisites may be deeper than code may nest.
	for pending := []string{target}; len(pending) > 0 && !m.hurried(); pending = pending[1:] {
		rule := m.rules[pending[0]]
		if rule == nil || rule.followed {
			continue
		}
		rule.followed, pending = true, append(pending, rule.prerequisites...)
		for _, command := range rule.recipe {
			if command = strings.TrimLeft(m.expand(command, pending[0], 0), "@-+ \t\r\n"); command != "" {
				m.subshell(literal(command), nil)
			}
		}
	}
}

// expand replaces the references in a text. What a function returns is unknown, but not empty.
func (m *makefile) expand(text, target string, depth int) string {
	var out strings.Builder
	for {
		before, after, _ := strings.Cut(text, "$")
		out.WriteString(before)
		if after == "" {
			return out.String()
		}
		if m.steps += 1 + len(before)>>8; depth > 8 || m.hurried() {
			return out.String() + something
		}
		var name string
		name, text = cutReference(after)
		switch body, defined := m.variables[name]; {
		case defined:
			m.steps += len(body) >> 8
			out.WriteString(m.expand(body, target, depth+1))
		case name == "$":
			out.WriteByte('$')
		case name == "@":
			out.WriteString(target)
		case name == "RM":
			out.WriteString("rm -f")
		case name == "MAKE":
			out.WriteString("make")
		case name == "CURDIR", name == "shell pwd":
			out.WriteString(m.dir)
		case m.scalar(name).known():
			out.WriteString(m.scalar(name).text)
		default:
			out.WriteString(something)
		}
	}
}

// cutReference splits what follows a "$" into the name that it refers to and the rest.
func cutReference(text string) (name, rest string) {
	if text[0] != '(' && text[0] != '{' {
		return text[:1], text[1:]
	}
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '(', '{':
			depth++
		case ')', '}':
			if depth--; depth == 0 {
				return text[1:i], text[i+1:]
			}
		}
	}
	return text, ""
}
