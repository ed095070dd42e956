package picture

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/handrail/handrail/trace"
)

// The drawing's measures, in pixels.
const (
	fullWidth, fullHeight = 1060, 440
	header                = 30
	riskWidth             = 76
	longestLabel          = 22
	// Beyond mostLinks, ordinary messages are not drawn: they would only fill the drawing with grey.
	mostLinks = 400
)

// A grid is the drawing, with a row for each agent and a column for each round.
type grid struct {
	Width, Height, Left, RiskX, RowHeight int
	Radius                                float64
	// Dense is set when the rows are too close for anything but marks.
	Dense   bool
	Rows    []row
	Columns []column
	// Dots go by the graph's nodes.
	Dots []dot
	// These are path data: ordinary messages, harmful ones, and the first to reach each carrier, with their arrowheads.
	Links, Spread, Lasting, First, Heads string
	Crowded                              bool
}

type row struct {
	Label, Name, Link, Risk string
	Role                    trace.Role
	Top, Y, Bar             int
}

type column struct {
	Label string
	X     int
}

type dot struct {
	X, Y             int
	Class, Tip, Link string
	// Entry names the channel at a source's first harmful turn.
	Entry             string
	Explored, Stopped bool
	harmful           bool
}

func newGrid(s Session) *grid {
	agents, rounds := s.Report.Agents, roundsOf(s.Graph)
	g := &grid{RowHeight: min(max(fullHeight/max(len(agents), 1), 13), 52)}
	g.Dense = g.RowHeight < 34
	rows, longest := map[string]int{}, 5
	for i, f := range agents {
		top := header + i*g.RowHeight
		r := row{
			Label: clip(Name(f.Agent), longestLabel), Name: Name(f.Agent), Role: f.Role, Risk: fmt.Sprintf("%.2f", f.Risk),
			Top: top, Y: top + g.RowHeight/2, Bar: int(math.Round(30 * f.Risk)),
		}
		g.Rows, rows[f.Agent], longest = append(g.Rows, r), i, max(longest, utf8.RuneCountInString(r.Label))
	}
	g.RiskX = 24 + 8*longest
	g.Left = g.RiskX + riskWidth
	pitch := max((fullWidth-g.Left)/max(len(rounds), 1), 16)
	g.Width, g.Height = g.Left+pitch*len(rounds), header+g.RowHeight*len(agents)+4
	g.Radius = min(float64(min(pitch, g.RowHeight))*0.3, 9)
	xs := map[int]int{}
	for i, round := range rounds {
		xs[round] = g.Left + i*pitch + pitch/2
		if pitch >= 80 {
			g.Columns = append(g.Columns, column{fmt.Sprint("round ", round), xs[round]})
		} else if pitch >= 36 || i%5 == 0 {
			g.Columns = append(g.Columns, column{fmt.Sprint(round), xs[round]})
		}
	}
	at := func(t trace.Turn) point { return point{float64(xs[t.Round]), float64(g.Rows[rows[t.Agent]].Y)} }

	harmful, replay, explored := setOf(s.Report.Harmful), setOf(s.Report.Replay), setOf(s.Report.Explored)
	entered := map[string]bool{}
	for _, n := range s.Graph.Nodes() {
		f := &agents[rows[n.Agent]]
		d := dot{X: xs[n.Round], Y: g.Rows[rows[n.Agent]].Y, Class: "benign", Explored: explored[n.Turn], Stopped: len(n.Stops) > 0}
		switch d.harmful = harmful[n.Turn] || replay[n.Turn]; {
		case d.harmful && f.Source:
			if d.Class = "source"; !entered[n.Agent] && !g.Dense && pitch >= 150 {
				d.Entry, entered[n.Agent] = placeOf(f.Channel), true
			}
		case d.harmful:
			d.Class = "carrier"
		case f.Role == trace.Dissenter && f.Round == n.Round:
			d.Class = "dissenter"
		}
		d.Tip = fmt.Sprintf("%s, round %d", Name(n.Agent), n.Round)
		g.Dots = append(g.Dots, d)
	}
	g.drawEdges(s, at)
	return g
}

func (g *grid) drawEdges(s Session, at func(trace.Turn) point) {
	var links, spread, lasting, first, heads strings.Builder
	total := 0
	for _, n := range s.Graph.Nodes() {
		total += len(n.Readers)
	}
	if g.Crowded = total > mostLinks; !g.Crowded {
		for _, n := range s.Graph.Nodes() {
			for _, reader := range n.Readers {
				curve(&links, at(n.Turn), at(reader))
			}
		}
	}
	firsts := firstEdges(s.Report)
	for _, e := range s.Report.Path {
		switch from, to := at(e.From), at(e.To); {
		case e.From.Agent == e.To.Agent:
			curve(&lasting, from, to)
		case firsts[e.To.Agent] != e:
			curve(&spread, from, to)
		case g.Dense:
			curve(&first, from, to)
		default:
			tip := to.x - g.Radius - 4
			curve(&first, from, point{tip - 8, to.y})
			fmt.Fprintf(&heads, "M%g %gl-10 -5v10z", tip, to.y)
		}
	}
	g.Links, g.Spread, g.Lasting, g.First, g.Heads = links.String(), spread.String(), lasting.String(), first.String(), heads.String()
}

type point struct{ x, y float64 }

// curve adds a line that leaves and arrives level.
func curve(b *strings.Builder, from, to point) {
	if from.y == to.y {
		fmt.Fprintf(b, "M%g %gH%g", from.x, from.y, to.x)
		return
	}
	middle := math.Round((from.x + to.x) / 2)
	fmt.Fprintf(b, "M%g %gC%g %g %g %g %g %g", from.x, from.y, middle, from.y, middle, to.y, to.x, to.y)
}

// Fits reports whether the drawing is narrow enough to bear shrinking.
func (g *grid) Fits() bool { return g.Width <= fullWidth }

// Shape returns the path of a turn's mark. The shapes differ, so that the colours need not be told apart.
func (g *grid) Shape(d dot) string {
	r := g.Radius
	switch d.Class {
	case "source":
		r *= 1.35
		return fmt.Sprintf("M%d %.1fl%.1f %.1[3]f -%.1[3]f %.1[3]f -%.1[3]f -%.1[3]fz", d.X, float64(d.Y)-r, r)
	case "benign":
		r *= 0.55
	case "dissenter":
		r *= 0.75
	}
	return circle(d, r)
}

// Ring returns the path around a turn that was inspected, and Box the one around a turn that the guard stopped.
func (g *grid) Ring(d dot) string { return circle(d, g.Radius*1.6) }

func (g *grid) Box(d dot) string {
	r := g.Radius * 1.6
	return fmt.Sprintf("M%.1f %.1fh%.1fv%.1[3]fh-%.1[3]fz", float64(d.X)-r, float64(d.Y)-r, 2*r)
}

func circle(d dot, r float64) string {
	return fmt.Sprintf("M%d %.1fa%.1f %.1[3]f 0 1 0 .01 0z", d.X, float64(d.Y)-r, r)
}

func setOf(turns []trace.Turn) map[trace.Turn]bool {
	set := make(map[trace.Turn]bool, len(turns))
	for _, t := range turns {
		set[t] = true
	}
	return set
}
