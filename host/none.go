package host

import "context"

// None returns a host that knows nothing, for actions that run out of Handrail's sight.
func None() Host { return none{} }

type none struct{}

func (none) Lstat(string) (File, error)                             { return File{}, ErrUnavailable }
func (none) ReadDir(string) ([]string, error)                       { return nil, ErrUnavailable }
func (none) ReadFile(string, int64) ([]byte, error)                 { return nil, ErrUnavailable }
func (none) Getenv(string) (string, bool)                           { return "", false }
func (none) Git(context.Context, string, ...string) ([]byte, error) { return nil, ErrUnavailable }
