package mcp

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/door"
)

// servedFolders returns the folders that a command ends with, as a file server's does.
func servedFolders(command []string) (dirs []string) {
	for i := len(command) - 1; i > 0 && !isLauncher(command[i-1]); i-- {
		name := command[i]
		if home, err := os.UserHomeDir(); err == nil && (name == "~" || strings.HasPrefix(name, "~/")) {
			name = home + name[1:]
		}
		if info, err := os.Stat(name); err != nil || !info.IsDir() {
			break
		}
		if dir, err := filepath.Abs(name); err == nil {
			dirs = slices.Insert(dirs, 0, dir)
		}
	}
	return dirs
}

// learnRoots notes the folders in the client's answer to roots/list.
func (r *relay) learnRoots(result door.Object) {
	var roots []string
	for _, root := range elements(result["roots"]) {
		if uri := text(member(root, "uri")); strings.HasPrefix(uri, "file:") {
			roots = append(roots, filePath(uri))
		}
	}
	if roots != nil {
		r.mu.Lock()
		r.roots = roots
		r.mu.Unlock()
	}
}

// folders returns those that the person gave the server. It resolves a relative path against the first.
func (r *relay) folders() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.opts.Dirs != nil:
		return r.opts.Dirs
	case r.roots != nil:
		return r.roots
	}
	return r.served
}

// place makes the server's folders part of the session's project, and returns the one that a call works in.
func (r *relay) place(ctx context.Context) (dir string, err error) {
	folders := r.folders()
	if len(folders) == 0 {
		return "", nil
	}
	key := string(encode(folders))
	if _, done := r.session.placed.get(key); done {
		return folders[0], nil
	}
	// Our own folder goes first, since it is the project whose policy applies.
	var events []event.Event
	for _, dir := range append([]string{"."}, folders...) {
		if dir, err = filepath.Abs(dir); err != nil {
			return "", err
		}
		id := "folder-" + digest([]byte(dir))[:8]
		events = append(events, event.Event{Type: event.Message, Session: r.session.id, ID: id, Server: r.opts.Name, Cwd: dir})
	}
	if err := r.observeWith(ctx, events, ""); err != nil {
		return "", err
	}
	r.session.placed.add(key, true)
	return folders[0], nil
}
