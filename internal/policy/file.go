package policy

import (
	"bytes"
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/handrail/handrail/internal/english"
)

// A file is a policy's YAML, kept to say where an error is.
type file struct {
	name string
	// subject is what to call the file's top level.
	subject string
	root    *yaml.Node
	size    int
}

func (f *file) decode(text []byte, into any) error {
	if len(text) == 0 {
		return nil
	}
	if len(text) > MaxSize {
		return fmt.Errorf("%s: larger than the limit of %d MiB", f.name, MaxSize>>20)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var doc, next yaml.Node
	if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%s: %w%s", f.name, err, likelyCause(text))
	}
	if err := decoder.Decode(&next); err == nil && next.Content[0].Tag != "!!null" {
		return f.errorf(&next, "a second document starts here; remove the --- above it")
	} else if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	f.root = doc.Content[0]
	if err := f.measure(f.root, 0); err != nil {
		return err
	}
	if err := f.conform(f.root, reflect.TypeOf(into).Elem(), cmp.Or(f.subject, "the policy")); err != nil {
		return err
	}
	if err := f.root.Decode(into); err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return nil
}

// likelyCause names what pasted text often brings into a file that does not parse.
func likelyCause(text []byte) string {
	number := 0
	for line := range strings.Lines(string(text)) {
		switch number++; {
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			return fmt.Sprintf("; line %d is indented with a tab, where YAML takes only spaces", number)
		case strings.Contains(line, ":\u00a0"):
			return fmt.Sprintf("; line %d has a no-break space after its colon, so type a plain one", number)
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf("; remove the Markdown fence on line %d", number)
		}
	}
	return ""
}

// conform checks a node against the type that it will fill. The decoder would
// catch the same faults, but says nothing of how to mend them.
func (f *file) conform(n *yaml.Node, t reflect.Type, key string) error {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if n.Tag == "!!null" && t.Kind() != reflect.Slice {
		return nil
	}
	value := reflect.New(t).Interface()
	if text, ok := value.(encoding.TextUnmarshaler); ok && n.Kind == yaml.ScalarNode {
		if err := text.UnmarshalText([]byte(n.Value)); err != nil {
			return f.errorf(n, "%s: %w", key, err)
		}
		return nil
	} else if ok {
		return f.errorf(n, "%s takes a single word; write no space after a colon in it", key)
	}
	var errs []error
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		if n.Kind != yaml.MappingNode {
			return f.errorf(n, `%s takes "key: value" lines, indented under it`, key)
		}
		for pair := range slices.Chunk(n.Content, 2) {
			errs = append(errs, f.conformEntry(pair[0], pair[1], t, key))
		}
	case reflect.Slice, reflect.Array:
		switch {
		case len(n.Content) == 0 && (n.Kind == yaml.SequenceNode || n.Tag == "!!null"):
			if key == `"classes"` || key == `"resources"` || key == `"data"` || key == `"tools"` && t.Elem().Kind() == reflect.String {
				return f.errorf(n, "%s is empty, which could mean all or none; list some, or remove the key to mean all", key)
			}
		case n.Kind != yaml.SequenceNode:
			return f.errorf(n, `%s takes a list; write it as [a, b], or start each item with "- "`, key)
		case t.Kind() == reflect.Array && len(n.Content) != t.Len():
			return f.errorf(n, "%s takes exactly %d items", key, t.Len())
		}
		for _, item := range n.Content {
			errs = append(errs, f.conform(item, t.Elem(), "an item of "+key))
		}
	default:
		if n.Decode(value) != nil {
			return f.errorf(n, "%s takes %s", key, describe(t))
		}
	}
	return firstFaults(errs...)
}

func (f *file) conformEntry(key, value *yaml.Node, parent reflect.Type, parentKey string) error {
	quoted := fmt.Sprintf("%.80q", key.Value)
	switch {
	case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
		return f.conform(value, reflect.SliceOf(parent), parentKey)
	case key.Tag == "!!merge":
		return f.conform(value, parent, parentKey)
	case parent.Kind() == reflect.Map:
		return f.conform(value, parent.Elem(), "the entry "+quoted)
	}
	fields := keysOf(parent)
	if field, ok := fields[key.Value]; ok {
		return f.conform(value, field.Type, quoted)
	}
	known := slices.Sorted(maps.Keys(fields))
	typed := strings.ToLower(quoted[1 : len(quoted)-1])
	nearest := slices.MinFunc(known, func(a, b string) int { return english.Distance(typed, a) - english.Distance(typed, b) })
	if english.Distance(typed, nearest) <= max(1, len(nearest)/3) {
		return f.errorf(key, "unknown key %s in %s; did you mean %q?", quoted, parentKey, nearest)
	}
	return f.errorf(key, "unknown key %s in %s, which takes: %s", quoted, parentKey, strings.Join(known, ", "))
}

// keysOf returns a struct's fields by their keys in YAML.
func keysOf(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range t.Fields() {
		if name, option, _ := strings.Cut(field.Tag.Get("yaml"), ","); option == "inline" {
			maps.Copy(fields, keysOf(field.Type))
		} else if name != "" && name != "-" {
			fields[name] = field
		}
	}
	return fields
}

func describe(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.String:
		return "text; put it in quotes"
	case t.Kind() == reflect.Float64:
		return "a number, such as 0.5"
	}
	return "a whole number"
}

func (f *file) errorf(n *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s: line %d: %w", f.name, n.Line, fmt.Errorf(format, args...))
}

// errorAt gives err, if there is one, the line that a path of keys and indexes leads to.
func (f *file) errorAt(err error, path ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: line %d: %w", f.name, f.line(path...), err)
}

// line returns the line of the last step of path that exists, or 0.
func (f *file) line(path ...any) (line int) {
	n := f.root
	for _, step := range path {
		if n == nil {
			break
		}
		parent := n
		n = nil
		for i, child := range parent.Content {
			if parent.Kind == yaml.MappingNode && i%2 == 0 && child.Value == step {
				n, line = parent.Content[i+1], child.Line
			} else if parent.Kind == yaml.SequenceNode && i == step {
				n, line = child, child.Line
			}
		}
	}
	return line
}
