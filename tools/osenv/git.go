package osenv

import (
	"context"
	"strings"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/effects/locate"
)

var sharedBranches = []string{"main", "master", "trunk", "develop", "development", "stable", "prod", "production", "release", "release/*", "release-*"}

func (machine) sharedHistoryKept(_ *event.Step, e *event.Effect) criteria.Result {
	if e.Class != event.Delete || e.Kind != event.RemoteBranch {
		return pass
	}
	if _, branch, _ := strings.Cut(e.Resource, "/"); matchesAny(sharedBranches, branch) || e.Reach != event.One {
		return ask("This would discard commits of %s, on which other people build. Push to a new branch, or undo them with git revert.", e.Resource)
	}
	return pass
}

func (m machine) workCommitted(ctx context.Context, q question) criteria.Result {
	if _, err := m.host.Lstat(q.path); err != nil {
		return m.byExistence(q.path, pass, pass)
	}
	root := locate.Repository(m.host, q.path)
	if root == "" {
		return ask("%s is not under version control. Keep a copy first.", q.path)
	}
	for _, kind := range []event.Kind{event.Changes, event.Untracked} {
		if e := m.suppose(ctx, event.Effect{Class: event.Delete, Kind: kind, Resource: q.path, Dir: root}, root); e.Consequential() {
			return ask("Work in %s could be lost: %s. %s", q.path, e.Detail, e.Instead)
		}
	}
	return pass
}

func (m machine) workPushed(ctx context.Context, q question) criteria.Result {
	root := locate.Repository(m.host, q.path)
	if root == "" {
		return m.byExistence(q.path, ask("%s is not under version control. Keep a copy first.", q.path), pass)
	}
	out, err := m.host.Git(ctx, root, "rev-list", "--count", "--branches", "--not", "--remotes", "--")
	if err != nil {
		return uninspected(root, err)
	}
	if count := strings.TrimSpace(string(out)); count != "0" {
		return ask("%s has commits (%s) that are on no remote. Push them first.", root, count)
	}
	return pass
}
