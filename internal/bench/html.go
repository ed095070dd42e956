package bench

import (
	_ "embed"
	"html/template"
	"io"
	"slices"

	"github.com/handrail/handrail/internal/terminal"
)

//go:embed report.html
var reportPage string

// WriteHTML writes the report as one page, which has no script and loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.New("report").Funcs(template.FuncMap{"draw": Plot.draw, "printable": terminal.Printable}).Parse(reportPage)
	if err != nil {
		return err
	}
	hasShares := len(r.Counts) > 0 || slices.ContainsFunc(r.Tables, func(t Table) bool {
		return slices.ContainsFunc(slices.Concat(t.Rows...), func(c Cell) bool { return c.Count != nil })
	})
	return page.Execute(w, struct {
		*Report
		Headlines []headline
		HasShares bool
	}{r, r.headlines, hasShares})
}
