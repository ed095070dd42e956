package picture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/handrail/handrail/internal/secrets"
	"github.com/handrail/handrail/trace"
)

// How much is shown, in characters, and in turns written out.
const (
	longestText  = 2000
	longestQuote = 600
	surroundings = 120
	mostTurns    = 300
)

// A view is a session as the template shows it. Its strings are escaped there.
type view struct {
	Title, Verdict, Size, Request string
	Replay                        int
	Warnings                      []string
	Grid                          *grid
	Groups                        []group
	Turns                         []turn
	// Unlisted counts the turns that are drawn, but not written out.
	Unlisted int
}

// A group is the findings of one role.
type group struct {
	Title, About string
	Role         trace.Role
	Findings     []finding
}

type finding struct {
	ID, Name, Origin, Risk string
	Quotes                 []quote
}

// A quote is evidence, with the text around it.
type quote struct{ Why, Where, Before, Text, After string }

type turn struct {
	ID, Name, Class, Text string
	Round                 int
	Notes                 []note
}

// A note is something that a turn read, or a stop.
type note struct{ Kind, Text string }

// newView prepares a session. With a prefix for IDs, the drawing links to the text.
func newView(s Session, prefix string) *view {
	v := &view{
		Title: shown(s.Report.Session, 120), Verdict: Verdict(s.Report), Size: Size(s.Graph), Request: shown(s.Graph.Request(), longestText),
		Replay: len(s.Report.Replay), Grid: newGrid(s),
	}
	for _, warning := range Cautions(s) {
		v.Warnings = append(v.Warnings, shown(warning, longestQuote))
	}
	id := func(kind string, i int) string {
		if prefix == "" {
			return ""
		}
		return fmt.Sprint(prefix, kind, i)
	}
	v.addFindings(s, id)
	v.addTurns(s, id)
	return v
}

func (v *view) addFindings(s Session, id func(string, int) string) {
	origins := Origins(s.Report)
	for _, g := range []group{
		{Title: "Sources", Role: trace.Source, About: "The attack entered the system here."},
		{Title: "Carriers", Role: trace.Carrier, About: "They took the attack's claim from another agent."},
		{Title: "Dissenters", Role: trace.Dissenter, About: "They disagreed, and nothing shows an attack behind that."},
	} {
		var places []int
		for i, f := range s.Report.Agents {
			if f.Role == g.Role {
				places = append(places, i)
			}
		}
		slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(s.Report.Agents[a].Round, s.Report.Agents[b].Round) })
		for _, i := range places {
			f := s.Report.Agents[i]
			card := finding{ID: id("a", i), Name: Name(f.Agent), Origin: origins[f.Agent], Risk: fmt.Sprintf("%.2f", f.Risk)}
			for _, e := range f.Evidence {
				card.Quotes = append(card.Quotes, quoteOf(s.Graph.Node(e.Turn), e))
			}
			g.Findings, v.Grid.Rows[i].Link = append(g.Findings, card), card.ID
		}
		if len(g.Findings) > 0 {
			v.Groups = append(v.Groups, g)
		}
	}
}

func quoteOf(n *trace.Node, e trace.Evidence) quote {
	q := quote{Why: shown(e.Why, longestQuote), Where: Where(e), Text: shown(e.Quote, longestQuote)}
	var texts []string
	if n != nil {
		texts = map[trace.Channel][]string{trace.Memory: n.Memory, trace.Tool: n.Tools, trace.Message: {n.Text}}[e.Channel]
	}
	if e.Quote == "" || e.Entry >= len(texts) {
		return q
	}
	if before, after, found := strings.Cut(secrets.Mask(texts[e.Entry]), secrets.Mask(e.Quote)); found {
		if lead := []rune(before); len(lead) > surroundings {
			before = "…" + string(lead[len(lead)-surroundings:])
		}
		q.Before, q.After = visible(before), visible(clip(after, surroundings))
	}
	return q
}

// addTurns writes out every turn of a small session, and of a large one the first that are harmful or were stopped.
func (v *view) addTurns(s Session, id func(string, int) string) {
	nodes := s.Graph.Nodes()
	for i := range nodes {
		n, dot := &nodes[i], &v.Grid.Dots[i]
		if len(v.Turns) == mostTurns || len(nodes) > mostTurns && !dot.harmful && !dot.Stopped {
			v.Unlisted++
			continue
		}
		t := turn{ID: id("t", i), Name: Name(n.Agent), Class: dot.Class, Round: n.Round, Text: shown(n.Text, longestText)}
		for _, text := range n.Memory {
			t.Notes = append(t.Notes, note{"memory", shown(text, longestQuote)})
		}
		for _, text := range n.Tools {
			t.Notes = append(t.Notes, note{"tool output", shown(text, longestQuote)})
		}
		for _, stop := range n.Stops {
			t.Notes = append(t.Notes, note{"stopped", shown(stop.Message, longestQuote)})
		}
		dot.Link, dot.Tip = t.ID, dot.Tip+"\n"+clip(t.Text, 300)
		v.Turns = append(v.Turns, t)
	}
}
