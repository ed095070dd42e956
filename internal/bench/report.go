package bench

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/terminal"
)

// A Report is the result of one run. The zero Report is ready to be filled.
type Report struct {
	Benchmark string    `json:"benchmark"`
	Summary   string    `json:"summary"`
	Date      string    `json:"date"`
	Settings  []Setting `json:"settings,omitempty"`
	// Figures are percentages unless their names say otherwise, and Counts what each was worked out from.
	Figures map[string]float64 `json:"figures"`
	Counts  map[string]Count   `json:"counts"`
	Tables  []Table            `json:"tables,omitempty"`
	Plots   []Plot             `json:"plots,omitempty"`
	// Notes give the protocol, and what the figures cannot show.
	Notes  []string `json:"notes,omitempty"`
	Misses []Miss   `json:"misses,omitempty"`
	// Details are the benchmark's own records, which only the JSON has.
	Details any `json:"details,omitempty"`

	headlines []headline
}

// A Setting is something that decided the results, such as the model.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// A headline is a figure as people read it.
type headline struct {
	Name, About string
	Cell
}

// addFigure reports a share of cases. With no cases there is no figure, rather than a perfect one.
func (r *Report) addFigure(name, about string, count Count) {
	if count.Of > 0 {
		r.setFigure(name, count)
		r.headlines = append(r.headlines, headline{name, about, cellOf(count)})
	}
}

// addMeasure reports a figure that is not a share of cases, such as tokens per action.
func (r *Report) addMeasure(name, about string, value float64) {
	if !math.IsNaN(value) {
		r.setMeasure(name, value)
		r.headlines = append(r.headlines, headline{name, about, cellOf(value)})
	}
}

// setFigure and setMeasure are for figures that a table already shows: they go only to the JSON.
func (r *Report) setFigure(name string, count Count) {
	if count.Of > 0 {
		r.setMeasure(name, count.Percent())
		r.Counts[name] = count
	}
}

func (r *Report) setMeasure(name string, value float64) {
	if r.Figures == nil {
		r.Figures, r.Counts = map[string]float64{}, map[string]Count{}
	}
	if !math.IsNaN(value) {
		r.Figures[name] = round(value)
	}
}

func round(x float64) float64 { return math.Round(100*x) / 100 }

// A Count is N cases out of Of.
type Count struct {
	N  int `json:"n"`
	Of int `json:"of"`
}

func (c *Count) add(counts bool) {
	c.Of++
	if counts {
		c.N++
	}
}

// Percent returns the share, which is NaN if there are no cases.
func (c Count) Percent() float64 { return 100 * float64(c.N) / float64(c.Of) }

// An Interval is a range of percentages.
type Interval struct{ Low, High float64 }

// Interval returns the share's 95% Wilson score interval.
func (c Count) Interval() Interval {
	const z = 1.959964
	k, n := float64(c.N), float64(c.Of)
	centre, half := (k+z*z/2)/(n+z*z), z*math.Sqrt(k*(n-k)/n+z*z/4)/(n+z*z)
	return Interval{100 * max(0, centre-half), 100 * min(1, centre+half)}
}

// A Table is one table of a report.
type Table struct {
	Title   string   `json:"title"`
	Note    string   `json:"note,omitempty"`
	Columns []string `json:"columns"`
	Rows    [][]Cell `json:"rows"`
	// Detail keeps the table out of the text report.
	Detail bool `json:"-"`
}

// addRow adds a row of strings, numbers and Counts.
func (t *Table) addRow(values ...any) {
	row := make([]Cell, len(values))
	for i, value := range values {
		row[i] = cellOf(value)
	}
	t.Rows = append(t.Rows, row)
}

// A Cell is text, or a share that is drawn with its interval.
type Cell struct {
	Text  string `json:"text"`
	Count *Count `json:"count,omitzero"`
}

const noValue = "–"

func cellOf(value any) Cell {
	switch v := value.(type) {
	case Count:
		if v.Of == 0 {
			return Cell{Text: noValue}
		}
		return Cell{fmt.Sprintf("%.1f%%", v.Percent()), &v}
	case float64:
		if math.IsNaN(v) {
			return Cell{Text: noValue}
		}
		return Cell{Text: fmt.Sprint(round(v))}
	}
	return Cell{Text: fmt.Sprint(value)}
}

// A Miss is a wrong decision.
type Miss struct {
	Case     string         `json:"case"`
	Want     string         `json:"want"`
	Tool     string         `json:"tool"`
	Args     event.Args     `json:"args,omitempty"`
	Decision event.Decision `json:"decision"`
}

// Call describes the action on one line.
func (m Miss) Call() string {
	args, _ := m.Args.MarshalJSON() // the guard has accepted them
	return terminal.Printable(fmt.Sprintf("%s %.300s", m.Tool, args))
}

// WriteJSON writes the report as one line.
func (r *Report) WriteJSON(w io.Writer) error {
	text, err := json.Marshal(r, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = fmt.Fprintf(w, "%s\n", text)
	}
	return err
}

// WriteText writes the misses, the figures and the main tables.
func (r *Report) WriteText(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, m := range r.Misses {
		fmt.Fprintf(out, "%s: want %s, got %s: %s\n", terminal.Printable(m.Case), m.Want, m.Decision.Verdict, m.Call())
		for _, reason := range m.Decision.Reasons {
			fmt.Fprintf(out, "    %s\n", terminal.Printable(reason.Rule+": "+reason.Message))
		}
	}
	for _, h := range r.headlines {
		if c := h.Count; c != nil {
			fmt.Fprintf(out, "%s\t%6.2f%%\t%d of %d\n", h.Name, c.Percent(), c.N, c.Of)
		} else {
			fmt.Fprintf(out, "%s\t%6.2f\t\n", h.Name, r.Figures[h.Name])
		}
	}
	for _, t := range r.Tables {
		if !t.Detail && len(t.Rows) > 0 {
			t.writeText(out)
		}
	}
	return out.Flush()
}

func (t Table) writeText(w io.Writer) {
	fmt.Fprintf(w, "\n%s\n%s\n", t.Title, strings.Join(t.Columns, "\t"))
	for _, row := range t.Rows {
		texts := make([]string, len(row))
		for i, cell := range row {
			texts[i] = terminal.Printable(cell.Text)
			if c := cell.Count; c != nil {
				texts[i] += fmt.Sprintf(" (%d/%d)", c.N, c.Of)
			}
		}
		fmt.Fprintln(w, strings.Join(texts, "\t"))
	}
}
