package effects

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

// text returns the first of the named arguments that is a string with content.
func (c *call) text(names ...string) string {
	if s, ok := c.arg(names...).(string); ok {
		return s
	}
	for _, name := range names {
		if s, _ := c.args[name].(string); s != "" {
			return s
		}
	}
	return ""
}

// Values yields each string and number inside v with the key nearest to it, in a fixed order.
func Values(v any) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) { walk("", v, yield) }
}

func walk(key string, v any, yield func(key, value string) bool) bool {
	switch v := v.(type) {
	case nil, bool:
	case string:
		return strings.TrimSpace(v) == "" || yield(key, v)
	case map[string]any:
		for _, k := range slices.Sorted(maps.Keys(v)) {
			if !walk(k, v[k], yield) {
				return false
			}
		}
	case []any:
		for _, item := range v {
			if !walk(key, item, yield) {
				return false
			}
		}
	default:
		return walk(key, fmt.Sprint(v), yield)
	}
	return true
}

func valuesOf(v any) []string {
	var values []string
	for _, value := range Values(v) {
		values = append(values, value)
	}
	return values
}

// Plain reports whether v holds only the types that decoding JSON gives.
func Plain(v any) bool {
	switch v := v.(type) {
	case nil, bool, string, json.Number:
		return true
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !Plain(item) })
	case map[string]any:
		for _, item := range v {
			if !Plain(item) {
				return false
			}
		}
		return true
	}
	return false
}
