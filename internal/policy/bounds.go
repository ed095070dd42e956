package policy

import (
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"
)

// Limits on a policy, which may come from anyone's repository. They lie far above real use.
const (
	MaxSize = 1 << 20 // bytes, also once its aliases are written out

	maxNesting      = 32       // lists and mappings in one another
	maxItems        = 2000     // items in a list, or keys in a mapping
	maxExpression   = 16 << 10 // bytes
	maxAlternatives = 1000     // spellings that a glob's braces stand for
	maxFaults       = 20       // errors shown
)

// measure adds up the size of a node with its aliases written out, and refuses one that passes a limit.
func (f *file) measure(n *yaml.Node, depth int) error {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	items := len(n.Content)
	if n.Kind == yaml.MappingNode {
		items /= 2
	}
	switch f.size += 1 + len(n.Value); {
	case f.size > MaxSize:
		return f.errorf(n, "larger than the limit of %d MiB once its aliases are written out", MaxSize>>20)
	case depth > maxNesting:
		return f.errorf(n, "nested more than %d deep, or in itself", maxNesting)
	case items > maxItems:
		return f.errorf(n, "more than %d items or keys in one place", maxItems)
	}
	for _, child := range n.Content {
		if err := f.measure(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// alternatives returns roughly how many spellings a glob has, each of which a match may try.
func alternatives(glob string) float64 {
	total, inGroup := 1.0, 1.0
	for _, r := range glob {
		switch r {
		case ',':
			inGroup++
		case '{', '}':
			total, inGroup = total*inGroup, 1
		}
	}
	return total
}

// firstFaults joins errors, and leaves out those past what anyone would read.
func firstFaults(errs ...error) error {
	var all faults
	for _, err := range errs {
		if inner, ok := err.(faults); ok { //nolint:errorlint // a wrapped list stays one fault
			all = append(all, inner...)
		} else if err != nil {
			all = append(all, err)
		}
	}
	if len(all) == 0 {
		return nil
	}
	return all
}

type faults []error

func (f faults) Unwrap() []error { return f }

func (f faults) Error() string {
	shown := slices.Clip(f[:min(len(f), maxFaults)])
	if len(f) > maxFaults {
		shown = append(shown, fmt.Errorf("and %d more", len(f)-maxFaults))
	}
	return errors.Join(shown...).Error()
}
