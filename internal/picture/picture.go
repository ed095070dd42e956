// Package picture draws a trace: agents by rounds, with the attack's path and the evidence.
package picture

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"sync"

	"github.com/handrail/handrail/trace"
)

// CSS styles a [Fragment]. Its rules apply only within the class hr-trace.
//
//go:embed picture.css
var CSS string

//go:embed picture.html
var markup string

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"css": func() template.CSS { return template.CSS(CSS) }}).Parse(markup))
})

// A Session is a graph with its report.
type Session struct {
	Graph  *trace.Graph
	Report *trace.Report
}

// Page writes one HTML page, which has no script and loads nothing.
func Page(w io.Writer, sessions ...Session) error {
	views := make([]*view, len(sessions))
	for i, s := range sessions {
		views[i] = newView(s, fmt.Sprint("s", i))
	}
	return templates().ExecuteTemplate(w, "page", views)
}

// Fragment writes the same picture as one element for another page, which must load [CSS].
// It has no inline style, script, link or ID, so it suits the strictest content security policy.
func Fragment(w io.Writer, g *trace.Graph, r *trace.Report) error {
	return templates().ExecuteTemplate(w, "trace", newView(Session{g, r}, ""))
}
