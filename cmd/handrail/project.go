package main

import (
	"os"
	"path/filepath"

	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/effects/locate"
)

// projectRoots returns the project that the current folder belongs to.
func projectRoots() ([]string, error) {
	dir, err := os.Getwd()
	return locate.Project(host.Local(), filepath.ToSlash(dir)), err
}

// projectFolder returns the root of the project that this folder belongs to, or "".
func projectFolder() (string, error) {
	roots, err := projectRoots()
	if len(roots) == 0 {
		return "", err
	}
	return filepath.FromSlash(roots[0]), err
}
