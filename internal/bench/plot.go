package bench

import (
	"fmt"
	"math"
	"strings"
)

// A Plot is a line chart. Its y axis starts at zero.
type Plot struct {
	Title  string   `json:"title"`
	Note   string   `json:"note,omitempty"`
	X      string   `json:"x"`
	Y      string   `json:"y"`
	Series []Series `json:"series"`
	// Top, if set, is the end of the y axis.
	Top float64 `json:"-"`
}

// A Series is one line of a plot.
type Series struct {
	Name   string  `json:"name"`
	Points []Point `json:"points"`
}

// A Point is on a line. Both numbers must be finite.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// The edges of a plot's frame, in the units of the view box in report.html.
const plotLeft, plotRight, plotTop, plotBottom = 56, 464, 12, 232

// A drawing is a plot in the view box's units.
type drawing struct {
	XTicks, YTicks []tick
	Lines          []line
}

type tick struct {
	At    float64
	Label string
}

type line struct {
	Name, Path string
	Style      int
	Marks      []Point
}

func (p Plot) draw() (d drawing) {
	const styles, maxMarks = 6, 25
	right, top := 1.0, p.Top
	for _, s := range p.Series {
		for _, point := range s.Points {
			right, top = max(right, point.X), max(top, point.Y)
		}
	}
	var x, y func(float64) float64
	x, d.XTicks = axis(right, 1, plotLeft, plotRight)
	y, d.YTicks = axis(top, 0.01, plotBottom, plotTop)
	for i, s := range p.Series {
		if len(s.Points) == 0 {
			continue // but keep its style from the others, so that a series looks the same in every plot
		}
		l := line{Name: s.Name, Style: i % styles}
		var path strings.Builder
		for _, point := range s.Points {
			fmt.Fprintf(&path, "%v,%v ", x(point.X), y(point.Y))
			if len(s.Points) <= maxMarks {
				l.Marks = append(l.Marks, Point{x(point.X), y(point.Y)})
			}
		}
		l.Path = path.String()
		d.Lines = append(d.Lines, l)
	}
	return d
}

// axis spans zero to at least most in round steps, and maps that onto from and to.
func axis(most, finest, from, to float64) (scale func(float64) float64, ticks []tick) {
	const maxSteps = 6
	most = max(most, finest)
	step := max(finest, math.Pow(10, math.Floor(math.Log10(most/maxSteps))))
	for _, factor := range []float64{1, 2, 5, 10} {
		if most/(step*factor) <= maxSteps {
			step *= factor
			break
		}
	}
	steps := math.Ceil(most/step - 1e-9)
	scale = func(v float64) float64 { return round(from + (to-from)*v/(steps*step)) }
	for i := range int(steps) + 1 {
		v := float64(i) * step
		ticks = append(ticks, tick{scale(v), fmt.Sprint(round(v))})
	}
	return scale, ticks
}
