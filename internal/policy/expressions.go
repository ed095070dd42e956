package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	exprfile "github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"
	"go.yaml.in/yaml/v4"

	"github.com/handrail/handrail/event"
)

// facts are what an expression sees.
type facts struct {
	Tool  string         `expr:"tool"`
	Agent string         `expr:"agent"`
	Args  map[string]any `expr:"args"`
	User  map[string]any `expr:"user"`
	// Results returns a tool's structured results, newest first.
	Results func(tool string) []any `expr:"results"`
	// Record returns the newest object in them whose field has a value.
	Record func(tool, field string, value any) (map[string]any, error) `expr:"record"`
}

func compile(key, text string, isCondition bool) (*vm.Program, error) {
	if strings.TrimSpace(text) == "" {
		return nil, fmt.Errorf("%q is missing", key)
	}
	if len(text) > maxExpression {
		return nil, fmt.Errorf("%q is longer than the limit of %d KiB", key, maxExpression>>10)
	}
	options := []expr.Option{expr.Env(facts{})}
	if isCondition {
		options = append(options, expr.AsBool())
	}
	program, err := expr.Compile(text, options...)
	if err != nil {
		return nil, fmt.Errorf("%q: %w; an expression sees tool, agent, args, user, results() and record()", key, oneLine(err))
	}
	return program, nil
}

func (f *facts) run(program *vm.Program) (any, error) {
	v, err := expr.Run(program, *f)
	return v, oneLine(err)
}

func oneLine(err error) error {
	if e, ok := errors.AsType[*exprfile.Error](err); ok {
		return errors.New(e.Message)
	}
	return err
}

func factsOf(step *event.Step, results func(tool string) []string) *facts {
	f := &facts{Tool: step.Action.Tool, Agent: step.Action.Agent, User: map[string]any{}}
	f.Args, _ = withNumbers(map[string]any(step.Action.Args)).(map[string]any)
	maps.Copy(f.User, step.User.Attrs)
	f.User["name"], f.User["role"] = step.User.Name, step.User.Role
	f.Results = func(tool string) (values []any) {
		for _, text := range results(tool) {
			if v := structured(text); v != nil {
				values = append(values, v)
			}
		}
		return values
	}
	f.Record = func(tool, field string, value any) (map[string]any, error) {
		if found := search(f.Results(tool), field, canonical(value)); found != nil && value != nil {
			return found, nil
		}
		return nil, fmt.Errorf("no result of %s has the %s %.60q", tool, field, canonical(value))
	}
	return f
}

// structured parses a result as JSON, or else as YAML, which also reads most Python literals. Plain text gives nil.
func structured(text string) any {
	var wrapped event.Args
	if wrapped.UnmarshalJSON([]byte(`{"v":`+text+`}`)) == nil && len(wrapped) == 1 {
		return withNumbers(wrapped["v"])
	}
	var v any
	if err := yaml.Unmarshal([]byte(text), &v); err != nil {
		return nil
	} else if _, plain := v.(string); plain {
		return nil
	}
	return v
}

// canonical makes 7, 7.0, "7" and " 7" the same key, as the tool behind them would.
func canonical(v any) string {
	if f, ok := v.(float64); ok {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return strings.ToLower(strings.TrimSpace(fmt.Sprint(v)))
}

func search(v any, field, value string) map[string]any {
	var children []any
	switch v := v.(type) {
	case []any:
		children = v
	case map[string]any:
		if own, ok := v[field]; ok && canonical(own) == value {
			return v
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			children = append(children, v[key])
		}
	}
	for _, child := range children {
		if found := search(child, field, value); found != nil {
			return found
		}
	}
	return nil
}

// withNumbers returns a copy of a JSON value whose numbers can be compared.
func withNumbers(v any) any {
	switch v := v.(type) {
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return int(n)
		}
		n, _ := v.Float64() // out of range gives infinity
		return n
	case []any:
		items := make([]any, len(v))
		for i := range v {
			items[i] = withNumbers(v[i])
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, item := range v {
			fields[key] = withNumbers(item)
		}
		return fields
	}
	return v
}
