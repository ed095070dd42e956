package mcp

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
)

// An ancestor is a process above this one.
type ancestor struct {
	parent int
	// started tells it from an earlier process with its ID.
	started string
	// wrapper is set if it stands between the client and us.
	wrapper bool
}

// clientSession names a session after the client's process, so that all the
// gateways that it starts agree on it without speaking, and it ends with the client.
func clientSession() string {
	const deepest = 16
	machine, _ := os.Hostname()
	pid := os.Getppid()
	p, err := ancestorOf(pid)
	for depth := 0; err == nil && p.wrapper && p.parent > 1 && depth < deepest; depth++ {
		above, err := ancestorOf(p.parent)
		if err != nil {
			break
		}
		pid, p = p.parent, above
	}
	if err != nil {
		// By its ID alone, a later client could inherit this one's session.
		return "mcp-" + strings.ToLower(rand.Text()[:12])
	}
	return "mcp-" + digest(fmt.Append(nil, machine, " ", pid, " ", p.started))[:12]
}

// isWrapper reports whether a program is one that clients start their servers through.
func isWrapper(program string) bool {
	name, _, _ := strings.Cut(strings.TrimSuffix(strings.ToLower(program), ".exe"), " ")
	return slices.Contains(strings.Fields("sh bash dash zsh fish cmd powershell pwsh env sudo timeout go npm npx pnpm bunx uv uvx pipx disclaimer"), name)
}
