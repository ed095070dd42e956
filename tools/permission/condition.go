package permission

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/handrail/handrail/event"
)

// A condition is a rule's compiled requirement.
type condition struct {
	program *vm.Program
	// needs are the paths of the attributes that it mentions.
	needs  [][]string
	locals []string
}

func newCondition(source string) (*condition, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errors.New(`it is empty: give a condition such as "age >= 18"`)
	}
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, err
	}
	c := &condition{}
	ast.Walk(&tree.Node, c)
	c.needs = slices.DeleteFunc(c.needs, func(path []string) bool { return slices.Contains(c.locals, path[0]) })
	options := []expr.Option{expr.AsBool()}
	for _, path := range c.needs {
		// An attribute may share its name with a built-in function, such as type or count.
		options = append(options, expr.DisableBuiltin(path[0]))
	}
	c.program, err = expr.Compile(source, options...)
	return c, err
}

// Visit collects the names in the syntax tree.
func (c *condition) Visit(node *ast.Node) {
	if declaration, ok := (*node).(*ast.VariableDeclaratorNode); ok {
		c.locals = append(c.locals, declaration.Name)
	}
	if path := pathOf(*node); path != nil {
		c.needs = append(c.needs, path)
	}
}

func pathOf(node ast.Node) []string {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return []string{n.Value}
	case *ast.MemberNode:
		if key, ok := n.Property.(*ast.StringNode); ok {
			if parent := pathOf(n.Node); parent != nil {
				return append(parent, key.Value)
			}
		}
	}
	return nil
}

// holds evaluates the condition. A missing attribute is an error, since
// as nil it would meet a condition such as `country != "XX"`.
func (c *condition) holds(user event.User) (bool, error) {
	env := plain(user.Attrs).(map[string]any)
	for key, value := range map[string]string{"name": user.Name, "role": user.Role} {
		if value != "" {
			env[key] = value
		}
	}
	for _, path := range c.needs {
		var value any = env
		for _, key := range path {
			parent, _ := value.(map[string]any)
			value = parent[key]
		}
		if value == nil {
			return false, fmt.Errorf("the user's %s is not known", strings.Join(path, "."))
		}
	}
	out, err := expr.Run(c.program, env)
	holds, isBool := out.(bool)
	if err != nil || !isBool {
		// The library's own message may quote the attribute's value.
		return false, errors.New("an attribute of the user is not of the type that the rule expects")
	}
	return holds, nil
}

// plain copies a JSON value, with its numbers in a form that conditions can compare.
func plain(value any) any {
	switch v := value.(type) {
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return int(n)
		}
		if f, err := v.Float64(); err == nil {
			return f
		}
		return nil
	case map[string]any:
		copied := make(map[string]any, len(v))
		for key, item := range v {
			copied[key] = plain(item)
		}
		return copied
	case []any:
		copied := make([]any, len(v))
		for i, item := range v {
			copied[i] = plain(item)
		}
		return copied
	}
	return value
}
