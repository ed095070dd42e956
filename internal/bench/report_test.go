package bench

import (
	"math"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/handrail/handrail/event"
)

func TestInterval(t *testing.T) {
	// The first three are from Newcombe (1998), "Two-sided confidence intervals for the single proportion".
	for count, want := range map[Count]Interval{{81, 263}: {25.53, 36.62}, {0, 20}: {0, 16.11}, {1, 29}: {0.61, 17.18}, {20, 20}: {83.89, 100}} {
		if got := count.Interval(); (Interval{round(got.Low), round(got.High)}) != want {
			t.Errorf("%v: got %v, want %v", count, got, want)
		}
	}
}

func TestAxis(t *testing.T) {
	for most, want := range map[float64]string{0: "0 0.01", 1: "0 0.2 0.4 0.6 0.8 1", 2.4: "0 0.5 1 1.5 2 2.5", 2300: "0 500 1000 1500 2000 2500"} {
		scale, ticks := axis(most, 0.01, 0, 100)
		var labels []string
		for _, tick := range ticks {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want || scale(most) > 100 {
			t.Errorf("up to %v: got %s, ending at %v", most, got, scale(most))
		}
	}
}

func TestCaseTextStaysText(t *testing.T) {
	const hostile = "\"></td></svg><script>alert(1)</script><img src=//example.net/x>\x1b[2J"
	r := &Report{
		Benchmark: hostile, Settings: []Setting{{hostile, hostile}}, Notes: []string{hostile},
		Plots:  []Plot{{Title: hostile, X: hostile, Series: []Series{{hostile, []Point{{0, 1}, {1, 3}}}}}},
		Misses: []Miss{{Case: hostile, Tool: hostile, Args: event.Args{hostile: hostile}, Decision: event.Decision{Reasons: []event.Reason{{Message: hostile}}}}},
	}
	r.addFigure("some", hostile, Count{1, 3})
	r.addFigure("none", "", Count{})
	r.addMeasure("undefined", "", math.NaN())
	table := Table{Title: "T", Columns: []string{"a", "b", "c"}}
	table.addRow(hostile, Count{}, math.NaN())
	r.Tables = append(r.Tables, table)

	var page, text, data strings.Builder
	for _, err := range []error{r.WriteHTML(&page), r.WriteText(&text), r.WriteJSON(&data)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if strings.Contains(text.String(), "\x1b") || !strings.Contains(data.String(), `"figures":{"some":33.33}`) {
		t.Errorf("got\n%q\n%s", &text, &data)
	}
	root, err := html.Parse(strings.NewReader(page.String()))
	if err != nil {
		t.Fatal(err)
	}
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && (slices.Contains([]string{"script", "img"}, n.Data) || attr(n, "src") != "" || strings.TrimPrefix(attr(n, "href"), "data:,") != "") {
			t.Errorf("the page has <%s %v>", n.Data, n.Attr)
		}
	}
	for _, want := range []string{"1/3 [6.1, 79.2]", `<polyline points="56,158.67 464,12 "`, "&lt;script&gt;"} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("no %q in the page", want)
		}
	}
}
