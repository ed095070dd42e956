// Package enum parses the names of enumerations, in any letter case.
package enum

import (
	"fmt"
	"slices"
	"strings"
)

// An Error is a name that an enumeration lacks.
type Error struct {
	Got   string
	Names []string
}

func (e *Error) Error() string { return fmt.Sprintf("%.40q is not one of %v", e.Got, e.Names) }

// Name sets dst to the one of names that text is.
func Name[T ~string](dst *T, names []T, text []byte) error {
	name := T(strings.ToLower(strings.TrimSpace(string(text))))
	if slices.Contains(names, name) {
		*dst = name
		return nil
	}
	err := &Error{Got: string(text)}
	for _, name := range names {
		err.Names = append(err.Names, string(name))
	}
	return err
}

// Index sets dst to the place of text among names.
func Index[T ~uint8](dst *T, names []string, text []byte) error {
	var name string
	if err := Name(&name, names, text); err != nil {
		return err
	}
	*dst = T(slices.Index(names, name))
	return nil
}
