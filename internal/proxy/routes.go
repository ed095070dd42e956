package proxy

import (
	"net/http"
	"path"
	"slices"
	"strings"
)

// A route is where a request goes. It has a dialect if its response is judged.
type route struct {
	provider, path string
	dialect        dialect
}

// routeOf reports whether a request may go upstream. Routes that could hand over
// a tool call unjudged, such as stored responses, batches and threads, may not,
// and so neither may one that is not known.
func routeOf(r *http.Request) (route, bool) {
	provider, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	// Some clients want /v1 in their base URL and others add it, so it may come twice.
	name := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(rest, "v1/"), "v1/"), "/")
	to := route{provider: provider, path: "/" + name}
	// Servers differ in how they tidy a path, so only a tidy one can be known to mean what it says.
	if path.Clean(to.path) != to.path || strings.ContainsAny(name, `\%;`) || r.Header.Get("Upgrade") != "" && r.Header.Get("Upgrade") != "h2c" {
		return to, false
	}
	if provider == "anthropic" {
		to.path = "/v1" + to.path
	}
	switch r.Method + " " + provider + " " + name {
	case "POST openai chat/completions":
		to.dialect = chat{}
	case "POST openai responses", "POST openai responses/compact":
		to.dialect = responses{}
	case "POST anthropic messages":
		to.dialect = messages{}
	case "POST openai responses/input_tokens", "POST openai completions", "POST openai conversations",
		"POST anthropic messages/count_tokens", "POST anthropic complete":
	default:
		group, _, _ := strings.Cut(name, "/")
		const harmless = "models embeddings moderations images audio videos files uploads vector_stores containers skills"
		mayBeBatch := provider == "openai" && group == "files" && strings.EqualFold(path.Base(name), "content")
		deletes := r.Method == http.MethodDelete && !strings.Contains(name, "/items")
		return to, deletes && slices.Contains([]string{"responses", "chat", "conversations"}, group) || slices.Contains(strings.Fields(harmless), group) && !mayBeBatch
	}
	return to, true
}
