package remote

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/effects/locate"
	"github.com/handrail/handrail/internal/policy"
	"github.com/handrail/handrail/internal/secrets"
)

// This file decides what a server may learn. It is trusted to judge, and not with the client's secrets.

const homeVariable, tokenFileVariable = "HANDRAIL_HOME", "HANDRAIL_TOKEN_FILE"

var usualVariables = []string{"HOME", "USERPROFILE", "TMPDIR", homeVariable, tokenFileVariable}

// variable gives the values that the action uses, and of a secret only that it is set.
func (s *survey) variable(name string) ([]byte, error) {
	value, set := s.local.Getenv(name)
	if own, ok := s.own[name]; ok {
		return []byte(own), nil
	}
	switch {
	case !set:
		return nil, fs.ErrNotExist
	case value != "" && secrets.SecretLabel(name) != "":
		value = secrets.Masked
	case s.prompted:
		return nil, host.ErrUnavailable
	}
	return []byte(secrets.Mask(value)), nil
}

// content gives a file that bears on the action, unless it is a secret one, with its credentials masked.
func (s *survey) content(given string, limit int64) ([]byte, error) {
	name := host.Resolve(s.local, path.Clean(given), true)
	located, _ := locate.Effects(s.ctx, []event.Effect{{Class: event.Read, Kind: event.Path, Resource: given}}, s.env)
	secret := located[0].Data == event.Secret
	if s.prompted && !s.relevant(name, located[0].Zone) {
		return nil, host.ErrUnavailable
	}
	data, err := s.local.ReadFile(name, limit)
	switch {
	case err != nil:
		return nil, err
	case secret:
		return telltale(data)
	case s.verbatim || path.Base(name) == policy.ProjectFile || bytes.HasPrefix(data, []byte("DIRC\x00")): // git's index is binary, and holds only names
		return data, nil
	}
	masked := []byte(secrets.Mask(string(data)))
	if !bytes.Equal(masked, data) {
		s.blobs[blobID(data)] = blobID(masked)
	}
	return masked, nil
}

// relevant reports whether a guard could need a file that the action did not lead to.
func (s *survey) relevant(name string, zone event.Zone) bool {
	status, _ := path.Match("/proc/*/status", name)
	base := path.Base(name)
	return zone == event.Project || slices.Contains(s.named, name) ||
		status || strings.HasSuffix(name, "/etc/passwd") || strings.HasSuffix(name, "/etc/group") || base == policy.ProjectFile ||
		strings.Contains(name+"/", "/.git/") && slices.Contains([]string{".git", "HEAD", "index", "commondir", "gitdir"}, base)
}

// telltale gives only the words by which a guard sees that a file with an innocent name is secret.
func telltale(data []byte) ([]byte, error) {
	for _, mark := range []string{"PRIVATE KEY", "_auth", "AuthToken"} {
		if bytes.Contains(data, []byte(mark)) {
			return []byte(mark), nil
		}
	}
	return nil, host.ErrUnavailable
}

// reindexed returns git's index as it would be had the masked files been committed so.
// The guard looks for a file's ID there to see that it can be restored.
func (s *survey) reindexed(index []byte) []byte {
	for id, masked := range s.blobs {
		index = bytes.ReplaceAll(index, []byte(id), []byte(masked))
	}
	return index
}

func blobID(content []byte) string {
	id := sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...))
	return string(id[:])
}

// harmless reports whether a git query is one that the guard makes. Other options print content or write files.
func harmless(args []string) bool {
	if len(args) < 2 || args[0] != "status" && (args[0] != "rev-list" || args[1] != "--count" && args[1] != "--max-count=0") {
		return false
	}
	known := strings.Fields(`--porcelain -z --no-renames --untracked-files=normal --ignored=matching
		--count --max-count=0 --ignore-missing --not --branches --remotes --tags --`)
	return !slices.ContainsFunc(args[1:], func(arg string) bool {
		return !slices.Contains(known, arg) && !strings.HasPrefix(arg, "refs/") &&
			!strings.HasPrefix(arg, "--branches=") && !strings.HasPrefix(arg, "--exclude=")
	})
}
