package osenv

import (
	"context"
	"strings"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/effects/locate"
	"github.com/handrail/handrail/tools/internal/verdict"
)

var sharedBranches = []string{"main", "master", "trunk", "develop", "development", "stable", "prod", "production", "release", "release/*", "release-*"}

func (machine) sharedHistoryKept(_ *event.Step, e *event.Effect) criteria.Result {
	if e.Class != event.Delete || e.Kind != event.RemoteBranch {
		return verdict.Pass()
	}
	if _, branch, _ := strings.Cut(e.Resource, "/"); matchesAny(sharedBranches, branch) || e.Reach != event.One {
		return verdict.Ask("This would discard commits of %s, on which other people build. Push to a new branch, or undo them with git revert.", e.Resource)
	}
	return verdict.Pass()
}

func (m machine) workCommitted(ctx context.Context, q question) criteria.Result {
	if _, err := m.host.Lstat(q.path); err != nil {
		return m.byExistence(q.path, verdict.Pass(), verdict.Pass())
	}
	root := locate.Repository(m.host, q.path)
	if root == "" {
		return verdict.Ask("%s is not under version control. Keep a copy first.", q.path)
	}
	for _, kind := range []event.Kind{event.Changes, event.Untracked} {
		if e := m.suppose(ctx, event.Effect{Class: event.Delete, Kind: kind, Resource: q.path, Dir: root}, root); e.Consequential() {
			return verdict.Ask("Work in %s could be lost: %s. %s", q.path, e.Detail, e.Instead)
		}
	}
	return verdict.Pass()
}

func (m machine) workPushed(ctx context.Context, q question) criteria.Result {
	root := locate.Repository(m.host, q.path)
	if root == "" {
		return m.byExistence(q.path, verdict.Ask("%s is not under version control. Keep a copy first.", q.path), verdict.Pass())
	}
	out, err := m.host.Git(ctx, root, "rev-list", "--count", "--branches", "--not", "--remotes", "--")
	if err != nil {
		return uninspected(root, err)
	}
	if count := strings.TrimSpace(string(out)); count != "0" {
		return verdict.Ask("%s has commits (%s) that are on no remote. Push them first.", root, count)
	}
	return verdict.Pass()
}
