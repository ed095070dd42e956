package mcp

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// defaultName names a server for what it runs, and tells it from others by a digest of all that starts it.
func defaultName(opts *Options) string {
	if opts.URL != nil {
		// The query is left out, since it may hold a key that changes.
		return plainName(opts.URL.Hostname()) + "-" + digest([]byte(opts.URL.Host + opts.URL.Path))[:6]
	}
	var label string
	identity := slices.Clone(opts.Command)
	for i, arg := range identity {
		if _, err := os.Stat(arg); err == nil {
			identity[i], _ = filepath.Abs(arg) // `node server.js` is another server in each folder
		}
		if label == "" && !strings.HasPrefix(arg, "-") && !strings.ContainsAny(arg, "= ") && !strings.Contains(arg, "://") && !isLauncher(arg) {
			label = programName(identity[i])
		}
	}
	return cmp.Or(plainName(label), "server") + "-" + digest(encode(identity))[:6]
}

// programName shortens a program, script or package to its telling part.
func programName(name string) string {
	parts := strings.Split(filepath.ToSlash(name), "/")
	for _, part := range slices.Backward(parts) {
		part, _, _ = strings.Cut(part, "@")
		if part = strings.TrimSuffix(part, path.Ext(part)); !slices.Contains([]string{"", "index", "main", "cli", "server", "dist", "build", "src", "bin"}, part) {
			return part
		}
	}
	return ""
}

// isLauncher reports whether a program, or a word after one, only starts another.
func isLauncher(program string) bool {
	name := strings.TrimRight(strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe"), "0123456789.")
	return isWrapper(name) || slices.Contains(strings.Fields("node bun deno python java ruby docker podman run exec"), name)
}

// plainName keeps what is safe in a command line.
func plainName(name string) string {
	const longest = 32
	name = strings.Map(func(r rune) rune {
		if !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789._-", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
	return strings.TrimLeft(name[:min(len(name), longest)], "-")
}
