package mcp

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// disambiguate keeps a server that ignores the case of keys from reading other
// arguments than the guard does. It refuses keys that could be taken for each
// other, or for a property of the schema, which takes knowing that schema.
func disambiguate(args, schema object, top bool) error {
	properties, _ := schema["properties"].(object)
	// Here keys are data, as in a set of variables, and no server binds them to fields.
	isMap := !top && len(properties) == 0 && schema["type"] == "object"
	taken := make(map[string]string, len(args))
	for name := range properties {
		taken[fold(name)] = name
	}
	for _, key := range slices.Sorted(maps.Keys(args)) {
		property, declared := properties[key].(object)
		if err := disambiguateIn(args[key], property); err != nil {
			return err
		}
		if declared || isMap {
			continue
		}
		folded := fold(key)
		if other, ok := taken[folded]; ok && other != key && !reflect.DeepEqual(args[key], args[other]) {
			return fmt.Errorf("the argument %.40q could be taken for %.40q", key, other)
		}
		taken[folded] = key
	}
	return nil
}

func disambiguateIn(v any, schema object) error {
	switch v := v.(type) {
	case object:
		return disambiguate(v, schema, false)
	case []any:
		items, _ := schema["items"].(object)
		for _, item := range v {
			if err := disambiguateIn(item, items); err != nil {
				return err
			}
		}
	}
	return nil
}

// fold goes through upper case, to take in the long s and the dotless i.
func fold(key string) string { return strings.ToLower(strings.ToUpper(key)) }
